// When each node queued, ran and waited.

import { Fragment, h, type VNode } from "preact";
import { linkWith, route, search } from "./address.ts";
import type { Clock, Span } from "./clock.ts";
import { cost, date, duration, number, percent, time } from "./format.ts";
import { blemishOf, changedAt, isSettled, looks, siteOf, titleOf, wordsFor, type Run } from "./model.ts";
import { Card, Choice, Empty, paged, Search } from "./parts.tsx";
import type { Row } from "./types.ts";

export function Timeline({ run }: { run: Run }): VNode {
  if (!run.rows.length)
    return (
      <Card>
        <Empty>No node has started{run.live && " yet"}.</Empty>
      </Card>
    );
  const { status, phase, site } = route().query;
  const matches = search();
  const isChosen = (row: Row): boolean =>
    (!status || run.look(row) === status) &&
    (!phase || row.phase === phase) &&
    (!site || siteOf(row.node) === site) &&
    matches(row.node, titleOf(row));
  const [rows, pager] = paged(run.rows.filter(isChosen), 100);
  const phases = [...new Set([...run.by("phase").keys(), phase ?? ""])].filter(Boolean);
  return (
    <Card>
      <div class="row">
        <Search hint="Filter nodes" />
        <Choice
          name="status"
          label="Status"
          choices={[["", "Any status"], ...looks.map((look): [string, string] => [look, wordsFor(look)])]}
        />
        <Choice
          name="phase"
          label="Phase"
          choices={[["", "Any phase"], ...phases.map((name): [string, string] => [name, name])]}
        />
        {site && (
          <a class="button" href={linkWith({ site: "" })} aria-label={`Show more than ${site}`}>
            {site} ✕
          </a>
        )}
      </div>
      <p class="legend">
        {looks
          .filter((look) => look !== "unfinished")
          .map((look) => (
            <span>
              <i class={`dot ${look}`} /> {wordsFor(look)}
            </span>
          ))}
        <span>
          <i class="dot restart" /> stopped, then resumed
        </span>
      </p>
      <div>
        <Axis clock={run.clock} />
        <Parallelism run={run} />
        {rows.map((row) => (
          <Lane key={row.node} run={run} row={row} />
        ))}
      </div>
      {!rows.length && <Empty>No node matches.</Empty>}
      {pager}
    </Card>
  );
}

/** The steps that an axis may take: numbers of each unit. */
const units: [name: string, ms: number, steps: number[]][] = [
  ["ms", 1, [1, 2, 5, 10, 20, 50, 100, 200, 500]],
  ["s", 1000, [1, 2, 5, 10, 15, 30]],
  ["min", 60_000, [1, 2, 5, 10, 15, 30]],
  ["h", 3_600_000, [1, 2, 3, 6, 12]],
  ["days", 86_400_000, [1, 2, 5, 10, 20, 50, 100, 1000]],
];

/** Marks the time that the run has been running. */
function Axis({ clock }: { clock: Clock }): VNode {
  const mostSteps = 6;
  const choices = units.flatMap(([name, ms, steps]) => steps.map((step) => ({ name, step, ms: step * ms })));
  const { name, step, ms } = choices.find((choice) => choice.ms * mostSteps >= clock.active) ?? choices.at(-1)!;
  return (
    <div class="lane axis">
      <span class="muted cut">Active time, from {date(clock.launches[0]!.from)}</span>
      <div class="track">
        {Array.from({ length: Math.floor(clock.active / ms) + 1 }, (_, i) => (
          <span class="tick" style={{ left: percent(clock.placeOfActive(i * ms)) }}>
            {i ? `${number(i * step)} ${name}` : "0"}
          </span>
        ))}
      </div>
      <span class="muted right wide">{duration(clock.active)}</span>
    </div>
  );
}

/** The moments at which one more node runs, or one fewer, in order. */
function stepsOf(run: Run): { at: number; by: number }[] {
  const steps = run.rows
    .filter((row) => row.op !== "sleep")
    .flatMap((row) =>
      run.clock.spans(row).flatMap(({ status, from, to }) => {
        if (status !== "running") return [];
        if (run.look(row) === "running" && from === changedAt(row)) return [{ at: from, by: 1 }];
        return to > from
          ? [
              { at: from, by: 1 },
              { at: to, by: -1 },
            ]
          : [];
      }),
    );
  return steps.sort((a, b) => a.at - b.at || a.by - b.by);
}

/** The number of nodes that ran at once: the most in each slice of the time. */
function Parallelism({ run }: { run: Run }): VNode | null {
  const slices = 300;
  const most = new Array<number>(slices).fill(0);
  let level = 0;
  let slice = 0;
  for (const step of [...run.remember("steps", () => stepsOf(run)), { at: Infinity, by: 0 }]) {
    const next = Math.min(slices - 1, Math.floor(run.clock.place(step.at) * slices));
    for (let i = slice; i <= next; i++) most[i] = Math.max(most[i]!, level);
    level += step.by;
    slice = next;
  }
  const peak = Math.max(...most);
  if (!peak) return null;
  return (
    <div class="lane parallel">
      <span>
        At once <small>at most {number(peak)}</small>
      </span>
      <div class="track">
        <svg
          viewBox={`0 0 ${slices} ${peak}`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`At most ${peak} nodes ran at once`}
        >
          <path d={`M0 ${peak}${most.map((n) => `V${peak - n}h1`).join("")}V${peak}z`} />
        </svg>
        <Restarts clock={run.clock} />
      </div>
    </div>
  );
}

function stretch(clock: Clock, from: number, to: number): { left: string; width: string } {
  return { left: percent(clock.place(from)), width: percent(clock.place(to) - clock.place(from)) };
}

function Restarts({ clock }: { clock: Clock }): VNode {
  const mostDrawn = 30;
  const stops = clock.launches.slice(1).map((launch, i) => ({ from: clock.launches[i]!.to, to: launch.from }));
  return (
    <>
      {stops.slice(-mostDrawn).map(({ from, to }) => (
        <i
          class="restart"
          style={stretch(clock, from, to)}
          title={`Resumed at ${time(to)}, after ${duration(to - from)}`}
        />
      ))}
    </>
  );
}

/** Writes on a lane's bars, or beside them where there is room. */
function BarLabel({ from, to, text }: { from: number; to: number; text: string }): VNode {
  if (to < 0.7)
    return (
      <span class="label" style={{ left: percent(to) }}>
        {text}
      </span>
    );
  if (from > 0.3)
    return (
      <span class="label" style={{ right: percent(1 - from) }}>
        {text}
      </span>
    );
  return (
    <span class="label inside" style={{ right: percent(1 - to) }}>
      {text}
    </span>
  );
}

function Lane({ run, row }: { run: Run; row: Row }): VNode {
  const { clock } = run;
  const look = run.look(row);
  const spans = clock.spans(row);
  const worked = spans.filter((span) => span.status !== "queued");
  const took = clock.timeOf(row);
  const state =
    blemishOf(row) ?? (look === "completed" ? undefined : row.delay && run.live ? "held up" : wordsFor(look));
  const label = [took > 0 && duration(took), state].filter(Boolean).join(" · ");
  const colourOf = (span: Span): string =>
    span.status !== "running" || look === "queued" || look === "waiting" ? span.status : look;
  return (
    <a class="lane" href={run.link("node", { id: row.node })} aria-label={`${titleOf(row)}, ${wordsFor(look)}`}>
      <span class="cut" title={`${row.node}: ${titleOf(row)}`}>
        <i class={`dot ${look}`} /> {titleOf(row)}
      </span>
      <div class="track">
        <Restarts clock={clock} />
        {spans.map((span) => (
          <i
            class={`span ${colourOf(span)}`}
            style={stretch(clock, span.from, span.to)}
            title={`${span.status} for ${duration(span.to - span.from)}, from ${time(span.from)}`}
          />
        ))}
        {isSettled(row) && !spans.some((span) => span.status === "running") && (
          <i class={`point ${look}`} style={{ left: percent(clock.place(changedAt(row))) }} title={row.match?.reason} />
        )}
        <BarLabel
          from={clock.place(worked[0]?.from ?? changedAt(row))}
          to={clock.place(worked.at(-1)?.to ?? changedAt(row))}
          text={label}
        />
      </div>
      <span class="muted right wide">{row.usage && cost(row.usage)}</span>
    </a>
  );
}
