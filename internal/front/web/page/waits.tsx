// What runs wait for: their questions in order, and their delays.

import { Fragment, h, type ComponentChildren, type VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { link } from "./address.ts";
import { count, date, shortID } from "./format.ts";
import { useLoaded, useTitle } from "./hooks.ts";
import { isQuestion, type Wait } from "./model.ts";
import { Card, Empty, Notice, whenLoaded } from "./parts.tsx";
import { drafts, keyOf, QuestionCard, type Asked } from "./question.tsx";
import { get } from "./source.ts";
import type { Summary } from "./types.ts";

const mostOpen = 10;
const mostClosed = 5;

/** A run with what it waits for. */
interface Waiting {
  run: string;
  waits?: Wait[];
  isLive: boolean;
  origin?: ComponentChildren;
}

/** The cards to show: the first open questions, and in their places those that were shown before and have closed. */
function cardsAfter(before: Asked[], open: Map<string, Asked>): Asked[] {
  const wasShown = new Set(before.map(keyOf));
  const cards = [...open.values()].filter((asked, i) => i < mostOpen || wasShown.has(keyOf(asked)));
  const closed = before.filter((asked) => !open.has(keyOf(asked)));
  closed.forEach((asked, i) => {
    if (i >= closed.length - mostClosed || drafts.get(keyOf(asked))) cards.splice(before.indexOf(asked), 0, asked);
  });
  return cards;
}

function Questions({ asked }: { asked: Asked[] }): VNode {
  // Those that were answered here may still be in the last reply of the server.
  const done = useRef(new Set<string>()).current;
  const shown = useRef<Asked[]>([]);
  const receipt = useRef<HTMLParagraphElement | null>(null);
  const [last, setLast] = useState<{ place: number; text?: string }>();
  const [focused, setFocused] = useState<{ key: string }>();

  const open = new Map(asked.filter((one) => !done.has(keyOf(one))).map((one) => [keyOf(one), one]));
  const cards = cardsAfter(
    shown.current.filter((one) => !done.has(keyOf(one))),
    open,
  );
  shown.current = cards;
  const openCards = cards.filter((one) => open.has(keyOf(one)));

  function finish(one: Asked, answer?: string): void {
    const place = shown.current.findIndex((other) => keyOf(other) === keyOf(one));
    if (answer === undefined) shown.current.splice(place, 1);
    else done.add(keyOf(one));
    drafts.delete(keyOf(one));
    setLast({
      place,
      text: answer === undefined ? last?.text : `You answered “${answer}” to: ${one.question.message}`,
    });
  }

  // The focus goes from a card that has gone to the next. With none, it waits on the receipt for the next to come.
  useLayoutEffect(() => {
    const isTypingElsewhere = document.activeElement?.matches("input, textarea");
    if (!last || isTypingElsewhere) return;
    const next = openCards.find((one) => cards.indexOf(one) >= last.place) ?? openCards[0];
    setFocused(next && { key: keyOf(next) });
    if (!next) receipt.current?.focus({ preventScroll: true });
  }, [last]);
  useLayoutEffect(() => {
    if (openCards[0] && document.activeElement === receipt.current) setFocused({ key: keyOf(openCards[0]) });
  }, [openCards.length]);

  return (
    <>
      {cards.map((one) => (
        <QuestionCard
          key={keyOf(one)}
          asked={one}
          isOpen={open.has(keyOf(one))}
          focusRequest={focused?.key === keyOf(one) ? focused : undefined}
          onDone={(answer) => finish(one, answer)}
        />
      ))}
      {open.size > openCards.length && (
        <Notice key="more" look="waiting">
          {count(open.size - openCards.length, "more question")} after these.
        </Notice>
      )}
      {last?.text && (
        <p key="receipt" class="receipt muted cut" role="status" tabIndex={-1} ref={receipt}>
          {last.text}
        </p>
      )}
    </>
  );
}

export function Waits({ runs }: { runs: Waiting[] }): VNode {
  const asked = runs.flatMap(({ waits = [], ...run }) =>
    waits.filter(isQuestion).map((question) => ({ ...run, question })),
  );
  return (
    <div class="stack waits">
      <Questions asked={asked} />
      {runs.map(({ waits = [], origin }) =>
        waits.map(
          (wait) =>
            !isQuestion(wait) && (
              <Notice look="waiting">
                <p>
                  <strong>Waiting ({wait.reason}).</strong> {wait.message}
                  {wait.until && ` It goes on by itself at ${date(wait.until)}.`}
                </p>
                {origin && <span class="aside">{origin}</span>}
              </Notice>
            ),
        ),
      )}
    </div>
  );
}

function Origin({ run }: { run: Summary }): VNode {
  return (
    <>
      <a href={link(`runs/${run.runId}`)}>{run.name}</a> {shortID(run.runId)}
      {run.goalId && (
        <>
          {" "}
          · <a href={link(`goals/${run.goalId}`)}>its goal</a>
        </>
      )}{" "}
      · {run.workspace}
    </>
  );
}

/** The screen of all that waits, in every workspace. */
export function WaitingPage(): VNode {
  const loaded = useLoaded(() => get("waiting"), { every: () => 1 });
  const runs = loaded.value ?? [];
  useTitle("Waiting");
  return (
    <>
      <header class="heading">
        <h1>Waiting</h1>
        <span class="muted">In all workspaces, the oldest run first</span>
      </header>
      <Waits
        runs={runs.map((run) => ({
          run: run.runId,
          waits: run.waiting,
          isLive: run.status === "running",
          origin: <Origin run={run} />,
        }))}
      />
      {whenLoaded(
        loaded,
        () =>
          !runs.length && (
            <Card>
              <Empty>Nothing waits for you.</Empty>
            </Card>
          ),
      )}
    </>
  );
}
