// A run's log.

import { h, type VNode } from "preact";
import { search } from "./address.ts";
import { day, number, time } from "./format.ts";
import { keptEntries, type Run } from "./model.ts";
import { Card, Empty, paged, Search } from "./parts.tsx";
import type { Entry } from "./types.ts";

export function Entries({ run, entries }: { run: Run; entries: Entry[] }): VNode {
  return (
    <div class="entries">
      {entries.map((entry) => (
        <div key={entry.seq}>
          <time class="muted" title={day(entry.at)}>
            {time(entry.at)}
          </time>
          <span class="muted">{entry.kind}</span>
          <span class="text">
            {entry.node && <a href={run.link("node", { id: entry.node })}>{entry.node}</a>} {entry.text}
          </span>
        </div>
      ))}
    </div>
  );
}

export function Log({ run }: { run: Run }): VNode {
  const matches = search();
  const [entries, pager] = paged(
    run.entries.filter((entry) => matches(entry.kind, entry.node, entry.text)).reverse(),
    100,
  );
  return (
    <Card class="log">
      <div class="row">
        <Search hint="Filter the log" />
        <span class="muted">
          Newest first{run.entries.length >= keptEntries && `; the last ${number(keptEntries)} lines`}
        </span>
      </div>
      {entries.length ? <Entries run={run} entries={entries} /> : <Empty>No line matches.</Empty>}
      {pager}
    </Card>
  );
}
