// The forms that answer, approve, stop and resume.

import { Fragment, h, type Child, type Tree } from "./dom.ts";
import { count, date, time } from "./format.ts";
import { Code, Notice } from "./parts.tsx";
import { post, stored } from "./source.ts";
import { act, actionOf, link } from "./state.ts";
import type { Limits, Wait } from "./types.ts";

/** The questions and delays of a run. */
export function Waits({ run, waits = [], live }: { run: string; waits?: Wait[]; live: boolean }): Tree {
  const shown = 10;
  return <div class="stack" aria-live="polite">
    {waits.slice(0, shown).map((wait) => wait.id ? <Question key={wait.id} run={run} wait={wait} live={live} /> :
      <Notice key={wait.message} look="waiting"><strong>Waiting ({wait.reason}).</strong> {wait.message}{wait.until && ` It goes on by itself at ${date(wait.until)}.`}</Notice>)}
    {waits.length > shown && <Notice look="waiting">{count(waits.length - shown, "more question")} after these.</Notice>}
  </div>;
}

/** The buttons for a question that has only a few answers: what each says, and what it sends. */
function choicesOf(wait: Wait): [string, string][] | undefined {
  if (wait.from === "hole") return undefined;
  const words = wait.choices ?? (wait.type === "boolean" ? ["yes", "no"] : undefined), values = wait.schema?.enum;
  if (words) return words.map((word) => [word, word]);
  return values && values.length <= 12 ? values.map((value) => [typeof value === "string" && value || JSON.stringify(value), JSON.stringify(value)]) : undefined;
}

function Question({ run, wait, live }: { run: string; wait: Wait; live: boolean }): Tree {
  const key = `answer ${run} ${wait.id}`, { busy, error } = actionOf(key), hole = wait.from === "hole";
  const send = (text: string): Promise<void> => act(key, () => post(`runs/${run}/answer`, { question: wait.id, text }));
  const submit = (event: Event): void => {
    event.preventDefault();
    void send(String(new FormData(event.target as HTMLFormElement).get("text")));
  };
  const enter = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || event.isComposing || event.shiftKey || hole && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    (event.target as HTMLTextAreaElement).form?.requestSubmit();
  };
  const choices = choicesOf(wait);
  const asker = wait.from === "agent" ? <a href={link(`runs/${run}/node`, { id: wait.node })}>{wait.name}</a> : "The script";
  return <form class="notice waiting question" onsubmit={submit}>
    <h2>{hole ? `The hole “${wait.name}” needs its statements` : <>{asker} {wait.choices ? "needs your approval" : "asks"}</>}</h2>
    <p class="text">{wait.message}</p>
    {wait.context && <Code>{wait.context}</Code>}
    {wait.type && !choices && <p class="muted text">{hole ? "They return" : "The answer is of the type"} <code>{wait.type}</code></p>}
    {!stored && <div class="row">
      {choices ? choices.map(([choice, text]) => <button type="button" aria-disabled={String(busy)} onclick={() => send(text)}>{choice}</button>) : <>
        <textarea name="text" class={hole ? "mono" : ""} rows={hole ? 6 : 1} required aria-label="Your answer" placeholder="Your answer" onkeydown={enter} />
        <button class="primary" aria-disabled={String(busy)}>{hole ? "Fill" : "Answer"}</button>
      </>}
    </div>}
    {wait.deadline && <p class="muted">With no answer by {time(wait.deadline)}, the run stops.</p>}
    {!live && <p class="muted">The run takes the answer when it is resumed.</p>}
    {error && <pre class="problem" role="alert">{error}</pre>}
  </form>;
}

/** A button that posts to path. Its error is the Problem's of that path. */
export function Action(props: { path: string; children?: Child }): Tree {
  return <button aria-disabled={String(actionOf(props.path).busy)} onclick={() => act(props.path, () => post(props.path))}>{props.children}</button>;
}

export function Problem({ path }: { path: string }): Tree {
  const { error } = actionOf(path);
  return <>{error && <Notice look="failed">{error}</Notice>}</>;
}

/** Goes on with a run or a goal, under the same limits unless they are changed. */
export function Resume(props: { kind: "runs" | "goals"; id: string; limits?: Limits; limited: boolean; retry?: boolean; children?: Child }): Tree {
  const path = `${props.kind}/${props.id}/resume`, limits = props.limits ?? {}, { busy, error } = actionOf(path);
  const submit = (event: Event): void => {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement), given = (name: string): number => Number(form.get(name));
    void act(path, async () => {
      const { id } = await post<{ id: string }>(path, {
        maxCostUsd: given("cost"), maxTokens: given("tokens"), maxAsks: given("asks"), timeoutSeconds: 60 * given("minutes"),
        maxRounds: given("rounds"), note: form.get("note") ?? "", retryFailed: props.retry,
      });
      if (id !== props.id) location.hash = link(`${props.kind}/${id}`);
    });
  };
  const field = (name: string, label: string, now: number | undefined, step: string): Tree =>
    <label>{label}<input name={name} type="number" min={step === "1" ? 1 : 0} step={step} placeholder={now || "none"} /></label>;
  return <form class="resume" onsubmit={submit}>
    <button class="primary" aria-disabled={String(busy)}>{props.children}</button>
    <details open={props.limited}>
      <summary>{props.limited ? "Raise a limit first" : "Limits"}</summary>
      <div class="row">
        {field("cost", "Dollars", limits.maxCostUsd, "any")}{field("tokens", "Tokens", limits.maxTokens, "1")}{field("asks", "Asks", limits.maxAsks, "1")}
        {field("minutes", "Minutes", limits.timeoutSeconds && Number((limits.timeoutSeconds / 60).toFixed(2)), "any")}
        {props.kind === "goals" && field("rounds", "Rounds", limits.maxRounds, "1")}
      </div>
    </details>
    {props.kind === "goals" && <input name="note" aria-label="A note for the next round" placeholder="A note for the next round" />}
    {error && <pre class="problem" role="alert">{error}</pre>}
  </form>;
}
