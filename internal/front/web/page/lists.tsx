// The lists of runs and of goals.

import { Fragment, h, type Tree } from "./dom.ts";
import { cost, date, duration, number, short, shortID, tokensOf } from "./format.ts";
import { Card, Choice, Empty, matches, paged, Search, Standing, whenLoaded } from "./parts.tsx";
import { get } from "./source.ts";
import { every, link, linkWith, route, use } from "./state.ts";
import type { Goal, Summary } from "./types.ts";

function Filters({ title, statuses }: { title: string; statuses: string[] }): Tree {
  return <header class="heading">
    <h1>{title}</h1>
    <div class="row">
      <Search hint="Filter by name, id or folder" />
      <Choice name="status" label="Status" choices={[["", "Any status"], ...statuses.map((status): [string, string] => [status, status.replace("_", " ")])]} />
      <Choice name="all" label="Workspaces" choices={[["", "This workspace"], ["1", "All workspaces"]]} />
    </div>
  </header>;
}

function Nothing({ what, command }: { what: string; command: string }): Tree {
  const { text, status, all } = route().query;
  if (text || status) return <Empty>No {what} matches. <a href={linkWith({ text: "", status: "" })}>Clear the filters</a></Empty>;
  return <Empty>There is no {what} yet. Start one with <code>{command}</code>{!all && <>, or see <a href={linkWith({ all: 1 })}>all workspaces</a></>}.</Empty>;
}

export function RunList(): Tree {
  const { text, status, all, limit = "50" } = route().query;
  const loaded = use("runs", [every(2), text, status, all, limit].join(), () => get<{ runs: Summary[]; more: boolean }>("runs", { text, status, all, limit }));
  const asking = loaded.value?.runs.some((run) => run.waiting?.[0]?.id);
  document.title = (asking ? "(?) " : "") + "Runs · glmflow";
  return <>
    <Filters title="Runs" statuses={["running", "completed", "errored", "stopped"]} />
    <Card class="flush">{whenLoaded(loaded, ({ runs, more }) => !runs.length ? <Nothing what="run" command="glmflow run FILE" /> : <>
      <table class="list">
        <thead><tr>
          <th>Run</th><th>Status</th><th class="wide">Started</th><th class="right wide">Time</th><th class="right wide">Nodes</th><th class="right wide">Tokens</th><th class="right">Cost</th>
        </tr></thead>
        <tbody>{runs.map((run) => <tr key={run.runId}>
          <td><a href={link(`runs/${run.runId}`)}>{run.name}</a><small>{shortID(run.runId)}{run.goalId && " · part of a goal"}{all && ` · ${run.workspace}`}</small></td>
          <td><Standing of={run} /></td>
          <td class="wide nowrap">{date(run.createdAt)}</td>
          <td class="right wide">{duration(1000 * (run.activeSeconds ?? 0))}</td>
          <td class="right wide">{number(run.nodes.executed + run.nodes.replayed)}{run.nodes.failed > 0 && <small class="problem">{number(run.nodes.failed)} failed</small>}</td>
          <td class="right wide">{short(tokensOf(run.usage))}</td>
          <td class="right">{cost(run.usage)}</td>
        </tr>)}</tbody>
      </table>
      {more && <nav class="pager"><a class="button" href={linkWith({ limit: 2 * runs.length })}>Show more</a></nav>}
    </>)}</Card>
  </>;
}

export function GoalList(): Tree {
  const { status, all } = route().query;
  const loaded = use("goals", [every(2), all].join(), () => get<Goal[]>("goals", { all }));
  document.title = "Goals · glmflow";
  return <>
    <Filters title="Goals" statuses={["active", "paused", "budget_limited", "blocked", "complete"]} />
    <Card class="flush">{whenLoaded(loaded, (every) => {
      const [goals, pager] = paged(every.filter((goal) => (!status || goal.status === status) && matches(goal.objective, goal.goalId, goal.workspace)), 50);
      return !goals.length ? <Nothing what="goal" command="glmflow goal start OBJECTIVE" /> : <>
        <table class="list">
          <thead><tr><th>Goal</th><th>Status</th><th class="wide">Started</th><th class="right wide">Rounds</th><th class="right wide">Tokens</th><th class="right">Cost</th></tr></thead>
          <tbody>{goals.map((goal) => <tr key={goal.goalId}>
            <td><a class="clamp" href={link(`goals/${goal.goalId}`)}>{goal.objective}</a><small>{shortID(goal.goalId)}{all && ` · ${goal.workspace}`}</small></td>
            <td><Standing of={goal} /></td>
            <td class="wide nowrap">{date(goal.createdAt)}</td>
            <td class="right wide">{goal.rounds} of {goal.limits.maxRounds}</td>
            <td class="right wide">{short(tokensOf(goal.usage))}</td>
            <td class="right">{cost(goal.usage)}</td>
          </tr>)}</tbody>
        </table>
        {pager}
      </>;
    })}</Card>
  </>;
}
