// The form that goes on with a run or a goal.

import { h, type ComponentChildren, type VNode } from "preact";
import { useState } from "preact/hooks";
import { link } from "./address.ts";
import { dollars, duration, knownCost, number, time, tokensOf } from "./format.ts";
import { Refusal, useGuard } from "./guard.tsx";
import { useAction } from "./hooks.ts";
import { ErrorText, type Spending } from "./parts.tsx";
import { post } from "./source.ts";
import type { Resumption } from "./types.ts";

interface Props {
  kind: "runs" | "goals";
  id: string;
  spending: Spending;
  /** A goal's rounds, and its limit on them. */
  rounds?: { used: number; limit: number };
  /** Says that a limit has stopped it. */
  isLimited: boolean;
  retryFailed?: boolean;
  children: ComponentChildren;
}

function LimitField(props: { name: string; label: string; limit?: number; used: string; isWhole?: boolean }): VNode {
  return (
    <label>
      {props.label}
      <input
        name={props.name}
        type="number"
        min={props.isWhole ? 1 : 0}
        step={props.isWhole ? 1 : "any"}
        placeholder={String(props.limit || "none")}
      />
      <span class="muted">{props.used} used</span>
    </label>
  );
}

/** The limits stay as they were, unless they are changed. */
export function Resume({ kind, id, spending, rounds, isLimited, retryFailed, children }: Props): VNode {
  const { usage, asks = 0, seconds, limits = {} } = spending;
  const action = useAction();
  // The button takes the place of the last question that is answered, and it spends money.
  const guard = useGuard();
  // This form goes once the work is seen running. It stays if that stops again before the page has looked.
  const [resumedAt, setResumedAt] = useState<number>();

  function submit(event: Event): void {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const given = (name: string): number => Number(form.get(name));
    const how: Resumption = {
      maxCostUsd: given("cost"),
      maxTokens: given("tokens"),
      maxAsks: given("asks"),
      timeoutSeconds: 60 * given("minutes"),
      maxRounds: given("rounds"),
      note: String(form.get("note") ?? ""),
      retryFailed,
    };
    action.run(async () => {
      const started = await (kind === "runs"
        ? post("runs/{run}/resume", { run: id }, how)
        : post("goals/{goal}/resume", { goal: id }, how));
      if (started.id !== id) location.hash = link(`${kind}/${started.id}`);
      else setResumedAt(Date.now());
    });
  }

  const minutes = limits.timeoutSeconds && Number((limits.timeoutSeconds / 60).toFixed(2));
  return (
    <form class="resume" onSubmit={submit}>
      <div ref={guard.ref}>
        <button
          class="primary"
          aria-disabled={action.isBusy || !guard.isSteady}
          onClick={(event) => guard.admits(event) || event.preventDefault()}
        >
          {children}
        </button>
      </div>
      <details open={isLimited}>
        <summary>{isLimited ? "Raise a limit first" : "Limits"}</summary>
        <div class="row">
          <LimitField name="cost" label="Dollars" limit={limits.maxCostUsd} used={dollars(knownCost(usage))} />
          <LimitField name="tokens" label="Tokens" limit={limits.maxTokens} used={number(tokensOf(usage))} isWhole />
          <LimitField name="asks" label="Asks" limit={limits.maxAsks} used={number(asks)} isWhole />
          <LimitField name="minutes" label="Minutes" limit={minutes} used={duration(1000 * seconds)} />
          {rounds && (
            <LimitField name="rounds" label="Rounds" limit={rounds.limit} used={number(rounds.used)} isWhole />
          )}
        </div>
      </details>
      <Refusal guard={guard} />
      {kind === "goals" && (
        <input name="note" aria-label="A note for the next round" placeholder="A note for the next round" />
      )}
      {resumedAt && !action.error && !action.isBusy && (
        <p class="muted" role="status">
          It was resumed at {time(resumedAt)}. If this stays, it has stopped again, for the cause above.
        </p>
      )}
      <ErrorText action={action} />
    </form>
  );
}
