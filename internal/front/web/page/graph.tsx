// The plan as a graph: a column for each phase, a box for each site, an arrow where a result feeds a call.

import { h, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { count, number, verb } from "./format.ts";
import { blemishOf, Group, idle, wordsFor, type Run } from "./model.ts";
import { Empty, Progress, Scroller, tally } from "./parts.tsx";
import type { Script, Site } from "./types.ts";

// The size of a box, the steps from one to the next, and the margins, in pixels.
const [width, height] = [196, 54];
const [across, down] = [240, 74];
const [left, top] = [14, 30];
const mostBoxes = 200;

interface Box {
  site: Site;
  x: number;
  y: number;
  feeders: Box[];
}

function layOut(script: Script): { boxes: Box[]; headings: string[] } {
  const hidden = /^(agent|report|artifact-(chart|table|metrics|board))$/;
  const sites = (script.plan.sites ?? []).filter((site) => !site.spare && !hidden.test(site.op)).slice(0, mostBoxes);
  const boxes = new Map(sites.map((site): [string, Box] => [site.id, { site, x: 0, y: 0, feeders: [] }]));
  for (const edge of script.plan.edges ?? []) {
    const from = boxes.get(edge.from);
    if (from && edge.from !== edge.to) boxes.get(edge.to)?.feeders.push(from);
  }
  // With no phases to go by, a site stands to the right of those that feed it.
  const headings = [...new Set(sites.map((site) => site.phase ?? ""))];
  const filled: number[] = [];
  const sources = new Map<Box, Set<Box>>();
  for (const box of boxes.values()) {
    const earlier = box.feeders.filter((feeder) => sources.has(feeder));
    const column =
      headings.length > 1
        ? headings.indexOf(box.site.phase ?? "")
        : Math.max(0, ...earlier.map((feeder) => (feeder.x - left) / across + 1));
    box.x = left + column * across;
    box.y = top + (filled[column] ?? 0) * down;
    filled[column] = (filled[column] ?? 0) + 1;
    // An arrow that others imply is left out.
    const indirect = new Set(earlier.flatMap((feeder) => [...sources.get(feeder)!]));
    sources.set(box, new Set([...indirect, ...earlier]));
    box.feeders = box.feeders.filter((feeder) => !indirect.has(feeder));
  }
  return {
    boxes: [...boxes.values()],
    headings: headings.map((heading) => heading || (headings.length > 1 ? "No fixed phase" : "")),
  };
}

function arrow(from: Box, to: Box): string {
  const [y1, y2] = [from.y + height / 2, to.y + height / 2];
  if (from.x === to.x && to.y - from.y === down) return `M${from.x + width / 2} ${from.y + height}V${to.y - 2}`;
  if (from.x === to.x) return `M${from.x + width} ${y1 + 8}c28 0 28 ${y2 - y1 - 16} 2 ${y2 - y1 - 16}`;
  const [x1, x2, bend] = from.x < to.x ? [from.x + width, to.x - 2, 22] : [from.x, to.x + width + 2, -22];
  if (Math.abs(from.x - to.x) === across) return `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}`;
  // A long one keeps to the lane between two rows.
  const lane = Math.max(from.y, to.y) - (from.y === to.y ? -height - 10 : 10);
  return `M${x1} ${y1}C${x1 + bend} ${y1} ${x1 + bend} ${lane} ${x1 + 2 * bend} ${lane}H${x2 - 2 * bend}C${x2 - bend} ${lane} ${x2 - bend} ${y2} ${x2} ${y2}`;
}

/** What a box says of its nodes. */
function stateOf(site: Site, group: Group): string {
  const [only] = group.rows;
  if (!only) return idle(site);
  if (group.rows.length === 1) return (only.status === "completed" && blemishOf(only)) || wordsFor(group.look!);
  const faults = (["failed", "nonzero"] as const).filter((look) => group.counts[look]);
  return [
    `${number(group.settled)} of ${number(group.rows.length)}`,
    ...faults.map((look) => `${number(group.counts[look]!)} ${wordsFor(look)}`),
  ].join(", ");
}

function SiteBox({ run, box: { site, x, y } }: { run: Run; box: Box }): VNode {
  const place = run.placeOf(site.id);
  const { group, href } = run.nodesOf(site) ?? { group: new Group(), href: place?.href };
  const thrown = run.thrownAt(site);
  return (
    <a
      class={`box ${thrown ? "failed" : (group.look ?? "unreached")}`}
      style={`left:${x}px;top:${y}px;width:${width}px;height:${height}px`}
      href={href}
      title={`${site.id}, line ${place?.line ?? site.line}: ${site.label ?? ""}\n${tally(group)}`}
    >
      <span class="cut">
        <b>{verb(site.op)}</b> {site.label}
      </span>
      <small class="cut">{thrown ? `threw: ${thrown.error.message}` : stateOf(site, group)}</small>
      {group.rows.length > 1 && !thrown && <Progress group={group} />}
    </a>
  );
}

export function Graph({ run }: { run: Run }): VNode {
  const { boxes, headings } = useMemo(() => layOut(run.script), [run.script]);
  if (!boxes.length) return <Empty>The script awaits nothing.</Empty>;
  const size = {
    width: `${Math.max(...boxes.map((box) => box.x)) + width + 26}px`,
    height: `${Math.max(...boxes.map((box) => box.y)) + height + 14}px`,
  };
  return (
    <Scroller label="The plan">
      <div class="graph" style={size}>
        <svg style={size} aria-hidden="true">
          <marker id="tip" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">
            <path d="M0 0L8 4L0 8z" class="tip" />
          </marker>
          {boxes.flatMap((box) =>
            box.feeders.map((feeder) => <path class="edge" d={arrow(feeder, box)} marker-end="url(#tip)" />),
          )}
        </svg>
        {headings.map((heading, i) => (
          <h3 class="cut" style={`left:${left + i * across}px;width:${width}px`}>
            {heading}
          </h3>
        ))}
        {boxes.map((box) => (
          <SiteBox run={run} box={box} />
        ))}
      </div>
      {boxes.length === mostBoxes && (
        <p class="muted">These are the first {count(mostBoxes, "site")}. The script has them all.</p>
      )}
    </Scroller>
  );
}
