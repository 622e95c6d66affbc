// A run at a glance.

import { Fragment, h, type VNode } from "preact";
import { ArtifactCard } from "./artifacts.tsx";
import { duration, number } from "./format.ts";
import { Graph } from "./graph.tsx";
import { Entries } from "./log.tsx";
import { blemishOf, changedAt, Group, isSettled, titleOf, type Look, type Run } from "./model.ts";
import { Card, Code, Progress } from "./parts.tsx";
import type { Row } from "./types.ts";

export function Overview({ run }: { run: Run }): VNode {
  const primary = run.summary.artifacts?.find((artifact) => artifact.primary);
  return (
    <>
      {run.result !== undefined && (
        <Card title="Result">
          <Code text={run.result} />
        </Card>
      )}
      <div class="columns">
        <Phases run={run} />
        <Some run={run} look="waiting" title="Waiting" />
        <Some run={run} look="running" title="Running now" />
        <Some run={run} look="failed" title="Failed" />
        <Some run={run} look="nonzero" title="Commands that did not exit with 0" />
      </div>
      <Card title="Plan">
        <Graph run={run} />
      </Card>
      <Card title="Latest" aside={<a href={run.link("log")}>Whole log</a>}>
        <Entries run={run} entries={run.entries.slice(-6)} />
      </Card>
      {primary && <ArtifactCard key={primary.id} run={run} artifact={primary} />}
    </>
  );
}

function Phases({ run }: { run: Run }): VNode | null {
  const phases = [...new Set([...(run.script.plan.phases ?? []), ...run.by("phase").keys()])].filter(Boolean);
  if (!phases.length) return null;
  return (
    <Card title="Phases">
      <div class="bars">
        {phases.map((phase) => {
          const group = run.by("phase").get(phase) ?? new Group();
          return (
            <a href={run.link("timeline", { phase })}>
              <span class="cut">{phase}</span>
              <Progress group={group} />
              <span class="muted right">
                {group.rows.length ? `${number(group.settled)} of ${number(group.rows.length)}` : "–"}
              </span>
            </a>
          );
        })}
      </div>
    </Card>
  );
}

/** What a node is at, or what went wrong. */
function noteOn(row: Row): string | undefined {
  if (isSettled(row)) return row.error?.message ?? blemishOf(row);
  if (row.delay) return row.delay;
  if (row.status === "waiting") return "needs an answer";
  return row.op === "ask" ? (row.tool ?? "waiting for the model") : undefined;
}

/** The first nodes that have one look. Those that have had it the longest come first. */
function Some({ run, look, title }: { run: Run; look: Look; title: string }): VNode | null {
  const shown = 6;
  const rows = run.remember(look, () =>
    run.rows.filter((row) => run.look(row) === look).sort((a, b) => changedAt(a) - changedAt(b)),
  );
  if (!rows.length) return null;
  return (
    <Card
      title={title}
      aside={rows.length > shown && <a href={run.link("timeline", { status: look })}>All {number(rows.length)}</a>}
    >
      <ul class="nodes">
        {rows.slice(0, shown).map((row) => (
          <li key={row.node}>
            <i class={`dot ${look}`} />
            <div>
              <a class="cut" href={run.link("node", { id: row.node })}>
                {titleOf(row)}
              </a>
              <small class="cut">{noteOn(row)}</small>
            </div>
            <span class="muted nowrap">
              {!isSettled(row) &&
                duration(look === "waiting" ? run.clock.between(changedAt(row)) : run.clock.timeOf(row))}
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
