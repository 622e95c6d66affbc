// One node: how it stands, its conversation while that grows, and the ways to steer it.

import { Fragment, h, type VNode } from "preact";
import { useState } from "preact/hooks";
import { route } from "./address.ts";
import { cost, count, duration, short, shortID, tokensOf } from "./format.ts";
import { useLoaded } from "./hooks.ts";
import { isSettled, siteOf, titleOf, wordsFor, type Run } from "./model.ts";
import { Card, Empty, Notice, Pill, whenLoaded } from "./parts.tsx";
import { get, source, stored } from "./source.ts";
import { canRewind, Rewind, Steer } from "./steer.tsx";
import { Transcript } from "./transcript.tsx";
import type { Conversation, Match, Row, Todo } from "./types.ts";

interface Props {
  run: Run;
  row: Row;
}

export function NodePage({ run }: { run: Run }): VNode {
  const { id = "" } = route().query;
  const row = run.row(id);
  return row ? (
    <NodeCard key={id} run={run} row={row} />
  ) : (
    <Card>
      <Empty>{run.whole ? `The run has no node “${id}”.` : "Loading…"}</Empty>
    </Card>
  );
}

async function readOn(run: Run, row: Row, before?: Conversation): Promise<Conversation> {
  let messages = before?.messages ?? [];
  for (;;) {
    const page = await source.node(run.id, row.node, messages.length);
    messages = [...messages, ...(page.messages ?? [])].slice(0, page.total);
    if (messages.length === page.total || !page.messages?.length) return { ...page, messages };
  }
}

function Facts({ run, row }: Props): VNode {
  const took = run.clock.timeOf(row);
  const place = run.placeOf(siteOf(row.node));
  const facts = [
    row.phase,
    row.fallback ? `${row.fallback}, in place of ${row.model}` : row.model,
    row.exitCode === 0 && "exit 0",
    took > 0 && duration(took),
    row.usage && `${short(tokensOf(row.usage))} tokens · ${cost(row.usage)}`,
  ];
  return (
    <>
      {facts.filter(Boolean).map((fact) => `${fact} · `)}
      {row.roleNode && (
        <>
          <a href={run.link("roles", { role: row.roleNode })}>{row.role}</a> ·{" "}
        </>
      )}
      {place && <a href={place.href}>line {place.line}</a>}
    </>
  );
}

export function NodeCard({ run, row }: Props): VNode {
  const look = run.look(row);
  const loaded = useLoaded<Conversation>((before) => readOn(run, row, before), { revision: row.changed });
  const [rewoundTurn, setRewoundTurn] = useState<number>();
  const isAsk = row.op === "ask";

  const afterTurn = (turn: number): VNode =>
    turn === rewoundTurn ? (
      <Rewind run={run} row={row} turn={turn} onCancel={() => setRewoundTurn(undefined)} />
    ) : (
      <button class="quiet" onClick={() => setRewoundTurn(turn)}>
        {turn ? `Rewind to turn ${turn}` : "Rewind to the start"}
      </button>
    );

  const title = (
    <>
      <span class="mono">{row.node}</span>{" "}
      <Pill look={look}>{row.exitCode ? `exit ${row.exitCode}` : wordsFor(look)}</Pill>{" "}
      {Boolean(row.rejections) && <Pill look="waiting">{count(row.rejections!, "rejected result")}</Pill>}
    </>
  );
  return (
    <Card title={title} aside={<Facts run={run} row={row} />}>
      {!isAsk && <p class="text mono">{titleOf(row)}</p>}
      {row.match && <Reuse match={row.match} />}
      {row.todo && <TodoList items={row.todo} />}
      {whenLoaded(loaded, (conversation) => (
        <Transcript conversation={conversation} afterTurn={isAsk && canRewind(run) ? afterTurn : undefined} />
      ))}
      {isAsk && look === "running" && !stored && <Draft run={run} row={row} />}
      {row.delay && run.live && <Notice look="waiting">{row.delay}</Notice>}
      {row.error && (
        <Notice look="failed">
          <p class="text">
            <strong>{row.error.code}:</strong> {row.error.message}
          </p>
        </Notice>
      )}
      {look === "queued" && <Empty>It has not started yet.</Empty>}
      {Boolean(row.unreadMessages) && (
        <p class="muted">
          {isSettled(row) ? "It ended without reading" : "It has yet to read"} {count(row.unreadMessages!, "message")}.
        </p>
      )}
      {isAsk && <Steer run={run} row={row} />}
    </Card>
  );
}

/** The reply that the model is writing now. It is no turn until it is whole. */
function Draft({ run, row }: Props): VNode {
  const { value } = useLoaded(() => get("runs/{run}/draft", { run: run.id, id: row.node }), {
    revision: row.changed,
    every: () => 0.5,
  });
  return (
    <div class="turn draft">
      <span class="speaker">{value ? "writing" : "now"}</span>
      <p class={value ? "text" : "muted cut"}>{value || row.tool || "Waiting for the model…"}</p>
    </div>
  );
}

const verdicts: Record<string, string> = { reused: "Reused from", continued: "Continued from" };

function Reuse({ match: { verdict, run, node, reason } }: { match: Match }): VNode {
  return (
    <Notice look="reused">
      {run ? `${verdicts[verdict] ?? "Ran again after"} ${node} of ${shortID(run)}` : "Ran"}: {reason}
    </Notice>
  );
}

const todoWords: Record<string, string> = { pending: "to do", in_progress: "doing", completed: "done" };

function TodoList({ items }: { items: Todo[] }): VNode {
  return (
    <ul class="todo" aria-label="To-do list">
      {items.map((item) => (
        <li class="text">
          <span class="muted">{todoWords[item.status]}</span> {item.text}
        </li>
      ))}
    </ul>
  );
}
