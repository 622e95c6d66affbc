// The frame of a run's screens: how it stands, what it needs, and the tabs.

import { Fragment, h, type VNode } from "preact";
import { link } from "./address.ts";
import { Artifacts } from "./artifacts.tsx";
import { ChangesPage, NotMerged } from "./changes.tsx";
import { NodePage } from "./conversation.tsx";
import { count, date, number, shortID, wholePercent } from "./format.ts";
import { useAction, useTitle } from "./hooks.ts";
import { Log } from "./log.tsx";
import { isQuestion, useRun, type Run } from "./model.ts";
import { Overview } from "./overview.tsx";
import { ErrorText, Notice, Progress, Spent, Standing, Stat, tally, whenLoaded, type Spending } from "./parts.tsx";
import { Resume } from "./resume.tsx";
import { Roles } from "./roles.tsx";
import { ScriptPage } from "./script.tsx";
import { post, stored } from "./source.ts";
import { Spend } from "./spend.tsx";
import { Timeline } from "./timeline.tsx";
import type { Failure, Summary } from "./types.ts";
import { Waits } from "./waits.tsx";

const tabs: Record<string, (props: { run: Run }) => VNode> = {
  overview: Overview,
  timeline: Timeline,
  script: ScriptPage,
  roles: Roles,
  artifacts: Artifacts,
  changes: ChangesPage,
  spend: Spend,
  log: Log,
};

const spendingOf = ({ usage, asks, activeSeconds = 0, limits }: Summary): Spending => ({
  usage,
  asks,
  seconds: activeSeconds,
  limits,
});

export function RunPage({ id, tab = "overview" }: { id: string; tab?: string }): VNode {
  const loaded = useRun(id);
  const run = loaded.value;
  useTitle(run ? `${run.summary.name} · ${run.summary.status}` : "Run", run?.live && run.waits?.some(isQuestion));
  const current = tab === "node" ? "timeline" : Object.hasOwn(tabs, tab) ? tab : "overview";
  const Screen = tab === "node" ? NodePage : tabs[current]!;
  return (
    <>
      {whenLoaded(loaded, (run) => (
        <>
          <Heading run={run} />
          <Waits runs={[{ run: run.id, waits: run.waits, isLive: run.live }]} />
          <div class="stack">
            <Ending run={run} />
            <Cautions run={run} />
          </div>
          <div class="stats">
            <NodeCount run={run} />
            <Spent {...spendingOf(run.summary)} />
          </div>
          <nav class="tabs" aria-label="Parts of the run">
            {Object.keys(tabs).map((name) => (
              <a href={run.link(name)} aria-current={name === current ? "page" : undefined}>
                {name}
                {name === "artifacts" && run.summary.artifacts && (
                  <span class="badge">{run.summary.artifacts.length}</span>
                )}
              </a>
            ))}
          </nav>
          <div class="stack" key={tab}>
            <Screen run={run} />
          </div>
        </>
      ))}
    </>
  );
}

function Related({ words, kind, id }: { words: string; kind: string; id?: string }): VNode | null {
  return id ? (
    <>
      {" "}
      · {words} {stored ? shortID(id) : <a href={link(`${kind}/${id}`)}>{shortID(id)}</a>}
    </>
  ) : null;
}

function Heading({ run }: { run: Run }): VNode {
  const { summary } = run;
  const stop = useAction();
  return (
    <>
      <header class="heading">
        <div>
          <h1>
            {summary.name} <Standing of={summary} />
          </h1>
          <p class="muted">
            {[shortID(run.id), summary.workspace, date(summary.createdAt), summary.model, summary.undone && "undone"]
              .filter(Boolean)
              .join(" · ")}
            <Related words="follows" kind="runs" id={summary.resumedFrom} />
            <Related words="followed by" kind="runs" id={summary.supersededBy} />
            <Related words="part of the goal" kind="goals" id={summary.goalId} />
          </p>
        </div>
        {run.live && !stored && (
          <button
            aria-disabled={stop.isBusy}
            onClick={() => stop.run(() => post("runs/{run}/stop", { run: run.id }, {}))}
          >
            Stop
          </button>
        )}
      </header>
      <ErrorText action={stop} />
    </>
  );
}

function NodeCount({ run }: { run: Run }): VNode {
  const settled = number(run.summary.nodes.executed + run.summary.nodes.replayed);
  const value = run.whole ? `${settled} of ${number(run.all.rows.length)}` : settled;
  const note = run.whole ? tally(run.all) : `reading the journal: ${wholePercent(run.update.next / run.update.events)}`;
  return (
    <Stat name="Nodes" value={value} note={note}>
      <Progress group={run.all} />
    </Stat>
  );
}

function FailureText({
  run,
  failure,
  place,
}: {
  run: Run;
  failure: Failure;
  place?: { line: number; href: string };
}): VNode {
  const line =
    place ?? (failure.line ? { line: failure.line, href: run.link("script", { line: failure.line }) } : undefined);
  return (
    <p class="text">
      <strong>{failure.code}:</strong> {failure.message} {line && <a href={line.href}>line {line.line}</a>}
    </p>
  );
}

/** Why a run is not running, and the way on. */
function Ending({ run }: { run: Run }): VNode | null {
  const { summary } = run;
  const hasFailedNodes = summary.status === "completed" && summary.nodes.failed > 0;
  const needsNewTry = summary.status === "errored" || summary.undone;
  if (summary.status !== "stopped" && !hasFailedNodes && !needsNewTry) return null;

  let cause = `The run has stopped, and its finished work is kept${summary.error ? `: ${summary.error.message}` : "."}`;
  if (summary.undone) cause = "Its changes were taken back.";
  else if (hasFailedNodes) cause = `${count(summary.nodes.failed, "node")} failed, and the script went on.`;
  return (
    <Notice look={summary.status === "errored" ? "failed" : "unfinished"}>
      {summary.error && summary.status === "errored" ? (
        <FailureText run={run} failure={summary.error} />
      ) : (
        <p class="text">{cause}</p>
      )}
      {!stored && !summary.supersededBy && !summary.goalId && (
        <Resume
          kind="runs"
          id={run.id}
          spending={spendingOf(summary)}
          isLimited={Boolean(summary.error?.limit)}
          retryFailed={hasFailedNodes}
        >
          {hasFailedNodes ? "Retry the failed nodes" : needsNewTry ? "Try again" : "Resume"}
        </Resume>
      )}
    </Notice>
  );
}

/** What to be wary of, however the run has ended. */
function Cautions({ run }: { run: Run }): VNode {
  const { unhandled, warnings, branches } = run.summary;
  const distinct = new Map(unhandled?.map((failure) => [`${failure.line} ${failure.message}`, failure]));
  return (
    <>
      {run.update.failedChildren?.map(({ site, child, error, count: times }) => (
        <Notice look="failed">
          <p>
            The workflow {child} failed{times > 1 && ` ${number(times)} times`}.
          </p>
          <FailureText run={run} failure={error} place={run.placeOf(site)} />
        </Notice>
      ))}
      {unhandled && (
        <Notice look="waiting">
          <p>{unhandled.length > 1 ? "Branches" : "A branch"} failed, and the script went on.</p>
          {[...distinct.values()].map((failure) => (
            <FailureText run={run} failure={failure} />
          ))}
        </Notice>
      )}
      {warnings?.map((warning) => (
        <Notice look="waiting">Warning: {warning}</Notice>
      ))}
      {branches && <NotMerged branches={branches} href={run.link("changes")} />}
    </>
  );
}
