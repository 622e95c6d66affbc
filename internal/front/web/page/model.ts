// A run as the page knows it, built from updates.

import { link } from "./address.ts";
import { Clock } from "./clock.ts";
import { count, knownCost, verb } from "./format.ts";
import { useLoaded, type Loaded } from "./hooks.ts";
import { source, stored, type Query } from "./source.ts";
import type { Delay, Entry, FailedChild, Question, Row, Script, Site, Summary, Update, Usage } from "./types.ts";

export type Wait = Question | Delay;
export const isQuestion = (wait: Wait): wait is Question => "id" in wait;

/** How a node is shown. "nonzero" is for a command that ended with an exit code other than 0. */
export const looks = [
  "completed",
  "reused",
  "nonzero",
  "failed",
  "running",
  "waiting",
  "unfinished",
  "queued",
] as const;
export type Look = (typeof looks)[number];
export const wordsFor = (look: string): string => (look === "nonzero" ? "exited non-zero" : look);

export const isSettled = (row: Row): boolean => row.status === "completed" || row.status === "failed";
/** When a node got the status that it has. */
export const changedAt = (row: Row): number => row.marks?.at(-1)?.at ?? 0;

/** The nodes that have something in common. */
export class Group {
  readonly rows: Row[] = [];
  readonly counts: Partial<Record<Look, number>> = {};
  readonly usage: Usage = { inputTokens: 0, outputTokens: 0, costUsd: 0 };
  settled = 0;

  add(row: Row, look: Look): void {
    this.rows.push(row);
    this.counts[look] = (this.counts[look] ?? 0) + 1;
    if (isSettled(row)) this.settled++;
    if (!row.usage) return;
    const sum = this.usage;
    sum.estimated ||= row.usage.estimated;
    sum.inputTokens += row.usage.inputTokens;
    sum.outputTokens += row.usage.outputTokens;
    sum.cachedTokens = (sum.cachedTokens ?? 0) + (row.usage.cachedTokens ?? 0);
    sum.pricedUsd = knownCost(sum) + knownCost(row.usage);
    sum.costUsd = sum.costUsd === undefined || row.usage.costUsd === undefined ? undefined : sum.pricedUsd;
  }

  /** That of the nodes which most need a look. */
  get look(): Look | undefined {
    const byUrgency = [
      "waiting",
      "running",
      "failed",
      "nonzero",
      "unfinished",
      "queued",
      "completed",
      "reused",
    ] as const;
    return byUrgency.find((look) => this.counts[look]);
  }
}

export const siteOf = (node: string): string => node.split("@")[0] ?? "";
/** What the ids of a child workflow's sites and nodes start with, or "" for the script's own. */
export const prefixOf = (id: string): string => id.slice(0, id.indexOf("/") + 1);
export const titleOf = (row: Row): string =>
  (row.role ? row.role + ": " : "") + (row.op === "ask" ? "" : verb(row.op) + " ") + (row.label ?? "");

/** What a node has against it, besides a failure, if anything. */
export function blemishOf(row: Row): string | undefined {
  if (row.exitCode) return `exit ${row.exitCode}`;
  return row.rejections ? count(row.rejections, "rejected result") : undefined;
}

/** What to say of a site with no nodes. A call of workflow has none of its own. */
export const idle = (site: Site): string => (site.child ? "no nodes" : "not reached");

const groupings = {
  all: (): string => "",
  site: (row: Row): string => siteOf(row.node),
  child: (row: Row): string => decodeURIComponent(prefixOf(row.node).slice(0, -1)),
  phase: (row: Row): string => row.phase ?? "",
  role: (row: Row): string | undefined => row.roleNode,
};

export const keptEntries = 1000;

export class Run {
  readonly rows: Row[] = [];
  entries: Entry[] = [];
  result?: string;
  waits?: Wait[];
  clock!: Clock;
  private readonly memory = new Map<string, unknown>();

  constructor(
    public update: Update,
    public script: Script,
  ) {
    this.add(update);
  }

  add(update: Update): void {
    if (update.next !== this.update.next || update.summary.status !== this.summary.status) this.memory.clear();
    for (const row of update.rows ?? []) this.rows[row.index] = row;
    this.entries = [...this.entries, ...(update.entries ?? [])].slice(-keptEntries);
    this.result = update.result ?? this.result;
    this.update = update;
    // Only the last page of events says what is open.
    if (this.whole) this.waits = update.summary.waiting;
    this.clock = new Clock(update.launches ?? [], this.live && this.whole && !stored);
  }

  get summary(): Summary {
    return this.update.summary;
  }
  get id(): string {
    return this.summary.runId;
  }
  get live(): boolean {
    return this.summary.status === "running";
  }
  /** Whether every event has been read. */
  get whole(): boolean {
    return this.update.next >= this.update.events;
  }
  get all(): Group {
    return this.by("all").get("") ?? new Group();
  }

  link(tab: string, query: Query = {}): string {
    return link(`runs/${this.id}/${tab}`, query);
  }

  row(node: string): Row | undefined {
    return this.remember("by id", () => new Map(this.rows.map((row) => [row.node, row]))).get(node);
  }

  titleOfNode(node: string): string {
    const row = this.row(node);
    return row ? titleOf(row) : node;
  }

  /** A site's line in the script or the child that has it, and the link to that. */
  placeOf(id: string): { line: number; href: string } | undefined {
    const child = prefixOf(id);
    const script = child ? this.script.children?.[child] : this.script;
    const line = script?.plan.sites?.find((site) => child + site.id === id)?.line;
    return line ? { line, href: this.link("script", { line, child }) } : undefined;
  }

  /** The nodes of a site, and the link to them. Those of a call of workflow are the child's. */
  nodesOf(site: Site): { group: Group; href: string } | undefined {
    const group = site.child ? this.by("child").get(site.child) : this.by("site").get(site.id);
    if (!group) return undefined;
    const first = group.rows[0]!.node;
    const all = site.child ? { text: prefixOf(first) } : { site: site.id };
    return { group, href: group.rows.length > 1 ? this.link("timeline", all) : this.link("node", { id: first }) };
  }

  /** The error that the child workflow of a site has thrown, whatever became of its nodes. */
  thrownAt(site: Site): FailedChild | undefined {
    return this.update.failedChildren?.find((child) => child.site === site.id);
  }

  look(row: Row): Look {
    if (row.status === "failed") return "failed";
    if (row.exitCode) return "nonzero";
    if (row.status === "completed") return row.match?.verdict === "reused" ? "reused" : "completed";
    if (!this.live) return "unfinished";
    // What an earlier launch left running has yet to start again.
    const isLeftOver = changedAt(row) < this.clock.launchedAt;
    if (row.status === "queued" || (row.status === "running" && isLeftOver)) return "queued";
    return row.delay || row.status === "waiting" ? "waiting" : "running";
  }

  /** Works something out once for each change of the run. */
  remember<T>(key: string, compute: () => T): T {
    if (!this.memory.has(key)) this.memory.set(key, compute());
    return this.memory.get(key) as T;
  }

  by(name: keyof typeof groupings): Map<string, Group> {
    return this.remember(name, () => {
      const groups = new Map<string, Group>();
      for (const row of this.rows) {
        const key = groupings[name](row);
        if (key === undefined) continue;
        if (!groups.has(key)) groups.set(key, new Group());
        groups.get(key)!.add(row, this.look(row));
      }
      return groups;
    });
  }
}

/** Follows a run, and asks for the next page of its events at once while there is one. */
export function useRun(id: string): Loaded<Run> {
  async function readOn(run?: Run): Promise<Run> {
    if (!run) return new Run(...(await Promise.all([source.update(id, 0), source.script(id)])));
    const update = await source.update(run.id, run.update.next);
    if (update.program !== run.script.hash) run.script = await source.script(run.id); // A hole has been filled.
    run.add(update);
    return run;
  }
  return useLoaded(readOn, { every: (run) => (run && !run.whole ? 0 : run?.live ? 0.5 : 2) });
}
