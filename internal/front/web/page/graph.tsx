// The plan as a graph: a column for each phase, a box for each site, an arrow where a result feeds a call.

import { h, type Tree } from "./dom.ts";
import { count, number, verb } from "./format.ts";
import { Group, idle, type Run } from "./model.ts";
import { Empty, Progress, Scroller, tally } from "./parts.tsx";
import type { Script, Site } from "./types.ts";

const width = 196, height = 54, across = 240, down = 74, top = 30, left = 14, mostBoxes = 200;

interface Box { site: Site; x: number; y: number; feeders: Box[] }

function layOut(script: Script): { boxes: Box[]; headings: string[] } {
  const hidden = /^(agent|report|artifact-(chart|table|metrics|board))$/;
  const sites = (script.plan.sites ?? []).filter((site) => !site.spare && !hidden.test(site.op)).slice(0, mostBoxes);
  const boxes = new Map(sites.map((site): [string, Box] => [site.id, { site, x: 0, y: 0, feeders: [] }]));
  for (const edge of script.plan.edges ?? []) {
    const from = boxes.get(edge.from);
    if (from && edge.from !== edge.to) boxes.get(edge.to)?.feeders.push(from);
  }
  // With no phases to go by, a site stands to the right of those that feed it.
  const headings = [...new Set(sites.map((site) => site.phase ?? ""))], filled: number[] = [], sources = new Map<Box, Set<Box>>();
  for (const box of boxes.values()) {
    const earlier = box.feeders.filter((feeder) => sources.has(feeder));
    const column = headings.length > 1 ? headings.indexOf(box.site.phase ?? "") : Math.max(0, ...earlier.map((feeder) => (feeder.x - left) / across + 1));
    box.x = left + column * across;
    box.y = top + (filled[column] ?? 0) * down;
    filled[column] = (filled[column] ?? 0) + 1;
    // An arrow that others imply is left out.
    const indirect = new Set(earlier.flatMap((feeder) => [...sources.get(feeder)!]));
    sources.set(box, new Set([...indirect, ...earlier]));
    box.feeders = box.feeders.filter((feeder) => !indirect.has(feeder));
  }
  return { boxes: [...boxes.values()], headings: headings.map((heading) => heading || (headings.length > 1 ? "No fixed phase" : "")) };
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

const layouts = new WeakMap<Script, ReturnType<typeof layOut>>();

export function Graph({ run, script }: { run: Run; script: Script }): Tree {
  if (!layouts.has(script)) layouts.set(script, layOut(script));
  const { boxes, headings } = layouts.get(script)!;
  if (!boxes.length) return <Empty>The script awaits nothing.</Empty>;
  const size = `width:${Math.max(...boxes.map((box) => box.x)) + width + 26}px;height:${Math.max(...boxes.map((box) => box.y)) + height + 14}px`;
  return <Scroller label="The plan">
    <div class="graph" style={size}>
      <svg style={size} aria-hidden="true">
        <marker id="tip" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z" class="tip" /></marker>
        {boxes.flatMap((box) => box.feeders.map((feeder) => <path class="edge" d={arrow(feeder, box)} marker-end="url(#tip)" />))}
      </svg>
      {headings.map((heading, i) => <h3 class="cut" style={`left:${left + i * across}px;width:${width}px`}>{heading}</h3>)}
      {boxes.map(({ site, x, y }) => {
        const place = run.placeOf(site.id), { group, href } = run.nodesOf(site) ?? { group: new Group(), href: place?.href }, n = group.rows.length;
        return <a class={`box ${group.look ?? "unreached"}`} style={`left:${x}px;top:${y}px;width:${width}px;height:${height}px`}
          href={href} title={`${site.id}, line ${place?.line ?? site.line}: ${site.label ?? ""}\n${tally(group)}`}>
          <span class="cut"><b>{verb(site.op)}</b> {site.label}</span>
          <small class="cut">{n > 1 ? `${number(group.settled)} of ${number(n)}${group.counts.failed ? `, ${number(group.counts.failed)} failed` : ""}` : group.look ?? idle(site)}</small>
          {n > 1 && <Progress group={group} />}
        </a>;
      })}
    </div>
    {boxes.length === mostBoxes && <p class="muted">These are the first {count(mostBoxes, "site")}. The script has them all.</p>}
  </Scroller>;
}
