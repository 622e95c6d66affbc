// The list of roles, and one role with its persona and conversation.

import { Fragment, h, type VNode } from "preact";
import { route, search } from "./address.ts";
import { NodeCard } from "./conversation.tsx";
import { cost, count, number, short, tokensOf } from "./format.ts";
import { useLoaded } from "./hooks.ts";
import { isSettled, siteOf, titleOf, wordsFor, type Group, type Run } from "./model.ts";
import { Card, Empty, Fact, paged, Pill, Search, whenLoaded } from "./parts.tsx";
import { source } from "./source.ts";

export function Roles({ run }: { run: Run }): VNode {
  const { role = "", site } = route().query;
  const chosen = run.by("role").get(role);
  if (chosen) return <RolePage key={role} run={run} id={role} group={chosen} />;
  if (!run.by("role").size)
    return (
      <Card>
        <Empty>No role has been asked anything{run.live && " yet"}.</Empty>
      </Card>
    );

  const matches = search();
  const found = [...run.by("role")].filter(
    ([id, { rows }]) => (!site || siteOf(id) === site) && matches(id, titleOf(rows[0]!), rows[0]!.model),
  );
  const [roles, pager] = paged(found, 50);
  return (
    <>
      <div class="row">
        <Search hint="Filter roles" />
      </div>
      <Card class="flush">
        <table class="list">
          <thead>
            <tr>
              <th>Role</th>
              <th>Status</th>
              <th class="wide">Model</th>
              <th class="right wide">Nodes</th>
              <th class="right wide">Tokens</th>
              <th class="right">Cost</th>
            </tr>
          </thead>
          <tbody>
            {roles.map(([id, group]) => (
              <RoleRow key={id} run={run} id={id} group={group} />
            ))}
          </tbody>
        </table>
        {!roles.length && <Empty>No role matches.</Empty>}
        {pager}
      </Card>
    </>
  );
}

interface Props {
  run: Run;
  id: string;
  group: Group;
}

function RoleRow({ run, id, group }: Props): VNode {
  const current = group.rows.find((row) => !isSettled(row)) ?? group.rows.at(-1)!;
  const models = new Set(group.rows.flatMap((row) => [row.model, row.fallback]).filter(Boolean));
  return (
    <tr>
      <td>
        <a href={run.link("roles", { role: id })}>{current.role}</a>
        <small class="clamp">{(run.live && (current.delay ?? current.tool)) || current.label}</small>
      </td>
      <td>
        <Pill look={group.look!}>{wordsFor(group.look!)}</Pill>
      </td>
      <td class="wide">{[...models].join(", ")}</td>
      <td class="right wide">{number(group.rows.length)}</td>
      <td class="right wide">{short(tokensOf(group.usage))}</td>
      <td class="right">{cost(group.usage)}</td>
    </tr>
  );
}

function RolePage({ run, id, group }: Props): VNode {
  const persona = useLoaded(() => source.role(run.id, id), { revision: run.clock.launchedAt });
  const [rows, pager] = paged(group.rows, 10);
  return (
    <>
      <Card
        title={
          <>
            <a href={run.link("roles")}>Roles</a> / {group.rows[0]!.role}
          </>
        }
        aside={`${count(group.rows.length, "node")} · ${short(tokensOf(group.usage))} tokens · ${cost(group.usage)}`}
      >
        {whenLoaded(persona, (role) => (
          <dl class="persona">
            <Fact name="Model">{[role.model, role.effort && `effort ${role.effort}`].filter(Boolean).join(", ")}</Fact>
            <Fact name="From the role">{role.agentType}</Fact>
            <Fact name="Fork of">{role.forkOf}</Fact>
            <Fact name="Access">{role.access}</Fact>
            <Fact name="Isolation">{role.isolation}</Fact>
            <Fact name="Tools">{role.tools && (role.tools.join(", ") || "none")}</Fact>
            <Fact name="Denied tools">{role.denied?.join(", ")}</Fact>
            <Fact name="Persona">{role.system}</Fact>
          </dl>
        ))}
      </Card>
      <div class="stack">
        {rows.map((row) => (
          <NodeCard key={row.node} run={run} row={row} />
        ))}
      </div>
      {pager}
    </>
  );
}
