// The frame of a run's screens: how it stands, what it needs, and the tabs.

import { Artifacts } from "./artifacts.tsx";
import { NodePage, Roles } from "./conversation.tsx";
import { Changes, Log, Spend } from "./details.tsx";
import { Fragment, h, type Tree } from "./dom.ts";
import { count, date, number, percent, shortID } from "./format.ts";
import { useRun, type Run } from "./model.ts";
import { Overview } from "./overview.tsx";
import { Notice, Progress, Spent, Standing, Stat, tally, whenLoaded } from "./parts.tsx";
import { ScriptPage } from "./script.tsx";
import { stored } from "./source.ts";
import { link } from "./state.ts";
import { Action, Problem, Resume, Waits } from "./steer.tsx";
import { Timeline } from "./timeline.tsx";
import type { Failure } from "./types.ts";

const tabs: Record<string, (props: { run: Run }) => Tree> = {
  overview: Overview, timeline: Timeline, script: ScriptPage, roles: Roles, artifacts: Artifacts, changes: Changes, spend: Spend, log: Log,
};

export function RunPage({ id, tab = "overview" }: { id: string; tab?: string }): Tree {
  return <>{whenLoaded(useRun(id), (run) => {
    const { summary, all } = run, stop = `runs/${run.id}/stop`, shown = tab === "node" ? "timeline" : Object.hasOwn(tabs, tab) ? tab : "overview";
    const Screen = tab === "node" ? NodePage : tabs[shown]!;
    const since = run.live && !stored ? (Date.now() - Date.parse(summary.updatedAt)) / 1000 : 0;
    document.title = `${run.live && summary.waiting?.[0]?.id ? "(?) " : ""}${summary.name} · ${summary.status} · glmflow`;
    return <>
      <header class="heading">
        <div>
          <h1>{summary.name} <Standing of={summary} /></h1>
          <p class="muted">
            {[shortID(run.id), summary.workspace, date(summary.createdAt), summary.model, summary.undone && "undone"].filter(Boolean).join(" · ")}
            {related("follows", "runs", summary.resumedFrom)}{related("followed by", "runs", summary.supersededBy)}{related("part of the goal", "goals", summary.goalId)}
          </p>
        </div>
        {run.live && !stored && <Action path={stop}>Stop</Action>}
      </header>
      <Problem path={stop} />
      <Waits run={run.id} waits={summary.waiting} live={run.live} />
      <Ending run={run} />
      <div class="stats">
        <Stat name="Nodes" value={number(summary.nodes.executed + summary.nodes.replayed) + (run.whole ? ` of ${number(all.rows.length)}` : "")}
          note={run.whole ? tally(all) : `reading the journal: ${percent(run.update.next / run.update.events).replace(/\.\d+/, "")}`}>
          <Progress group={all} />
        </Stat>
        <Spent usage={summary.usage} seconds={(summary.activeSeconds ?? 0) + since} limits={summary.limits} />
      </div>
      <nav class="tabs" aria-label="Parts of the run">
        {Object.keys(tabs).map((name) => <a href={run.link(name)} aria-current={name === shown && "page"}>
          {name}{name === "artifacts" && summary.artifacts && <span class="badge">{summary.artifacts.length}</span>}
        </a>)}
      </nav>
      <div class="stack" key={tab}><Screen run={run} /></div>
    </>;
  })}</>;
}

function related(words: string, kind: string, id?: string): Tree {
  return <span>{id && <> · {words} {stored ? shortID(id) : <a href={link(`${kind}/${id}`)}>{shortID(id)}</a>}</>}</span>;
}

/** Why a run is not running, what to be wary of, and the way on. */
function Ending({ run }: { run: Run }): Tree {
  const s = run.summary, retry = s.status === "completed" && s.nodes.failed > 0, again = s.status === "errored" || s.undone;
  const failure = (f: Failure): Tree => <p class="text">
    <strong>{f.code}:</strong> {f.message} {f.line && <a href={run.link("script", { line: String(f.line) })}>line {f.line}</a>}
  </p>;
  return <div class="stack">
    {(s.status === "stopped" || retry || again) && <Notice look={s.status === "errored" ? "failed" : "unfinished"}>
      {s.error ? failure(s.error) : <p>{s.undone ? "Its changes were taken back." : retry ? `${count(s.nodes.failed, "node")} failed, and the script went on.` : "The run has stopped. Finished work is kept."}</p>}
      {!stored && !s.supersededBy && !s.goalId && <Resume kind="runs" id={run.id} limits={s.limits} limited={s.stopReason === "limit"} retry={retry}>
        {retry ? "Retry the failed nodes" : again ? "Try again" : "Resume"}
      </Resume>}
    </Notice>}
    {s.unhandled && <Notice look="waiting">
      <p>{s.unhandled.length > 1 ? "Branches" : "A branch"} failed, and the script went on.</p>
      {[...new Map(s.unhandled.map((f) => [`${f.line} ${f.message}`, f])).values()].map(failure)}
    </Notice>}
    {s.warnings?.map((warning) => <Notice look="waiting">Warning: {warning}</Notice>)}
    {s.branches && <Notice look="unfinished">{s.branches.map((branch) => <p>
      Not merged: {branch.problem ? `${branch.role}: ${branch.problem}` : <>{count(branch.files, "file")} of {branch.role}, on the branch <code>{branch.name}</code></>}
    </p>)}</Notice>}
  </div>;
}
