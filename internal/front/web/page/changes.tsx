// What a run has changed: in the workspace, and on branches that were not merged.

import { Fragment, h, type VNode } from "preact";
import { useState } from "preact/hooks";
import { search } from "./address.ts";
import { count, number, shortID } from "./format.ts";
import { Confirmation } from "./guard.tsx";
import { useAction, useLoaded } from "./hooks.ts";
import type { Run } from "./model.ts";
import { Card, Empty, ErrorText, Notice, paged, Patch, Search, whenLoaded } from "./parts.tsx";
import { post, source, stored } from "./source.ts";
import type { Branch, ChangedFile, UndoReport } from "./types.ts";

export function ChangesPage({ run }: { run: Run }): VNode {
  const loaded = useLoaded(() => source.changes(run.id), {
    revision: run.live || run.update.events,
    every: () => (run.live ? 5 : undefined),
  });
  const [branches, pager] = paged(run.summary.branches ?? [], 10, "branches");
  return (
    <>
      {whenLoaded(loaded, ({ changed, notes, predecessors }) => (
        <Card title={count(changed?.length ?? 0, "changed file")}>
          {run.summary.undone && (
            <Notice look="unfinished">This run was undone: these changes were taken back, or some of them.</Notice>
          )}
          {Boolean(changed?.length) && !run.live && !stored && <Undo run={run} />}
          {notes?.map((note) => (
            <Notice look="waiting">{note}</Notice>
          ))}
          {predecessors && (
            <Notice look="reused">
              Earlier runs of this line changed files too: {predecessors.map(shortID).join(", ")}.
            </Notice>
          )}
          {(changed?.length ?? 0) > 10 && (
            <div class="row">
              <Search hint="Filter files" />
            </div>
          )}
          {changed?.length ? (
            <Files files={changed} pageName="page" whole={`glmflow show ${shortID(run.id)} --diff`} />
          ) : (
            <Empty>The run has changed no file in the workspace that git does not ignore.</Empty>
          )}
        </Card>
      ))}
      {branches.map((branch) => (
        <Unmerged key={branch.branch} run={run} branch={branch} />
      ))}
      {pager}
    </>
  );
}

/** whole is the command that prints the patches without a cut. */
function Files({ files, pageName, whole }: { files: ChangedFile[]; pageName: string; whole: string }): VNode {
  const matches = search();
  const [shown, pager] = paged(
    files.filter((file) => matches(file.path)),
    200,
    pageName,
  );
  return (
    <div class="stack files">
      {shown.map((file) => (
        <FileChange key={file.path} file={file} whole={whole} />
      ))}
      {!shown.length && <Empty>No file matches.</Empty>}
      {pager}
    </div>
  );
}

function FileChange({ file, whole }: { file: ChangedFile; whole: string }): VNode {
  const shortPatch = 10_000;
  const [isOpen, setOpen] = useState(file.patch.length < shortPatch);
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{file.path}</code>{" "}
        <span class="muted">
          {file.change}
          {file.reason && " not covered"}
        </span>
        {file.added > 0 && <span class="completed tint"> +{number(file.added)}</span>}
        {file.removed > 0 && <span class="failed tint"> −{number(file.removed)}</span>}
      </summary>
      {file.reason && <p class="muted">{file.reason}</p>}
      {isOpen && file.patch && <Patch text={file.patch} />}
      {file.isCut && (
        <p class="muted">
          This patch is cut here. For all of it: <code>{whole}</code>
        </p>
      )}
    </details>
  );
}

/** Names the branches that hold work which was not merged. href leads to their files. */
export function NotMerged({ branches, href }: { branches: Branch[]; href?: string }): VNode {
  return (
    <Notice look="unfinished">
      {branches.map(({ branch, role, files, problem }) => (
        <p>
          {href ? <a href={href}>Not merged</a> : "Not merged"}:{" "}
          {problem ? (
            `${role}: ${problem}`
          ) : (
            <>
              {count(files, "file")} of {role}, on the branch <code>{branch}</code>
            </>
          )}
        </p>
      ))}
    </Notice>
  );
}

function Unmerged({ run, branch: { branch, role, note, problem } }: { run: Run; branch: Branch }): VNode {
  const loaded = useLoaded(() => source.branch(run.id, branch), { revision: run.update.events });
  return (
    <Card
      title={`Not merged: the work of ${role}`}
      aside={
        <>
          on the branch <code>{branch}</code>
        </>
      }
    >
      {problem && <Notice look="failed">{problem}</Notice>}
      {note && <p class="muted">{note}</p>}
      {whenLoaded(loaded, (files) =>
        files?.length ? (
          <Files files={files} pageName={branch} whole={`git diff HEAD...${branch}`} />
        ) : (
          <Empty>The branch has nothing that your current branch lacks.</Empty>
        ),
      )}
    </Card>
  );
}

/** Takes the changes back, or after that brings them back. */
function Undo({ run }: { run: Run }): VNode {
  const [asked, setAsked] = useState<{ redo: boolean }>();
  const [report, setReport] = useState<UndoReport>();
  const action = useAction();

  function confirm(): void {
    action.run(async () => {
      setReport(await post("runs/{run}/undo", { run: run.id }, { redo: asked?.redo }));
      setAsked(undefined);
    });
  }

  const isPartlyUndone = run.summary.undone && report?.files?.some((file) => file.outcome === "refused");
  return (
    <div class="stack">
      <div class="row">
        {(!run.summary.undone || isPartlyUndone) && <button onClick={() => setAsked({ redo: false })}>Undo</button>}
        {run.summary.undone && <button onClick={() => setAsked({ redo: true })}>Redo</button>}
        <span class="muted">
          or:{" "}
          <code>
            glmflow undo {shortID(run.id)}
            {run.summary.undone && " --redo"}
          </code>
        </span>
      </div>
      {asked && (
        <Notice look="waiting">
          <Confirmation
            label={asked.redo ? "Bring the changes back" : "Take the changes back"}
            isBusy={action.isBusy}
            onConfirm={confirm}
            onCancel={() => setAsked(undefined)}
          >
            <p>
              The files in {run.summary.workspace} become as they were{" "}
              {asked.redo ? "before the undo" : "before the run"}. One that has been changed since is left alone.
            </p>
          </Confirmation>
        </Notice>
      )}
      {report && <UndoOutcome report={report} />}
      <ErrorText action={action} />
    </div>
  );
}

function UndoOutcome({ report }: { report: UndoReport }): VNode {
  const files = report.files ?? [];
  const changed = files.filter((file) => file.outcome === "restored" || file.outcome === "removed");
  const left = [
    ...files.filter((file) => file.reason).map((file) => `${file.path}: ${file.reason}`),
    ...(report.memory ?? [])
      .filter((item) => item.reason)
      .map((item) => `the ${item.kind} ${item.name}: ${item.reason}`),
  ];
  return (
    <Notice look={left.length ? "failed" : "completed"}>
      <p>
        {count(changed.length, "file")} put back{left.length > 0 && `, and ${number(left.length)} left alone`}.
      </p>
      {left.length > 0 && <pre>{left.join("\n")}</pre>}
    </Notice>
  );
}
