// A run at a glance.

import { ArtifactCard } from "./artifacts.tsx";
import { Entries } from "./details.tsx";
import { Fragment, h, type Tree } from "./dom.ts";
import { duration, number } from "./format.ts";
import { Graph } from "./graph.tsx";
import { Group, titleOf, type Look, type Run } from "./model.ts";
import { Card, Code, Progress, whenLoaded } from "./parts.tsx";
import { stored } from "./source.ts";

export function Overview({ run }: { run: Run }): Tree {
  const { result, summary: { artifacts } } = run, script = run.script(), primary = artifacts?.find((artifact) => artifact.primary);
  const phases = [...new Set([...script.value?.plan.phases ?? [], ...run.by("phase").keys()])].filter(Boolean);
  return <>
    {result !== undefined && <Card title="Result"><Code>{result}</Code></Card>}
    <div class="columns">
      {phases.length > 0 && <Card title="Phases"><div class="bars">{phases.map((phase) => {
        const group = run.by("phase").get(phase) ?? new Group();
        return <a href={run.link("timeline", { phase })}>
          <span class="cut">{phase}</span><Progress group={group} />
          <span class="muted right">{group.rows.length ? `${number(group.settled)} of ${number(group.rows.length)}` : "–"}</span>
        </a>;
      })}</div></Card>}
      <Some run={run} look="waiting" title="Waiting" />
      <Some run={run} look="running" title="Running now" />
      <Some run={run} look="failed" title="Failed" />
    </div>
    <Card title="Plan">{whenLoaded(script, (script) => <Graph run={run} script={script} />)}</Card>
    <Card title="Latest" aside={<a href={run.link("log")}>Whole log</a>}><Entries run={run} entries={run.entries.slice(-6)} /></Card>
    {primary && <ArtifactCard run={run} artifact={primary} />}
  </>;
}

/** The first nodes that have one look. Those that have run the longest come first. */
function Some({ run, look, title }: { run: Run; look: Look; title: string }): Tree {
  const shown = 6, now = stored ? Date.parse(run.summary.updatedAt) : Date.now();
  const rows = run.remember(look, () => run.rows.filter((row) => run.look(row) === look).sort((a, b) => a.marks.at(-1)!.at - b.marks.at(-1)!.at));
  return <>{rows.length > 0 && <Card title={title} aside={rows.length > shown && <a href={run.link("timeline", { status: look })}>All {number(rows.length)}</a>}>
    <ul class="nodes">{rows.slice(0, shown).map((row) => <li key={row.node}>
      <i class={`dot ${look}`} />
      <div><a class="cut" href={run.link("node", { id: row.node })}>{titleOf(row)}</a><small class="cut">{row.error?.message ?? row.delay ?? (look === "waiting" ? "needs an answer" : row.op === "ask" && (row.tool ?? "waiting for the model"))}</small></div>
      <span class="muted nowrap">{look !== "failed" && duration(now - row.marks.at(-1)!.at)}</span>
    </li>)}</ul>
  </Card>}</>;
}
