// A goal, with its rounds and verdicts.

import { Fragment, h, type VNode } from "preact";
import { link } from "./address.ts";
import { NotMerged } from "./changes.tsx";
import { cost, count, date, short, shortID, tokensOf } from "./format.ts";
import { useAction, useLoaded, useTitle } from "./hooks.ts";
import { isQuestion } from "./model.ts";
import { Card, Code, ErrorText, Fact, Notice, paged, Pill, Spent, Standing, Stat, whenLoaded } from "./parts.tsx";
import { Resume } from "./resume.tsx";
import { get, post } from "./source.ts";
import type { Goal, Round, StoredUsage } from "./types.ts";
import { Waits } from "./waits.tsx";

export function GoalPage({ id }: { id: string }): VNode {
  const loaded = useLoaded(() => get("goals/{goal}", { goal: id }), { every: () => 1 });
  const goal = loaded.value;
  useTitle(`Goal ${goal?.status.replace("_", " ") ?? ""}`, goal?.status === "active" && goal.waiting?.some(isQuestion));
  return (
    <>
      {whenLoaded(loaded, (goal) => (
        <GoalScreen goal={goal} />
      ))}
    </>
  );
}

function GoalScreen({ goal }: { goal: Goal }): VNode {
  const pause = useAction();
  const isActive = goal.status === "active";
  const history = goal.history ?? [];
  const spending = { usage: goal.usage, asks: goal.asks, seconds: goal.elapsedSeconds, limits: goal.limits };
  const [rounds, pager] = paged(history.filter((round) => round.round > 0 || round.evidence).reverse(), 20);
  return (
    <>
      <header class="heading">
        <div>
          <h1>
            <span class="clamp" title={goal.objective}>
              {goal.objective}
            </span>{" "}
            <Standing of={goal} />
          </h1>
          <p class="muted">
            {[shortID(goal.goalId), goal.workspace, date(goal.createdAt), goal.model].filter(Boolean).join(" · ")}
          </p>
        </div>
        {isActive && (
          <button
            aria-disabled={pause.isBusy}
            onClick={() => pause.run(() => post("goals/{goal}/pause", { goal: goal.goalId }, {}))}
          >
            Pause
          </button>
        )}
      </header>
      <ErrorText action={pause} />
      <Waits runs={[{ run: history.at(-1)?.runId ?? "", waits: goal.waiting, isLive: isActive }]} />
      {!isActive && (
        <Notice look={goal.status === "complete" ? "completed" : "unfinished"}>
          <p class="text">{goal.reason}</p>
          {goal.status !== "complete" && (
            <Resume
              kind="goals"
              id={goal.goalId}
              spending={spending}
              rounds={{ used: goal.rounds, limit: goal.limits.maxRounds }}
              isLimited={goal.status === "budget_limited"}
            >
              Resume
            </Resume>
          )}
        </Notice>
      )}
      {goal.kept && <NotMerged branches={goal.kept} />}
      <div class="stats">
        <Stat
          name="Rounds"
          value={goal.rounds}
          note={`of ${goal.limits.maxRounds}`}
          share={goal.rounds / goal.limits.maxRounds}
        />
        <Spent {...spending} />
      </div>
      <Card title="What proves it">
        <dl>
          <Fact name="Checks">
            {goal.checks?.map((check) => (
              <div>
                <code>{check}</code>
              </div>
            ))}
          </Fact>
          <Fact name="Protected">{goal.protect?.join(", ")}</Fact>
          <Fact name="Only these may change">{goal.only?.join(", ")}</Fact>
          <Fact name="On the branch">{goal.branch}</Fact>
          <Fact name="Judge">{goal.judge}</Fact>
          <Fact name="Changed, and decide what the checks run">{goal.deciders?.join("\n")}</Fact>
          <Fact name="Caveats">{goal.caveats?.join("\n")}</Fact>
          <Fact name="Next notes">{goal.notes?.join("\n")}</Fact>
        </dl>
      </Card>
      <div class="stack">
        {rounds.map((round) => (
          <RoundCard
            key={round.round}
            round={round}
            activity={round === history.at(-1) ? activityOf(goal) : undefined}
          />
        ))}
      </div>
      {pager}
    </>
  );
}

const RunLink = ({ id }: { id: string }): VNode => (
  <div>
    <a class="mono" href={link(`runs/${id}`)}>
      {shortID(id)}
    </a>
  </div>
);

function spentText({ inputTokens = 0, outputTokens = 0, costUsd = 0, unpriced, estimated }: StoredUsage): string {
  const usage = { inputTokens, outputTokens, estimated, ...(unpriced ? { pricedUsd: costUsd } : { costUsd }) };
  return `${short(tokensOf(usage))} tokens · ${cost(usage)}`;
}

/** How the latest round of an active goal stands. */
type Activity = "running" | "waiting";

function activityOf({ status, waiting }: Goal): Activity | undefined {
  if (status !== "active") return undefined;
  return waiting?.length ? "waiting" : "running";
}

function RoundStanding({ round: { verdict, work }, activity }: { round: Round; activity?: Activity }): VNode {
  if (verdict)
    return <Pill look={verdict.passed ? "completed" : "failed"}>{verdict.passed ? "passed" : "not passed"}</Pill>;
  if (activity === "waiting") return <Pill look="waiting">waiting</Pill>;
  return activity ? (
    <Pill look="running">{work ? "checking" : "working"}</Pill>
  ) : (
    <Pill look="unfinished">no verdict</Pill>
  );
}

function RoundCard({ round, activity }: { round: Round; activity?: Activity }): VNode {
  const { work, evidence, verdict, usage } = round;
  const unlisted = (work?.changeCount ?? 0) - (work?.changes?.length ?? 0);
  const decider = verdict?.by === "checks" || verdict?.by === "judge" ? verdict.by : "engine";
  const title = (
    <>
      {round.round ? `Round ${round.round}` : "Before any work"} <RoundStanding round={round} activity={activity} />
    </>
  );
  return (
    <Card title={title} aside={usage && spentText(usage)}>
      <dl>
        <Fact name="Notes">{round.notes?.join("\n")}</Fact>
        <Fact name="Run">{round.runId && <RunLink id={round.runId} />}</Fact>
        <Fact name="Changed">
          {work && (
            <span class="mono">
              {work.changes?.join("\n") ?? "nothing"}
              {unlisted > 0 && `\nand ${count(unlisted, "more file")}`}
            </span>
          )}
        </Fact>
        <Fact name="Said">{work?.said}</Fact>
        <Fact name="Failed">{work?.error}</Fact>
        <Fact name="Obstacle">{work?.obstacle}</Fact>
        <Fact name="Checks">
          {evidence?.checks?.map((check) => (
            <details>
              <summary>
                <Pill look={check.passed ? "completed" : "failed"}>exit {check.exitCode}</Pill>{" "}
                <code>{check.command}</code>
              </summary>
              <Code text={check.output || "It printed nothing."} />
            </details>
          ))}
        </Fact>
        <Fact name="Protected, and changed">{evidence?.tampered?.join("\n")}</Fact>
        <Fact name="Judged in">
          {round.judgeRunIds?.map((id) => (
            <RunLink id={id} />
          ))}
        </Fact>
        <Fact name={`Verdict of the ${decider}`}>{verdict?.reason}</Fact>
        <Fact name="Next">{verdict?.nextAction}</Fact>
        {round.rechecks?.map(({ verdict }) => (
          <Fact name="Checked again">
            {verdict && `${verdict.passed ? "Passed" : "Not passed"}: ${verdict.reason}`}
          </Fact>
        ))}
        <Fact name="Commit">{round.commit && <span class="mono">{round.commit.slice(0, 12)}</span>}</Fact>
        <Fact name="Undone">{round.undone && "Its changes were taken back."}</Fact>
      </dl>
    </Card>
  );
}
