// Tokens and cost, by phase and by role.

import { Fragment, h, type VNode } from "preact";
import { cost, dollars, knownCost, number, percent, short, tokensOf, wholePercent } from "./format.ts";
import type { Group, Run } from "./model.ts";
import { Card, Empty, Notice, paged } from "./parts.tsx";
import type { Usage } from "./types.ts";

export function Spend({ run }: { run: Run }): VNode {
  const { usage } = run.summary;
  if (!tokensOf(usage))
    return (
      <Card>
        <Empty>No model has been paid{run.live && " yet"}.</Empty>
      </Card>
    );
  const unpriced = new Set(
    run.rows.filter((row) => row.usage && row.usage.costUsd === undefined).map((row) => row.fallback ?? row.model),
  );
  const saving = usage.cacheSavingUsd ?? 0;
  return (
    <>
      {usage.costUsd === undefined && (
        <Notice look="waiting">
          The cost leaves out what has no price: {[...unpriced].filter(Boolean).join(", ") || "one of the models"}.
        </Notice>
      )}
      {Math.abs(saving) >= 0.00005 && (
        <p class="muted">
          {saving > 0 ? `Caching saved ${dollars(saving)}.` : `Caching cost ${dollars(-saving)} more than it saved.`}
        </p>
      )}
      <Shares
        run={run}
        by="phase"
        nameOf={(phase) => <a href={run.link("timeline", { phase })}>{phase || "No phase"}</a>}
      />
      <Shares
        run={run}
        by="role"
        nameOf={(role, group) => (
          <>
            <a href={run.link("roles", { role })}>{group.rows[0]!.role}</a>
            <small>{group.rows.find((row) => row.model)?.model}</small>
          </>
        )}
      />
    </>
  );
}

function Amounts({ usage }: { usage: Usage }): VNode {
  return (
    <>
      <td class="right wide">{short(usage.inputTokens)}</td>
      <td class="right wide">{wholePercent((usage.cachedTokens ?? 0) / Math.max(1, usage.inputTokens))}</td>
      <td class="right wide">{short(usage.outputTokens)}</td>
      <td class="right">{cost(usage)}</td>
    </>
  );
}

function Shares({
  run,
  by,
  nameOf,
}: {
  run: Run;
  by: "phase" | "role";
  nameOf: (key: string, group: Group) => VNode;
}): VNode {
  const total = run.summary.usage;
  const measure = knownCost(total) > 0 ? knownCost : tokensOf;
  const dearestFirst = run.remember(`spend ${by}`, () =>
    [...run.by(by)]
      .filter(([, group]) => tokensOf(group.usage))
      .sort(([, a], [, b]) => knownCost(b.usage) - knownCost(a.usage) || tokensOf(b.usage) - tokensOf(a.usage)),
  );
  const [shown, pager] = paged(dearestFirst, 25, by + "s");
  const shareOf = (usage: Usage): number => measure(usage) / measure(total);
  return (
    <Card title={`By ${by}`} class="flush">
      <table class="list">
        <thead>
          <tr>
            <th>{by === "role" ? "Role" : "Phase"}</th>
            <th class="share">Share of {measure === knownCost ? "cost" : "tokens"}</th>
            <th class="right wide">Asks</th>
            <th class="right wide">In</th>
            <th class="right wide">Cached</th>
            <th class="right wide">Out</th>
            <th class="right">Cost</th>
          </tr>
        </thead>
        <tbody>
          {shown.map(([key, group]) => (
            <tr key={key}>
              <td>{nameOf(key, group)}</td>
              <td>
                {shareOf(group.usage) > 0 && (
                  <div class="labelled">
                    <div class="progress">
                      <i class="running" style={{ width: percent(shareOf(group.usage)) }} />
                    </div>
                    <small>{wholePercent(shareOf(group.usage))}</small>
                  </div>
                )}
              </td>
              <td class="right wide">{number(group.rows.filter((row) => row.usage).length)}</td>
              <Amounts usage={group.usage} />
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <td colSpan={2}>Total</td>
            <td class="right wide">{number(run.rows.filter((row) => row.usage).length)}</td>
            <Amounts usage={total} />
          </tr>
        </tfoot>
      </table>
      {pager}
    </Card>
  );
}
