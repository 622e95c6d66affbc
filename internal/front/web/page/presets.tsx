// Tables, metrics and boards. A cell is a number, a string or null.

import { h, type VNode } from "preact";
import { number } from "./format.ts";
import { paged, Scroller, Stat } from "./parts.tsx";
import type { Column, Drawing } from "./types.ts";

export const nameOf = (column: Column): string => column.label ?? column.field;
export const headingOf = (column: Column): string => nameOf(column) + (column.unit ? ` (${column.unit})` : "");

export function textOf(cell: unknown): string {
  if (typeof cell !== "number") return String(cell ?? "");
  // A number of up to four digits may be a year or a line, and gets no comma.
  return Number.isInteger(cell) && Math.abs(cell) < 10_000 ? String(cell) : number(cell);
}

export const cellsOf = ({ columns, rows }: Drawing): { columns: Column[]; rows: unknown[][] } => ({
  columns: columns ?? [],
  rows: rows ?? [],
});

export function Table({ id, drawing }: { id: string; drawing: Drawing }): VNode {
  const { columns, rows } = cellsOf(drawing);
  const [shown, pager] = paged(rows, 50, "page-" + id);
  const classes = columns.map((_, i) => (rows.some((row) => typeof row[i] === "string") ? "text" : "right"));
  return (
    <div>
      <Scroller label="The table">
        <table class="list">
          <thead>
            <tr>
              {columns.map((column, i) => (
                <th class={classes[i]}>{headingOf(column)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr>
                {row.map((cell, i) => (
                  <td class={classes[i]}>{textOf(cell)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      {pager}
    </div>
  );
}

export function Metrics({ drawing }: { drawing: Drawing }): VNode {
  const { columns, rows } = cellsOf(drawing);
  return (
    <div class="stats">
      {columns.map((column, i) => (
        <Stat name={nameOf(column)} value={textOf(rows[0]?.[i]) || "–"} note={column.unit} />
      ))}
    </div>
  );
}

/** A row of a board has its lane, its title, and then the details. */
export function Board({ drawing }: { drawing: Drawing }): VNode {
  const { columns, rows } = cellsOf(drawing);
  const { lanes = [], laneTotals = [] } = drawing;
  const laneOf = (row: unknown[]): number =>
    lanes.includes(String(row[0])) ? lanes.indexOf(String(row[0])) : lanes.length;
  const names = laneTotals[lanes.length] ? [...lanes, "other"] : lanes;
  return (
    <Scroller label="The board">
      <div class="lanes">
        {names.map((name, lane) => {
          const cards = rows.filter((row) => laneOf(row) === lane);
          const total = laneTotals[lane] ?? 0;
          return (
            <div>
              <h3>
                {name} <span class="badge">{number(total)}</span>
              </h3>
              {cards.map(([status, title, ...details]) => (
                <article>
                  <strong>{textOf(title)}</strong>
                  {lane === lanes.length && <small>{textOf(status)}</small>}
                  {columns.slice(2).map(
                    (column, i) =>
                      details[i] !== null && (
                        <small>
                          {nameOf(column)}: {textOf(details[i])} {column.unit}
                        </small>
                      ),
                  )}
                </article>
              ))}
              {total > cards.length && <small>and {number(total - cards.length)} more</small>}
            </div>
          );
        })}
      </div>
    </Scroller>
  );
}
