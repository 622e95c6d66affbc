// A run's changes, spend and log.

import { Fragment, h, type Tree } from "./dom.ts";
import { cost, count, number, percent, short, shortID, time, tokensOf } from "./format.ts";
import type { Group, Run } from "./model.ts";
import { Card, Empty, matches, Notice, paged, Patch, Search, whenLoaded } from "./parts.tsx";
import { source } from "./source.ts";
import { every, use } from "./state.ts";
import type { Entry } from "./types.ts";

export function Changes({ run }: { run: Run }): Tree {
  const loaded = use(`changes ${run.id}`, run.live ? every(5) : run.update.events, async () => {
    const changes = await source.changes(run.id);
    return { ...changes, patches: (changes.patch ?? "").split(/^(?=diff --git )/m).filter(Boolean).map((text) => <Patch text={text} />) };
  });
  return <>{whenLoaded(loaded, ({ files, patches, notes, predecessors }) => {
    const [shown, pager] = paged(patches, 30), uncovered = files?.filter((file) => file.reason) ?? [];
    return <Card title={count(files?.length ?? 0, "changed file")} aside={Boolean(patches.length) && <>To take it back: <code>glmflow undo {shortID(run.id)}</code></>}>
      {notes?.map((note) => <Notice look="waiting">{note}</Notice>)}
      {predecessors && <Notice look="reused">Earlier runs of this line changed files too: {predecessors.map(shortID).join(", ")}.</Notice>}
      {uncovered.length > 0 && <Notice look="unfinished">{uncovered.slice(0, 50).map((file) => <p><code>{file.path}</code>: {file.reason}</p>)}</Notice>}
      {!files?.length && <Empty>The run has changed no file that git does not ignore.</Empty>}
      <div class="stack">{shown}</div>
      {pager}
    </Card>;
  })}</>;
}

export function Spend({ run }: { run: Run }): Tree {
  if (!tokensOf(run.summary.usage)) return <Card><Empty>No model has been paid{run.live && " yet"}.</Empty></Card>;
  const shares = (by: "phase" | "role", nameOf: (key: string, group: Group) => Tree): Tree => {
    const all = run.remember(`spend ${by}`, () => [...run.by(by)].filter(([, group]) => tokensOf(group.usage)).sort(([, a], [, b]) => tokensOf(b.usage) - tokensOf(a.usage)));
    const [shown, pager] = paged(all, 25, by + "s");
    return <Card title={`By ${by}`} class="flush">
      <table class="list">
        <thead><tr><th>{by === "role" ? "Role" : "Phase"}</th><th class="share">Share of tokens</th><th class="right wide">Asks</th>
          <th class="right wide">In</th><th class="right wide">Cached</th><th class="right wide">Out</th><th class="right">Cost</th></tr></thead>
        <tbody>{shown.map(([key, group]) => <tr key={key}>
          <td>{nameOf(key, group)}</td>
          <td><div class="progress" title={`${short(tokensOf(group.usage))} tokens`}><i class="running" style={`width:${percent(tokensOf(group.usage) / tokensOf(run.summary.usage))}`} /></div></td>
          <td class="right wide">{number(group.rows.filter((row) => row.usage).length)}</td>
          {[group.usage.inputTokens, group.usage.cachedTokens ?? 0, group.usage.outputTokens].map((n) => <td class="right wide">{short(n)}</td>)}
          <td class="right">{cost(group.usage)}</td>
        </tr>)}</tbody>
      </table>
      {pager}
    </Card>;
  };
  return <>
    {shares("phase", (phase) => <a href={run.link("timeline", { phase })}>{phase || "No phase"}</a>)}
    {shares("role", (role, group) => <a href={run.link("roles", { role })}>{group.rows[0]!.role}</a>)}
  </>;
}

export function Entries({ run, entries }: { run: Run; entries: Entry[] }): Tree {
  return <div class="entries">{entries.map((entry) => <div key={entry.seq}>
    <time class="muted">{time(entry.at)}</time><span class="muted">{entry.kind}</span>
    <span class="text">{entry.node && <a href={run.link("node", { id: entry.node })}>{entry.node}</a>} {entry.text}</span>
  </div>)}</div>;
}

export function Log({ run }: { run: Run }): Tree {
  const [entries, pager] = paged(run.entries.filter((entry) => matches(entry.kind, entry.node, entry.text)).reverse(), 100);
  return <Card class="log">
    <div class="row"><Search hint="Filter the log" /><span class="muted">Newest first{run.entries.length >= 1000 && "; the last 1,000 lines"}</span></div>
    {entries.length ? <Entries run={run} entries={entries} /> : <Empty>No line matches.</Empty>}
    {pager}
  </Card>;
}
