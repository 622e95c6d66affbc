// A run as the page knows it, built from updates.

import { verb } from "./format.ts";
import { source } from "./source.ts";
import { every, link, use, type Loaded } from "./state.ts";
import type { Entry, Interval, Row, Script, Site, Status, Summary, Update, Usage } from "./types.ts";

/** How a node is shown. */
export type Look = Status | "reused" | "unfinished";
export const looks: Look[] = ["completed", "reused", "failed", "running", "waiting", "unfinished", "queued"];

/** The nodes that have something in common. */
export class Group {
  readonly rows: Row[] = [];
  readonly counts: Partial<Record<Look, number>> = {};
  readonly usage: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, costUsd: 0 };

  add(row: Row, look: Look): void {
    this.rows.push(row);
    this.counts[look] = (this.counts[look] ?? 0) + 1;
    if (!row.usage) return;
    const sum = this.usage;
    if (row.usage.estimated) sum.estimated = true;
    sum.inputTokens += row.usage.inputTokens;
    sum.outputTokens += row.usage.outputTokens;
    sum.cachedTokens = (sum.cachedTokens ?? 0) + (row.usage.cachedTokens ?? 0);
    sum.costUsd = sum.costUsd === undefined || row.usage.costUsd === undefined ? undefined : sum.costUsd + row.usage.costUsd;
  }

  get settled(): number { return (this.counts.completed ?? 0) + (this.counts.reused ?? 0) + (this.counts.failed ?? 0); }

  /** That of the nodes which most need a look. */
  get look(): Look | undefined {
    return (["waiting", "running", "failed", "unfinished", "queued", "completed", "reused"] as const).find((look) => this.counts[look]);
  }
}

export const siteOf = (node: string): string => node.split("@")[0] ?? "";
/** What the ids of a child workflow's sites and nodes start with, or "" for the script's own. */
export const prefixOf = (id: string): string => id.slice(0, id.indexOf("/") + 1);
export const titleOf = (row: Row): string => (row.role ? row.role + ": " : "") + (row.op === "ask" ? "" : verb(row.op) + " ") + (row.label ?? "");

const groupings = {
  all: (): string => "",
  site: (row: Row): string => siteOf(row.node),
  child: (row: Row): string => decodeURIComponent(prefixOf(row.node).slice(0, -1)),
  phase: (row: Row): string => row.phase ?? "",
  role: (row: Row): string | undefined => row.roleNode,
};

export class Run {
  readonly rows: Row[] = [];
  entries: Entry[] = [];
  result?: string;
  private memory = new Map<string, unknown>();

  constructor(public update: Update) { this.add(update); }

  add(update: Update): Run {
    if (update.rows.length || update.next !== this.update.next || update.summary.status !== this.summary.status) this.memory.clear();
    for (const row of update.rows) this.rows[row.index] = row;
    this.entries = [...this.entries, ...update.entries].slice(-1000);
    this.result = update.result ?? this.result;
    this.update = update;
    return this;
  }

  get summary(): Summary { return this.update.summary; }
  get id(): string { return this.summary.runId; }
  get live(): boolean { return this.summary.status === "running"; }
  get launches(): Interval[] { return this.update.launches ?? []; }
  /** Whether every event has been read. */
  get whole(): boolean { return this.update.next >= this.update.events; }

  link(tab: string, query: Record<string, string | undefined> = {}): string { return link(`runs/${this.id}/${tab}`, query); }

  /** A site's line in the script or the child that has it, and the link to that. */
  placeOf(id: string): { line: number; href: string } | undefined {
    const child = prefixOf(id), parent = this.script().value, script = child ? parent?.children?.[child] : parent;
    const line = script?.plan.sites?.find((site) => child + site.id === id)?.line;
    return line ? { line, href: this.link("script", { line: String(line), child }) } : undefined;
  }

  /** The nodes of a site, and the link to them. Those of a call of workflow are the child's. */
  nodesOf(site: Site): { group: Group; href: string } | undefined {
    const group = site.child ? this.by("child").get(site.child) : this.by("site").get(site.id);
    if (!group) return undefined;
    const first = group.rows[0]!.node, all = site.child ? { text: prefixOf(first) } : { site: site.id };
    return { group, href: group.rows.length > 1 ? this.link("timeline", all) : this.link("node", { id: first }) };
  }

  look(row: Row): Look {
    if (row.status === "failed") return row.status;
    if (row.status === "completed") return row.match?.verdict === "reused" ? "reused" : row.status;
    if (!this.live) return "unfinished";
    // What an earlier launch left running has yet to start again.
    if (row.status === "running" && row.marks.at(-1)!.at < this.launches.at(-1)!.from) return "queued";
    return row.delay ? "waiting" : row.status;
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

  get all(): Group { return this.by("all").get("") ?? new Group(); }

  script(): Loaded<Script> { return use(`script ${this.id}`, this.update.program, () => source.script(this.id)); }
}

let current: Run | undefined;

/** Follows a run, and asks for the next page at once while there is one. */
export function useRun(id: string): Loaded<Run> {
  const revision = current && !current.whole ? `from ${current.update.next}` : every(current?.live ? 0.5 : 2);
  const loaded = use<Run>(`run ${id}`, revision, async (run) => {
    if (run) await new Promise((painted) => setTimeout(painted));
    const update = await source.update(run?.id ?? id, run?.update.next ?? 0);
    return run?.add(update) ?? new Run(update);
  });
  current = loaded.value;
  return loaded;
}

/** What to say of a site with no nodes. The journal does not record a call of workflow itself. */
export const idle = (site: Site): string => site.child ? "no nodes" : "not reached";
