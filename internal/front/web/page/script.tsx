// The source, with each site linked to its nodes.

import { Fragment, h, type VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { route } from "./address.ts";
import { number, verb } from "./format.ts";
import { idle, prefixOf, type Run } from "./model.ts";
import { Card, Scroller, tally } from "./parts.tsx";
import type { Script, Site } from "./types.ts";

export function ScriptPage({ run }: { run: Run }): VNode {
  useEffect(() => void document.querySelector(".marked")?.scrollIntoView({ block: "center" }), [location.hash]);
  return (
    <>
      <Listing run={run} script={run.script} prefix="" />
      {Object.entries(run.script.children ?? {}).map(([prefix, child]) => (
        <Listing key={prefix} run={run} script={child} prefix={prefix} />
      ))}
    </>
  );
}

const pieces = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*[^]*?(?:\*\/|$))/,
    /(?<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[^])*`)/,
    /\b(?<keyword>async|await|break|catch|const|continue|else|export|for|function|if|interface|let|new|of|return|throw|try|type|while)\b/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

/** Colours comments, strings and keywords, and gives each line's element. */
function highlight(source: string): VNode[] {
  const lines: (VNode | string)[][] = [[]];
  const add = (text: string, kind?: string): void =>
    text.split("\n").forEach((part, i) => {
      if (i > 0) lines.push([]);
      if (part) lines.at(-1)!.push(kind ? <span class={kind}>{part}</span> : part);
    });
  let at = 0;
  for (const match of source.matchAll(pieces)) {
    add(source.slice(at, match.index));
    add(
      match[0],
      Object.keys(match.groups!).find((kind) => match.groups![kind]),
    );
    at = match.index + match[0].length;
  }
  add(source.slice(at).trimEnd());
  return lines.map((line) => <code>{line}</code>);
}

/** Says how the calls of a site have gone, and leads to them. */
function Chip({ run, site }: { run: Run; site: Site }): VNode | null {
  const nodes = run.nodesOf(site);
  const thrown = run.thrownAt(site);
  const calls = run.update.calls?.[site.id];
  const chip = (href: string | undefined, look: string, times: number, title: string): VNode => (
    <a class={`pill ${look}`} href={href} title={`${site.id}: ${title}`}>
      {verb(site.op)} {times > 1 && `× ${number(times)}`}
    </a>
  );

  if (thrown) return chip(nodes?.href, "failed", 1, `threw: ${thrown.error.message}`);
  if (nodes) return chip(nodes.href, nodes.group.look!, site.child ? 1 : nodes.group.rows.length, tally(nodes.group));
  if (calls && site.op === "agent") return chip(run.link("roles", { site: site.id }), "queued", calls, "its roles");
  if (calls)
    return chip(run.link(site.op === "report" && !site.label ? "log" : "artifacts"), "queued", calls, "called");
  return site.spare ? null : chip(undefined, "unreached", 1, idle(site));
}

/** prefix is what the ids of the script's sites start with. */
function Listing({ run, script, prefix }: { run: Run; script: Script; prefix: string }): VNode {
  const lines = useMemo(() => highlight(script.source), [script.source]);
  const { line, child = "" } = route().query;
  const marked = child === prefix ? Number(line) : 0;
  const sitesByLine = new Map<number, Site[]>();
  for (const site of script.plan.sites ?? []) {
    if (!prefixOf(site.id))
      sitesByLine.set(site.line, [...(sitesByLine.get(site.line) ?? []), { ...site, id: prefix + site.id }]);
  }
  return (
    <Card title={script.name} class="flush">
      <Scroller label="The script">
        <div class="source">
          {lines.map((code, i) => (
            <div class={i + 1 === marked ? "marked" : undefined}>
              <span class="number">{i + 1}</span>
              <span class="sites">
                {sitesByLine.get(i + 1)?.map((site) => (
                  <Chip run={run} site={site} />
                ))}
              </span>
              {code}
            </div>
          ))}
        </div>
      </Scroller>
    </Card>
  );
}
