// The lists of runs and of goals.

import { Fragment, h, type VNode } from "preact";
import { chosenDays, link, linkWith, route, search, setFilter } from "./address.ts";
import { cost, count, date, day, duration, number, short, shortID, tokensOf } from "./format.ts";
import { useLoaded, useTitle } from "./hooks.ts";
import { isQuestion, type Wait } from "./model.ts";
import { Card, Choice, Empty, paged, Search, Standing, whenLoaded } from "./parts.tsx";
import { get } from "./source.ts";
import type { Goal, Summary } from "./types.ts";

function DayField({ name, label }: { name: string; label: string }): VNode {
  // A date that is half typed has no value, so the box keeps its own state.
  return (
    <label class="muted">
      {label}{" "}
      <input
        type="date"
        defaultValue={route().query[name] ?? ""}
        onChange={(event) => setFilter(name, event.currentTarget.value)}
      />
    </label>
  );
}

function Filters({ title, statuses }: { title: string; statuses: string[] }): VNode {
  return (
    <header class="heading">
      <h1>{title}</h1>
      <div class="row">
        <Search hint="Filter by name, id, folder or day" />
        <Choice
          name="status"
          label="Status"
          choices={[
            ["", "Any status"],
            ...statuses.map((status): [string, string] => [status, status.replace("_", " ")]),
          ]}
        />
        <Choice
          name="all"
          label="Workspaces"
          choices={[
            ["", "This workspace"],
            ["1", "All workspaces"],
          ]}
        />
        <div class="row" key={history.state}>
          <DayField name="from" label="From" />
          <DayField name="to" label="To" />
        </div>
      </div>
    </header>
  );
}

function Nothing({ what, command }: { what: string; command: string }): VNode {
  const { text, status, from, to, all } = route().query;
  if (text || status || from || to) {
    return (
      <Empty>
        No {what} matches. <a href={linkWith({ text: "", status: "", from: "", to: "" })}>Clear the filters</a>
      </Empty>
    );
  }
  return (
    <Empty>
      There is no {what} yet. Start one with <code>{command}</code>
      {!all && (
        <>
          , or see <a href={linkWith({ all: 1 })}>all workspaces</a>
        </>
      )}
      .
    </Empty>
  );
}

const needsAnswer = ({ status, waiting }: { status: string; waiting?: Wait[] }): boolean =>
  (status === "running" || status === "active") && Boolean(waiting?.some(isQuestion));

function RunRow({ run }: { run: Summary }): VNode {
  return (
    <tr>
      <td>
        <a href={link(`runs/${run.runId}`)}>{run.name}</a>
        <small>
          {shortID(run.runId)}
          {run.goalId && " · part of a goal"}
          {route().query.all && ` · ${run.workspace}`}
        </small>
      </td>
      <td>
        <Standing of={run} />
        {run.nodes.failed > 0 && <small class="problem">{number(run.nodes.failed)} failed</small>}
        {run.failedChildCount && <small class="problem">{count(run.failedChildCount, "workflow")} threw</small>}
      </td>
      <td class="wide nowrap">{date(run.createdAt)}</td>
      <td class="right wide">{duration(1000 * (run.activeSeconds ?? 0))}</td>
      <td class="right wide">{number(run.nodes.executed + run.nodes.replayed)}</td>
      <td class="right wide">{short(tokensOf(run.usage))}</td>
      <td class="right">{cost(run.usage)}</td>
    </tr>
  );
}

export function RunList(): VNode {
  const { text, status, all, limit } = route().query;
  const { from, before } = chosenDays();
  const query = { text, status, all, limit, from: from?.toISOString(), before: before?.toISOString() };
  const loaded = useLoaded(() => get("runs", query), { revision: location.hash, every: () => 2 });
  useTitle("Runs", loaded.value?.runs?.some(needsAnswer));
  return (
    <>
      <Filters title="Runs" statuses={["running", "completed", "errored", "stopped"]} />
      <Card class="flush">
        {whenLoaded(loaded, ({ runs, more }) =>
          !runs?.length ? (
            <Nothing what="run" command="glmflow run FILE" />
          ) : (
            <>
              <table class="list">
                <thead>
                  <tr>
                    <th>Run</th>
                    <th>Status</th>
                    <th class="wide">Started</th>
                    <th class="right wide">Time</th>
                    <th class="right wide">Nodes</th>
                    <th class="right wide">Tokens</th>
                    <th class="right">Cost</th>
                  </tr>
                </thead>
                <tbody>
                  {runs.map((run) => (
                    <RunRow key={run.runId} run={run} />
                  ))}
                </tbody>
              </table>
              {more && (
                <nav class="pager">
                  <a class="button" href={linkWith({ limit: 2 * runs.length })}>
                    Show more
                  </a>
                </nav>
              )}
            </>
          ),
        )}
      </Card>
    </>
  );
}

function GoalRow({ goal }: { goal: Goal }): VNode {
  return (
    <tr>
      <td>
        <a class="clamp" href={link(`goals/${goal.goalId}`)}>
          {goal.objective}
        </a>
        <small>
          {shortID(goal.goalId)}
          {route().query.all && ` · ${goal.workspace}`}
        </small>
      </td>
      <td>
        <Standing of={goal} />
      </td>
      <td class="wide nowrap">{date(goal.createdAt)}</td>
      <td class="right wide">
        {goal.rounds} of {goal.limits.maxRounds}
      </td>
      <td class="right wide">{short(tokensOf(goal.usage))}</td>
      <td class="right">{cost(goal.usage)}</td>
    </tr>
  );
}

/** The goals that the filters leave, with those that need an answer first. */
function chosenGoals(goals: Goal[]): Goal[] {
  const { status } = route().query;
  const { from, before } = chosenDays();
  const matches = search();
  return goals
    .filter(
      (goal) =>
        (!status || goal.status === status) &&
        matches(goal.objective, goal.goalId, goal.workspace, day(goal.createdAt)),
    )
    .filter((goal) => (!from || new Date(goal.createdAt) >= from) && (!before || new Date(goal.createdAt) < before))
    .sort((a, b) => Number(needsAnswer(b)) - Number(needsAnswer(a)));
}

export function GoalList(): VNode {
  const { all } = route().query;
  const loaded = useLoaded(() => get("goals", { all }), { revision: all, every: () => 2 });
  const [goals, pager] = paged(chosenGoals(loaded.value ?? []), 50);
  useTitle("Goals", loaded.value?.some(needsAnswer));
  return (
    <>
      <Filters title="Goals" statuses={["active", "paused", "budget_limited", "blocked", "complete"]} />
      <Card class="flush">
        {whenLoaded(loaded, () =>
          !goals.length ? (
            <Nothing what="goal" command="glmflow goal start OBJECTIVE" />
          ) : (
            <>
              <table class="list">
                <thead>
                  <tr>
                    <th>Goal</th>
                    <th>Status</th>
                    <th class="wide">Started</th>
                    <th class="right wide">Rounds</th>
                    <th class="right wide">Tokens</th>
                    <th class="right">Cost</th>
                  </tr>
                </thead>
                <tbody>
                  {goals.map((goal) => (
                    <GoalRow key={goal.goalId} goal={goal} />
                  ))}
                </tbody>
              </table>
              {pager}
            </>
          ),
        )}
      </Card>
    </>
  );
}
