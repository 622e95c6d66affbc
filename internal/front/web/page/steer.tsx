// Sends an ask a message, skips it, or goes back to one of its turns.

import { Fragment, h, type VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { link } from "./address.ts";
import { count } from "./format.ts";
import { Confirmation } from "./guard.tsx";
import { useAction, useLoaded } from "./hooks.ts";
import { isSettled, type Run } from "./model.ts";
import { ErrorText, isSendKey, Notice, whenLoaded } from "./parts.tsx";
import { post, stored } from "./source.ts";
import type { RewindReport, Row } from "./types.ts";

/** A goal's runs are under its limits, and the files hold the work of a successor, or nobody's after an undo. */
export const canRewind = ({ summary }: Run): boolean =>
  !stored && !summary.goalId && !summary.supersededBy && !summary.undone;

function canSteer({ summary }: Run, row: Row): boolean {
  const goesOn =
    (summary.status === "running" || summary.status === "stopped") && !summary.supersededBy && !summary.undone;
  return !stored && goesOn && !isSettled(row) && !row.skipping;
}

export function Steer({ run, row }: { run: Run; row: Row }): VNode {
  const [text, setText] = useState("");
  const [receipt, setReceipt] = useState("");
  const [isSkipping, setSkipping] = useState(false);
  const action = useAction();
  const isOpen = canSteer(run, row);
  // A receipt from a stopped run says what a resume will do.
  useLayoutEffect(() => setReceipt(""), [run.clock.launchedAt]);

  function send(event: Event): void {
    event.preventDefault();
    if (!isOpen || !text.trim()) return;
    action.run(async () => {
      setReceipt("");
      setReceipt((await post("runs/{run}/steer", { run: run.id }, { node: row.node, text })).text);
      setText((now) => (now.startsWith(text) ? now.slice(text.length) : now)); // More may have been typed meanwhile.
    });
  }

  function skip(): void {
    action.run(async () => {
      setReceipt((await post("runs/{run}/skip", { run: run.id }, { node: row.node })).text);
      setSkipping(false);
    });
  }

  return (
    <form class="stack steer" onSubmit={send}>
      {(isOpen || text) && (
        <div class="row">
          <textarea
            rows={1}
            aria-label={`A message to ${row.role}`}
            placeholder={`A message to ${row.role}`}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
            onKeyDown={(event) => isSendKey(event) && send(event)}
          />
          {isOpen ? (
            <>
              <button class="primary" aria-disabled={action.isBusy}>
                Send
              </button>
              <button type="button" onClick={() => setSkipping(true)}>
                Skip
              </button>
            </>
          ) : (
            <span class="muted">The ask has ended, so this was not sent.</span>
          )}
        </div>
      )}
      {isOpen && isSkipping && (
        <Notice look="waiting">
          <Confirmation
            label="Skip this ask"
            isBusy={action.isBusy}
            onConfirm={skip}
            onCancel={() => setSkipping(false)}
          >
            <p>
              The agent and its commands are ended, and the script gets the error Skipped. Files that it has changed
              stay.
            </p>
          </Confirmation>
        </Notice>
      )}
      {receipt && (
        <p class="muted" role="status">
          {receipt}
        </p>
      )}
      <ErrorText action={action} />
    </form>
  );
}

function Consequences({
  run,
  report: { turn, files, again, later, notes },
}: {
  run: Run;
  report: RewindReport;
}): VNode {
  return (
    <>
      <p>
        {run.live && "The run will be stopped. "}A new run goes on {turn ? `after turn ${turn}` : "from the start"} of
        this ask, and pays for what follows.
        {files?.length ? ` ${count(files.length, "file")} will be put back:` : " No file has to be put back."}
      </p>
      {Boolean(files?.length) && <pre>{files!.map((file) => file.path).join("\n")}</pre>}
      {Boolean(again?.length) && (
        <p class="text">These run again: {again!.map(({ node }) => run.titleOfNode(node)).join("; ")}</p>
      )}
      {later && (
        <p class="text">
          These run again if their input changes: {later.map((node) => run.titleOfNode(node)).join("; ")}
        </p>
      )}
      {notes?.map((note) => (
        <p class="text muted">Note: {note}</p>
      ))}
    </>
  );
}

/** Says what a rewind would do, and then does it. turn is how many of the model's turns the ask keeps. */
export function Rewind({
  run,
  row,
  turn,
  onCancel,
}: {
  run: Run;
  row: Row;
  turn: number;
  onCancel: () => void;
}): VNode {
  const [say, setSay] = useState("");
  const action = useAction();
  const point = { node: row.node, turn };
  // Later asks and other roles change what has to be put back, too.
  const preview = useLoaded(() => post("runs/{run}/rewind/preview", { run: run.id }, point), {
    revision: run.live ? `live ${row.changed}` : run.update.events,
    every: () => (run.live ? 2 : undefined),
  });

  function rewind(): void {
    action.run(async () => {
      const successor = await post(
        "runs/{run}/rewind",
        { run: run.id },
        { ...point, say: say.trim() ? say : undefined },
      );
      location.hash = link(`runs/${successor.id}/roles`, { role: row.roleNode });
    });
  }

  return (
    <div class="notice waiting rewind">
      {whenLoaded(preview, (report) => (
        <Confirmation label="Rewind" isBusy={action.isBusy} onConfirm={rewind} onCancel={onCancel}>
          <Consequences run={run} report={report} />
          <textarea
            rows={1}
            aria-label="What to tell the agent then"
            placeholder="What to tell the agent then, if anything"
            value={say}
            onInput={(event) => setSay(event.currentTarget.value)}
          />
        </Confirmation>
      ))}
      {preview.error && (
        <div class="row">
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        </div>
      )}
      <ErrorText action={action} />
    </div>
  );
}
