// The pieces that several screens are made of.

import { Fragment, h, type ComponentChildren, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { linkWith, route, setFilter } from "./address.ts";
import { cost, dollars, duration, knownCost, number, percent, short, tokensOf, wholePercent } from "./format.ts";
import type { Action, Loaded } from "./hooks.ts";
import { isQuestion, looks, wordsFor, type Group, type Wait } from "./model.ts";
import type { Limits, Usage } from "./types.ts";

interface Parent {
  children?: ComponentChildren;
}

export function Card(props: Parent & { title?: ComponentChildren; aside?: ComponentChildren; class?: string }): VNode {
  return (
    <section class={`card ${props.class ?? ""}`}>
      {props.title && (
        <header>
          <h2>{props.title}</h2>
          <div class="aside">{props.aside}</div>
        </header>
      )}
      {props.children}
    </section>
  );
}

export const Empty = (props: Parent): VNode => <p class="empty">{props.children}</p>;

export const Notice = (props: Parent & { look: string }): VNode => (
  <div class={`notice ${props.look}`} role={props.look === "failed" ? "alert" : "status"}>
    {props.children}
  </div>
);

export const Pill = (props: Parent & { look: string }): VNode => (
  <span class={`pill ${props.look}`}>{props.children}</span>
);

/** A line of a <dl>, which is left out if it has nothing to say. */
export const Fact = ({ name, children }: Parent & { name: string }): VNode | null =>
  children ? (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  ) : null;

export const ErrorText = ({ action }: { action: Action }): VNode | null =>
  action.error ? (
    <pre class="problem" role="alert">
      {action.error}
    </pre>
  ) : null;

/** Draws a value once it has come, or why it has not. */
export function whenLoaded<T>(loaded: Loaded<T>, draw: (value: T) => ComponentChildren): ComponentChildren {
  if (loaded.error)
    return (
      <Notice look="failed">
        <p class="text">{loaded.error}</p>
      </Notice>
    );
  return loaded.value === undefined ? <p class="empty loading">Loading…</p> : draw(loaded.value);
}

/** Enter sends, or with needsControl Ctrl-Enter. It does not while it picks a word in an input method. */
export function isSendKey(event: KeyboardEvent, needsControl = false): boolean {
  // Safari ends the composition before the key, and then marks that only by this code.
  const picksWord = event.isComposing || event.keyCode === 229;
  const isEnter = event.key === "Enter" && !event.shiftKey && !picksWord;
  return isEnter && (!needsControl || event.ctrlKey || event.metaKey);
}

const looksOfStatus: Record<string, string> = {
  running: "running",
  active: "running",
  completed: "completed",
  complete: "completed",
  errored: "failed",
  blocked: "failed",
};

/** The status of a run or a goal. */
export function Standing({ of }: { of: { status: string; stopReason?: string; waiting?: Wait[] } }): VNode {
  const look = looksOfStatus[of.status] ?? "unfinished";
  const wait = look === "running" ? of.waiting?.[0] : undefined;
  if (wait) return <Pill look="waiting">{isQuestion(wait) ? "needs an answer" : `waits: ${wait.reason}`}</Pill>;
  return (
    <Pill look={look}>
      {of.status.replace("_", " ")}
      {of.stopReason && `: ${of.stopReason}`}
    </Pill>
  );
}

const looksIn = (group: Group): (typeof looks)[number][] => looks.filter((look) => group.counts[look]);

export const tally = (group: Group): string =>
  looksIn(group)
    .map((look) => `${number(group.counts[look]!)} ${wordsFor(look)}`)
    .join(", ");

export function Progress({ group }: { group: Group }): VNode {
  return (
    <div class="progress" role="img" aria-label={tally(group) || "not reached"} title={tally(group)}>
      {looksIn(group).map((look) => (
        <i class={look} style={{ flex: group.counts[look] }} />
      ))}
    </div>
  );
}

export function Stat(
  props: Parent & { name: string; value: ComponentChildren; note?: ComponentChildren; share?: number },
): VNode {
  return (
    <div class="stat">
      <span class="name">{props.name}</span>
      <strong>{props.value}</strong>
      <span class="note">{props.note}</span>
      {props.share !== undefined && (
        <div class="progress">
          <i class={props.share < 0.9 ? "running" : "waiting"} style={{ width: percent(props.share) }} />
        </div>
      )}
      {props.children}
    </div>
  );
}

/** What a run or a goal has used, and may use. */
export interface Spending {
  usage: Usage;
  asks?: number;
  seconds: number;
  limits?: Limits;
}

/** Asks, tokens, cost and time, each against its limit. */
export function Spent({ usage, asks = 0, seconds, limits = {} }: Spending): VNode {
  function against(
    used: number,
    limit: number | undefined,
    show: (n: number) => string,
    remark?: string,
  ): { note: string; share?: number } {
    const note = [limit ? `of ${show(limit)}` : "no limit", remark].filter(Boolean).join(" · ");
    return { note, share: limit ? used / limit : undefined };
  }
  const cached = usage.cachedShare ? `${wholePercent(usage.cachedShare)} of input cached` : undefined;
  const unpriced = usage.pricedUsd ? "a model has no price" : undefined;
  return (
    <>
      <Stat name="Asks" value={number(asks)} {...against(asks, limits.maxAsks, number)} />
      <Stat
        name="Tokens"
        value={short(tokensOf(usage))}
        {...against(tokensOf(usage), limits.maxTokens, short, cached)}
      />
      <Stat name="Cost" value={cost(usage)} {...against(knownCost(usage), limits.maxCostUsd, dollars, unpriced)} />
      <Stat
        name="Active time"
        value={duration(seconds * 1000)}
        {...against(seconds, limits.timeoutSeconds, (n) => duration(n * 1000))}
      />
    </>
  );
}

/** Cuts out the page that the address names, and gives the links to its neighbours. */
export function paged<T>(items: T[], size: number, name = "page"): [T[], ComponentChildren] {
  const last = Math.max(0, Math.ceil(items.length / size) - 1);
  const within = (page: number): number => Math.min(Math.max(page, 0), last);
  const page = within(Math.floor(Number(route().query[name])) || 0);
  const to = (target: number, text: string): VNode => (
    <a class="button" href={linkWith({ [name]: within(target) })} aria-disabled={within(target) === page}>
      {text}
    </a>
  );
  const pager = last > 0 && (
    <nav class="pager" aria-label="Pages">
      <span>
        {number(page * size + 1)}–{number(Math.min(items.length, (page + 1) * size))} of {number(items.length)}
      </span>
      {to(0, "First")}
      {to(page - 1, "Previous")}
      {to(page + 1, "Next")}
      {to(last, "Last")}
    </nav>
  );
  return [items.slice(page * size, (page + 1) * size), pager];
}

export const Search = ({ hint }: { hint: string }): VNode => (
  <input
    type="search"
    id="search"
    aria-label={hint}
    placeholder={hint}
    value={route().query.text ?? ""}
    onInput={(event) => setFilter("text", event.currentTarget.value)}
  />
);

/** A filter. Each choice is a value and its text. */
export function Choice({ name, label, choices }: { name: string; label: string; choices: [string, string][] }): VNode {
  return (
    <select
      aria-label={label}
      value={route().query[name] ?? ""}
      onChange={(event) => setFilter(name, event.currentTarget.value)}
    >
      {choices.map(([value, text]) => (
        <option value={value}>{text}</option>
      ))}
    </select>
  );
}

export const Scroller = (props: Parent & { label: string }): VNode => (
  <div class="scroller" tabIndex={0} role="group" aria-label={props.label}>
    {props.children}
  </div>
);

/** Cuts a text in two near a length: at the end of a line, or else between two characters. */
export function splitNear(text: string, length: number): [string, string] {
  const lineEnd = text.lastIndexOf("\n", length);
  const end = lineEnd > length / 2 ? lineEnd : length + Number(text.codePointAt(length - 1)! > 0xffff);
  return [text.slice(0, end), text.slice(end)];
}

/** The rest of a long text is folded away, as laying it out would stall the page. */
export function Code({ text }: { text: string }): VNode {
  const shown = 20_000;
  return useMemo(() => {
    if (text.length < 2 * shown) return <pre tabIndex={0}>{text}</pre>;
    const [start, rest] = splitNear(text, shown);
    return (
      <div>
        <pre tabIndex={0}>{start}</pre>
        <details>
          <summary class="muted">The rest</summary>
          <pre tabIndex={0}>{rest}</pre>
        </details>
      </div>
    );
  }, [text]);
}

const kindsOfLine: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

export function Patch({ text }: { text: string }): VNode {
  return useMemo(() => {
    // Neighbours of one kind share an element.
    const blocks: { kind: string; lines: string[] }[] = [];
    let isInHead = /^--- .*\n\+\+\+ /.test(text);
    for (const line of text.replace(/\n$/, "").split("\n")) {
      isInHead = line.startsWith("diff --git") || (isInHead && !line.startsWith("@@"));
      const kind = isInHead ? "file" : (kindsOfLine[line.charAt(0)] ?? "");
      if (blocks.at(-1)?.kind === kind) blocks.at(-1)!.lines.push(line);
      else blocks.push({ kind, lines: [line] });
    }
    return (
      <pre class="patch" tabIndex={0}>
        {blocks.map(({ kind, lines }) => (
          <span class={kind}>{lines.join("\n")}</span>
        ))}
      </pre>
    );
  }, [text]);
}
