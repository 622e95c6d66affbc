// When each node queued, ran and waited.

import { Fragment, h, type Tree } from "./dom.ts";
import { cost, duration, number, percent, time } from "./format.ts";
import { looks, siteOf, titleOf, type Run } from "./model.ts";
import { Card, Choice, Empty, matches, paged, Search } from "./parts.tsx";
import { stored } from "./source.ts";
import { linkWith, route } from "./state.ts";
import type { Interval, Row, Status } from "./types.ts";

/** Lays the launches side by side. The time between two takes a fixed gap, however long it was. */
class Axis {
  readonly launches: Interval[];
  readonly active: number;
  private readonly gap: number;
  private readonly offsets: number[] = [];

  constructor(run: Run) {
    this.launches = run.launches.map((launch) => ({ ...launch }));
    const last = this.launches.at(-1);
    if (last && run.live && run.whole && !stored) last.to = Math.max(last.to, Date.now());
    this.active = Math.max(1, this.launches.reduce((sum, launch) => sum + launch.to - launch.from, 0));
    this.gap = this.active * Math.min(0.02, 0.2 / this.launches.length);
    this.launches.reduce((offset, launch) => (this.offsets.push(offset), offset + launch.to - launch.from + this.gap), 0);
  }

  private launchAt(at: number): number { return Math.max(0, this.launches.findLastIndex((launch) => launch.from <= at)); }

  /** Gives a place from 0 to 1. */
  place(at: number): number {
    const i = this.launchAt(at), launch = this.launches[i]!;
    return (this.offsets[i]! + Math.min(at, launch.to) - launch.from) / (this.active + this.gap * (this.launches.length - 1));
  }

  spans(row: Row): (Interval & { status: Status })[] {
    return row.marks.flatMap(({ status, at }, i) => {
      if (status === "completed" || status === "failed") return [];
      const end = this.launches[status === "running" ? this.launchAt(at) : this.launches.length - 1]!.to;
      return [{ status, from: at, to: Math.min(row.marks[i + 1]?.at ?? end, end) }];
    });
  }
}

/** How long a node has been running in all. For a question or a hole, that is its wait. */
export const runningTime = (run: Run, row: Row, axis = new Axis(run)): number =>
  axis.spans(row).reduce((sum, span) => sum + (span.status === "running" || row.op === "human" || row.op === "hole" ? span.to - span.from : 0), 0);

/** The number of nodes that ran at once: the most in each slice of the time. */
function Parallelism({ run, axis }: { run: Run; axis: Axis }): Tree {
  const slices = 300, most = new Array<number>(slices).fill(0);
  const steps = run.remember("steps", () => run.rows.filter((row) => row.op !== "sleep").flatMap((row) => axis.spans(row).flatMap((span) => {
    const open = run.look(row) === "running" && span.from === row.marks.at(-1)!.at;
    return span.status !== "running" || span.to === span.from && !open ? [] : [{ at: span.from, by: 1 }, ...open ? [] : [{ at: span.to, by: -1 }]];
  })).sort((a, b) => a.at - b.at || a.by - b.by));
  let level = 0, slice = 0;
  for (const step of [...steps, { at: Infinity, by: 0 }]) {
    const next = Math.min(slices - 1, Math.floor(axis.place(step.at) * slices));
    for (let i = slice; i <= next; i++) most[i] = Math.max(most[i]!, level);
    [level, slice] = [level + step.by, next];
  }
  const peak = Math.max(...most);
  if (!peak) return <div />;
  return <div class="lane parallel">
    <span>At once <small>at most {number(peak)}</small></span>
    <div class="track">
      <svg viewBox={`0 0 ${slices} ${peak}`} preserveAspectRatio="none" role="img" aria-label={`At most ${peak} nodes ran at once`}>
        <path d={`M0 ${peak}${most.map((n) => `V${peak - n}h1`).join("")}V${peak}z`} />
      </svg>
      <Restarts axis={axis} />
    </div>
    <span class="muted right wide">{duration(axis.active)}</span>
  </div>;
}

const stretch = (axis: Axis, from: number, to: number): string => `left:${percent(axis.place(from))};width:${percent(axis.place(to) - axis.place(from))}`;

function Restarts({ axis }: { axis: Axis }): Tree {
  return <>{axis.launches.slice(1).slice(-30).map((launch, i, all) => {
    const before = axis.launches[axis.launches.length - all.length + i - 1]!;
    return <i class="restart" style={stretch(axis, before.to, launch.from)} title={`Resumed at ${time(launch.from)}, after ${duration(launch.from - before.to)}`} />;
  })}</>;
}

function Lane({ run, row, axis }: { run: Run; row: Row; axis: Axis }): Tree {
  const look = run.look(row), spans = axis.spans(row), ran = runningTime(run, row, axis);
  return <a class="lane" href={run.link("node", { id: row.node })} aria-label={`${titleOf(row)}, ${look}`}>
    <span class="cut" title={`${row.node}: ${titleOf(row)}`}><i class={`dot ${look}`} /> {titleOf(row)}</span>
    <div class="track">
      <Restarts axis={axis} />
      {spans.map((span) => <i class={`span ${span.status === "running" ? look === "queued" || look === "waiting" ? "running" : look : span.status}`}
        style={stretch(axis, span.from, span.to)} title={`${span.status} for ${duration(span.to - span.from)}, from ${time(span.from)}`} />)}
      {!spans.some((span) => span.status === "running") && ["completed", "reused", "failed"].includes(look) &&
        <i class={`point ${look}`} style={`left:${percent(axis.place(row.marks.at(-1)!.at))}`} title={row.match?.reason} />}
    </div>
    <span class="muted right wide">{look === "reused" || !ran ? look.replace("completed", "") : duration(ran)}{row.usage && ` · ${cost(row.usage)}`}</span>
  </a>;
}

export function Timeline({ run }: { run: Run }): Tree {
  if (!run.rows.length) return <Card><Empty>No node has started{run.live && " yet"}.</Empty></Card>;
  const { status, phase, site } = route().query, axis = new Axis(run);
  const [rows, pager] = paged(run.rows.filter((row) =>
    (!status || run.look(row) === status) && (!phase || row.phase === phase) && (!site || siteOf(row.node) === site) && matches(row.node, titleOf(row))), 100);
  const choices = (any: string, values: string[]): [string, string][] => [["", any], ...values.filter(Boolean).map((value): [string, string] => [value, value])];
  return <Card>
    <div class="row">
      <Search hint="Filter nodes" />
      <Choice name="status" label="Status" choices={choices("Any status", looks)} />
      <Choice name="phase" label="Phase" choices={choices("Any phase", [...new Set([...run.by("phase").keys(), phase ?? ""])])} />
      {site && <a class="button" href={linkWith({ site: "" })} aria-label={`Show more than ${site}`}>{site} ✕</a>}
    </div>
    <p class="legend">
      {["queued", "running", "waiting", "completed", "failed", "reused"].map((look) => <span><i class={`dot ${look}`} /> {look}</span>)}
      <span><i class="dot restart" /> stopped, then resumed</span>
    </p>
    <Parallelism run={run} axis={axis} />
    <div>{rows.map((row) => <Lane key={row.node} run={run} row={row} axis={axis} />)}</div>
    {!rows.length && <Empty>No node matches.</Empty>}
    {pager}
  </Card>;
}
