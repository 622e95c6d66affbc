// The pieces that several screens are made of.

import { Fragment, h, type Child, type Tree } from "./dom.ts";
import { cost, dollars, duration, number, percent, short, tokensOf } from "./format.ts";
import { looks, type Group } from "./model.ts";
import { filter, linkWith, route, type Loaded } from "./state.ts";
import type { Limits, Usage, Wait } from "./types.ts";

export function Card(props: { title?: Child; aside?: Child; class?: string; children?: Child }): Tree {
  return <section class={`card ${props.class ?? ""}`}>
    {props.title && <header><h2>{props.title}</h2><div class="aside">{props.aside}</div></header>}
    {props.children}
  </section>;
}

export const Empty = (props: { children?: Child }): Tree => <p class="empty">{props.children}</p>;

export const Notice = (props: { look: string; children?: Child }): Tree =>
  <div class={`notice ${props.look}`} role={props.look === "failed" ? "alert" : "status"}>{props.children}</div>;

/** Draws a value once it has come, or why it has not. */
export function whenLoaded<T>(loaded: Loaded<T>, draw: (value: T) => Child): Child {
  if (loaded.error) return <Notice look="failed">{loaded.error}</Notice>;
  return loaded.value === undefined ? <p class="empty loading">Loading…</p> : draw(loaded.value);
}

export const Pill = (props: { look: string; children?: Child }): Tree => <span class={`pill ${props.look}`}>{props.children}</span>;

/** The status of a run or a goal. */
export function Standing({ of }: { of: { status: string; stopReason?: string; waiting?: Wait[] } }): Tree {
  const look = ({ running: "running", active: "running", completed: "completed", complete: "completed", errored: "failed", blocked: "failed" })[of.status] ?? "unfinished";
  const wait = look === "running" ? of.waiting?.[0] : undefined;
  if (wait) return <Pill look="waiting">{wait.id ? "needs an answer" : `waits: ${wait.reason}`}</Pill>;
  return <Pill look={look}>{of.status.replace("_", " ")}{of.stopReason && `: ${of.stopReason}`}</Pill>;
}

export const tally = (group: Group): string => looks.filter((look) => group.counts[look]).map((look) => `${number(group.counts[look]!)} ${look}`).join(", ");

export function Progress({ group }: { group: Group }): Tree {
  return <div class="progress" role="img" aria-label={tally(group) || "not reached"} title={tally(group)}>
    {looks.map((look) => group.counts[look] && <i class={look} style={`flex:${group.counts[look]}`} />)}
  </div>;
}

export function Stat(props: { name: string; value: Child; note?: Child; share?: number; children?: Child }): Tree {
  return <div class="stat">
    <span class="name">{props.name}</span><strong>{props.value}</strong><span class="note">{props.note}</span>
    {props.share !== undefined && <div class="progress"><i class={props.share < 0.9 ? "running" : "waiting"} style={`width:${percent(props.share)}`} /></div>}
    {props.children}
  </div>;
}

/** Tokens, cost and time, each against its limit. */
export function Spent({ usage, seconds, limits = {} }: { usage: Usage; seconds: number; limits?: Limits }): Tree {
  const against = (used: number, limit: number | undefined, show: (n: number) => string, note: string): { note: string; share?: number } =>
    limit ? { note: `of ${show(limit)}`, share: used / limit } : { note };
  return <>
    <Stat name="Tokens" value={short(tokensOf(usage))} {...against(tokensOf(usage), limits.maxTokens, short, `${short(usage.inputTokens)} in, ${short(usage.outputTokens)} out`)} />
    <Stat name="Cost" value={cost(usage)} {...against(usage.costUsd ?? 0, limits.maxCostUsd, dollars, "no limit")} />
    <Stat name="Active time" value={duration(seconds * 1000)} {...against(seconds, limits.timeoutSeconds, (n) => duration(n * 1000), "no limit")} />
  </>;
}

/** Cuts out the page that the address names, and gives the links to its neighbours. */
export function paged<T>(items: T[], size: number, name = "page"): [T[], Child] {
  const last = Math.max(0, Math.ceil(items.length / size) - 1), page = Math.min(Math.max(Math.floor(Number(route().query[name])) || 0, 0), last);
  const to = (target: number, text: string): Tree =>
    <a class="button" href={linkWith({ [name]: Math.min(Math.max(target, 0), last) })} aria-disabled={String(target === page || target < 0 || target > last)}>{text}</a>;
  return [items.slice(page * size, (page + 1) * size), last > 0 && <nav class="pager" aria-label="Pages">
    <span>{number(page * size + 1)}–{number(Math.min(items.length, (page + 1) * size))} of {number(items.length)}</span>
    {to(0, "First")}{to(page - 1, "Previous")}{to(page + 1, "Next")}{to(last, "Last")}
  </nav>];
}

export const Search = ({ hint }: { hint: string }): Tree =>
  <input type="search" id="search" aria-label={hint} placeholder={hint} value={route().query.text ?? ""} oninput={filter("text")} />;

export function matches(...texts: (string | undefined)[]): boolean {
  return texts.join("\n").toLowerCase().includes(searched());
}

let searchedAt = "", searchedText = "";
function searched(): string {
  if (searchedAt !== location.hash) [searchedAt, searchedText] = [location.hash, (route().query.text ?? "").toLowerCase()];
  return searchedText;
}

/** A filter. Each choice is a value and its text. */
export function Choice({ name, label, choices }: { name: string; label: string; choices: [string, string][] }): Tree {
  return <select aria-label={label} value={route().query[name] ?? ""} onchange={filter(name)}>
    {choices.map(([value, text]) => <option value={value}>{text}</option>)}
  </select>;
}

export const Scroller = (props: { label: string; children?: Child }): Tree =>
  <div class="scroller" tabindex="0" role="group" aria-label={props.label}>{props.children}</div>;

/** The rest of a long text is folded away, as laying it out would stall the page. */
export function Code(props: { children?: Child }): Tree {
  const text = [props.children].flat().join(""), start = 20_000;
  if (text.length < 2 * start) return <pre tabindex="0">{text}</pre>;
  const end = text.lastIndexOf("\n", start) > start / 2 ? text.lastIndexOf("\n", start) : start + Number(text.codePointAt(start - 1)! > 0xffff);
  return <div><pre tabindex="0">{text.slice(0, end)}</pre><details><summary class="muted">The rest</summary><pre tabindex="0">{text.slice(end)}</pre></details></div>;
}

export function Patch({ text }: { text: string }): Tree {
  // Neighbours of one kind share an element.
  const runs: { kind: string; text: string }[] = [];
  let inHead = false;
  for (const line of text.replace(/\n$/, "").split("\n")) {
    inHead = line.startsWith("diff --git") || inHead && !line.startsWith("@@");
    const kind = inHead ? "file" : ({ "+": "added", "-": "removed", "@": "hunk" })[line.charAt(0)] ?? "", last = runs.at(-1);
    if (last?.kind === kind) last.text += "\n" + line;
    else runs.push({ kind, text: line });
  }
  return <pre class="patch" tabindex="0">{runs.map((run) => <span class={run.kind}>{run.text}</span>)}</pre>;
}
