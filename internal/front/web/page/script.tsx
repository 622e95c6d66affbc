// The source, with each site linked to its nodes.

import { Fragment, h, type Tree } from "./dom.ts";
import { number, verb } from "./format.ts";
import { idle, prefixOf, type Run } from "./model.ts";
import { Card, Scroller, tally, whenLoaded } from "./parts.tsx";
import { route } from "./state.ts";
import type { Script, Site } from "./types.ts";

export function ScriptPage({ run }: { run: Run }): Tree {
  return <>{whenLoaded(run.script(), (script) => <>
    <Listing run={run} script={script} prefix="" />
    {Object.entries(script.children ?? {}).map(([prefix, child]) => <Listing run={run} script={child} prefix={prefix} />)}
  </>)}</>;
}

const pieces = new RegExp([
  /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$))/,
  /(?<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[^])*`)/,
  /\b(?<keyword>async|await|break|catch|const|continue|else|export|for|function|if|interface|let|new|of|return|throw|try|type|while)\b/,
].map((part) => part.source).join("|"), "g");

/** Colours comments, strings and keywords, and gives each line's element. */
function highlight(source: string): Tree[] {
  const lines: (Tree | string)[][] = [[]];
  const add = (text: string, kind?: string): void => text.split("\n").forEach((part, i) => {
    if (i > 0) lines.push([]);
    if (part) lines.at(-1)!.push(kind ? <span class={kind}>{part}</span> : part);
  });
  let at = 0;
  for (const match of source.matchAll(pieces)) {
    add(source.slice(at, match.index));
    add(match[0], Object.keys(match.groups!).find((kind) => match.groups![kind]));
    at = match.index + match[0].length;
  }
  add(source.slice(at).trimEnd());
  return lines.map((line) => <code>{line}</code>);
}

const highlighted = new WeakMap<Script, Tree[]>();

function Listing({ run, script, prefix }: { run: Run; script: Script; prefix: string }): Tree {
  if (!highlighted.has(script)) highlighted.set(script, highlight(script.source));
  const { line, child = "" } = route().query, marked = child === prefix ? Number(line) : 0, sites = new Map<number, Site[]>();
  for (const site of script.plan.sites ?? []) {
    if (!prefixOf(site.id)) sites.set(site.line, [...sites.get(site.line) ?? [], site]);
  }
  const chip = (site: Site): Tree => {
    const nodes = run.nodesOf({ ...site, id: prefix + site.id }), calls = run.update.calls[prefix + site.id], name = verb(site.op);
    const chipOf = (href: string, look: string, n: number, title: string): Tree => <a class={`pill ${look}`} href={href} title={`${site.id}: ${title}`}>{name} {n > 1 && `× ${number(n)}`}</a>;
    if (nodes) return chipOf(nodes.href, nodes.group.look!, site.child ? 1 : nodes.group.rows.length, tally(nodes.group));
    if (calls && site.op === "agent") return chipOf(run.link("roles", { site: prefix + site.id }), "queued", calls, "its roles");
    if (calls) return chipOf(run.link(site.op === "report" && !site.label ? "log" : "artifacts"), "queued", calls, "called");
    return <>{!site.spare && <span class="pill unreached" title={`${site.id}: ${idle(site)}`}>{name}</span>}</>;
  };
  return <Card title={script.name} class="flush"><Scroller label="The script">
    <div class="source">{highlighted.get(script)!.map((line, i) => <div class={i + 1 === marked && "marked"}>
      <span class="number">{i + 1}</span><span class="sites">{sites.get(i + 1)?.map(chip)}</span>{line}
    </div>)}</div>
  </Scroller></Card>;
}
