// The card of one question, hole or approval.

import { Fragment, h, type ComponentChildren, type VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { link } from "./address.ts";
import { time } from "./format.ts";
import { disturbAll, Refusal, useGuard } from "./guard.tsx";
import { useAction, useLoaded } from "./hooks.ts";
import { ErrorText, isSendKey, Patch } from "./parts.tsx";
import { get, post, stored, Unreachable } from "./source.ts";
import { exact } from "./text.ts";
import type { Detail, Question } from "./types.ts";

/** A question, with the run that asks it. */
export interface Asked {
  run: string;
  question: Question;
  /** Says that the run is running. One that is not takes the answer when it is resumed. */
  isLive: boolean;
  /** Names the run, on a screen that has several. */
  origin?: ComponentChildren;
}

export const keyOf = ({ run, question }: Asked): string => `${run} ${question.id}`;

/** What has been typed and not sent, by question. It outlasts a visit to another screen. */
export const drafts = new Map<string, string>();

/** The buttons for a question that has only a few answers: what each says, and what it sends. */
function choicesOf(question: Question): { label: string; text: string }[] | undefined {
  const mostButtons = 12;
  if (question.from === "hole") return undefined;
  const words = question.choices ?? (question.type === "boolean" ? ["yes", "no"] : undefined);
  if (words)
    return words.filter((word) => word !== "yes" || !question.cut).map((word) => ({ label: word, text: word }));
  const values = (question.schema as { enum?: unknown[] } | undefined)?.enum;
  if (!values || values.length > mostButtons) return undefined;
  return values.map((value) => ({
    label: (typeof value === "string" && value) || JSON.stringify(value),
    text: JSON.stringify(value),
  }));
}

function Heading({ asked: { run, question, origin }, isClosed }: { asked: Asked; isClosed: boolean }): VNode {
  const [needs, asks] = isClosed ? ["needed", "asked"] : ["needs", "asks"];
  const asker =
    question.from === "agent" ? (
      <a href={link(`runs/${run}/node`, { id: question.node })}>{question.name}</a>
    ) : (
      "The script"
    );
  return (
    <header>
      <h2>
        {question.from === "hole" ? (
          `The hole “${question.name}” ${needs} its statements`
        ) : (
          <>
            {asker} {question.choices ? `${needs} your approval` : asks}
          </>
        )}
      </h2>
      {origin && <span class="aside">{origin}</span>}
    </header>
  );
}

/** A part of what is approved. It is never cut or folded, and does not scroll, so the buttons come after all of it. */
function WholeDetail({ detail: { name, text, patch } }: { detail: Detail }): VNode {
  return useMemo(
    () => (
      <div>
        <h3>{exact(name)}</h3>
        {patch ? <Patch text={exact(text)} /> : <pre>{exact(text)}</pre>}
      </div>
    ),
    [name, text, patch],
  );
}

function Content({ question }: { question: Question }): VNode {
  const hasButtons = choicesOf(question) !== undefined;
  return (
    <>
      {question.details?.map((detail) => (
        <WholeDetail detail={detail} />
      ))}
      {question.context &&
        (question.choices ? <p class="text muted">{exact(question.context)}</p> : <pre>{question.context}</pre>)}
      {question.cut && (
        <p class="problem">
          An older glmflow stored only the start of this request, so it cannot be approved. A resume asks it again,
          whole.
        </p>
      )}
      {question.type && !hasButtons && (
        <p class="muted text">
          {question.from === "hole" ? "They return" : "The answer is of the type"} <code>{question.type}</code>
        </p>
      )}
    </>
  );
}

/** Says what became of a question that was not answered here. */
function Decision({ asked: { run, question }, unused }: { asked: Asked; unused?: string }): VNode {
  const { value, error } = useLoaded(() => get("runs/{run}/decision", { run, question: question.id }));
  return (
    <p class="text" role="alert">
      <strong>{value?.text ?? error ?? "It is no longer open."}</strong>{" "}
      {unused && `Your answer “${unused}” was not used.`}
    </p>
  );
}

interface Props {
  asked: Asked;
  /** A card stays for a question that is no longer open, until it is dismissed. */
  isOpen: boolean;
  /** Is a new object each time that the keyboard is to go on here. */
  focusRequest?: object;
  /** Gets the answer that was given here, or nothing when the card is dismissed. */
  onDone(answer?: string): void;
}

export function QuestionCard({ asked, isOpen, focusRequest, onDone }: Props): VNode {
  const { run, question, isLive } = asked;
  const [draft, setDraft] = useState(drafts.get(keyOf(asked)) ?? "");
  const [pressed, setPressed] = useState<string>();
  // An answer whose reply was lost may be the one that counts.
  const [mayHaveCounted, setMayHaveCounted] = useState(false);
  const action = useAction();
  const guard = useGuard();
  const card = useRef<HTMLElement | null>(null);
  const wasHandedFocus = useRef(false);
  const choices = choicesOf(question);
  const isHole = question.from === "hole";
  const isClosed = !isOpen && !action.isBusy;

  // The focus never lands on a button, where one more Enter would answer.
  useLayoutEffect(() => {
    if (!focusRequest) return;
    wasHandedFocus.current = true;
    disturbAll();
    (card.current?.querySelector("textarea") ?? card.current)?.focus({ preventScroll: true });
    card.current?.querySelector("header")?.scrollIntoView({ block: "nearest" });
  }, [focusRequest]);

  function send(text: string, label = text): void {
    if (!isOpen || !text.trim()) return;
    action.run(async () => {
      if (choices) setPressed(label);
      await post("runs/{run}/answer", { run }, { question: question.id, text }).catch((error: unknown) => {
        if (error instanceof Unreachable) setMayHaveCounted(true);
        throw error;
      });
      onDone(label);
    });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!isSendKey(event, isHole)) return;
    event.preventDefault();
    // Keys stay with a box that the reader chose, wherever it moves. One that was handed the focus may get keys
    // that were meant for the card before it.
    if (!wasHandedFocus.current || guard.admits(event)) send(draft);
  }

  function onInput(text: string): void {
    drafts.set(keyOf(asked), text);
    setDraft(text);
  }

  const button = (label: string, text: string): VNode => (
    <button
      type="button"
      class={choices ? undefined : "primary"}
      aria-disabled={action.isBusy || !guard.isSteady}
      onClick={(event) => guard.admits(event) && send(text, choices ? label : text)}
    >
      {label}
    </button>
  );

  return (
    <section
      class={`notice question ${isClosed ? "closed unfinished" : "waiting"}`}
      ref={card}
      tabIndex={-1}
      aria-label={question.message}
    >
      <Heading asked={asked} isClosed={isClosed} />
      <p class="text">{question.choices ? exact(question.message) : question.message}</p>
      {isClosed ? (
        <Decision asked={asked} unused={mayHaveCounted ? undefined : pressed} />
      ) : (
        <Content question={question} />
      )}
      {isClosed && draft && <p class="muted">What you typed {!mayHaveCounted && "was not used, and "}is kept here:</p>}
      {!stored && (
        <div class="row" ref={guard.ref}>
          {!choices && (!isClosed || draft) && (
            <textarea
              class={isHole ? "mono" : undefined}
              rows={isHole ? 6 : 1}
              aria-label="Your answer"
              placeholder="Your answer"
              value={draft}
              onInput={(event) => onInput(event.currentTarget.value)}
              onKeyDown={onKeyDown}
            />
          )}
          {!isClosed &&
            (choices
              ? choices.map(({ label, text }) => button(label, text))
              : button(isHole ? "Fill" : "Answer", draft))}
          {isClosed && (
            <button type="button" aria-disabled={!guard.isSteady} onClick={(event) => guard.admits(event) && onDone()}>
              Dismiss
            </button>
          )}
          {!isClosed && <Refusal guard={guard} />}
        </div>
      )}
      {!isClosed && question.deadline && (
        <p class="muted">With no answer by {time(question.deadline)}, the run stops.</p>
      )}
      {!isClosed && !isLive && <p class="muted">The run takes the answer when it is resumed.</p>}
      {!isClosed && <ErrorText action={action} />}
    </section>
  );
}
