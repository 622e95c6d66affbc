// Line, bar and scatter charts. Places are shares of the plot, so a chart fits any width.

import { headingOf, nameOf, textOf } from "./artifacts.tsx";
import { h, type Tree } from "./dom.ts";
import { count, percent, short } from "./format.ts";
import { Empty } from "./parts.tsx";
import type { Cell, Drawing } from "./types.ts";

interface Scale { place: (value: number) => number; ticks: number[] }

function linear(values: number[]): Scale {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (high - low <= Math.abs(high) * 1e-12) [low, high] = [Math.min(low, 0), high ? Math.max(high, 0) : 1];
  const rough = (high / 4 - low / 4), power = 10 ** Math.floor(Math.log10(rough));
  const fine = power * ([1, 2, 5].find((n) => n * power >= rough) ?? 10), step = values.every(Number.isInteger) ? Math.max(1, fine) : fine;
  const first = Math.floor(low / step), steps = Math.min(10, Math.ceil(high / step) - first) || 1;
  return { place: (value) => (value / step - first) / steps, ticks: Array.from({ length: steps + 1 }, (_, i) => Number(((first + i) * step).toPrecision(15))) };
}

function logarithmic(values: number[]): Scale {
  const powers = linear([Math.floor(Math.log10(Math.min(...values))), Math.floor(Math.log10(Math.max(...values))) + 1]);
  return { place: (value) => powers.place(Math.log10(value)), ticks: powers.ticks.map((power) => 10 ** power) };
}

/** Shortens large numbers, unless two would then look alike. */
function labelsOf(ticks: number[]): string[] {
  const labels = ticks.map((tick) => Math.abs(tick) < 10_000 ? textOf(tick) : short(tick));
  return new Set(labels).size === labels.length ? labels : ticks.map(String);
}

export function Chart({ drawing: { columns, rows, type, scale, baseline } }: { drawing: Drawing }): Tree {
  const series = columns.slice(1), log = scale === "log", bars = type === "bar";
  const valueOf = (cell: Cell | undefined): number => {
    const value = typeof cell === "string" && cell.trim() ? Number(cell) : cell;
    return typeof value === "number" && Number.isFinite(value) && (!log || value > 0) ? value : NaN;
  };
  const values = rows.flatMap((row) => row.slice(1).map(valueOf)).filter((value) => !Number.isNaN(value));
  if (!values.length) return <Empty>No report has a number{log && " above zero"} in {series.map((column) => column.field).join(" or ")}.</Empty>;
  const level = valueOf(baseline), span = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b)), ...Number.isNaN(level) ? [] : [level]];
  const y = log ? logarithmic(span) : linear(bars ? [...span, 0] : span), floor = log ? 0 : y.place(0);

  // Bars, and points whose x is not a number, stand in the order of their reports.
  const x = !bars && rows.every((row) => typeof row[0] === "number") ? linear(rows.map((row) => row[0] as number)) : undefined;
  const across = (i: number): number => x ? x.place(rows[i]![0] as number) : (i + 0.5) / rows.length, stride = Math.ceil(rows.length / 8);
  const names = x ? labelsOf(x.ticks).map((text, i) => ({ text, at: x.place(x.ticks[i]!) })) :
    rows.flatMap((row, i) => i % stride ? [] : [{ text: textOf(row[0]), at: across(i) }]);

  const draw = (s: number): Tree => {
    const points = rows.map((row, i) => ({ x: across(i), y: y.place(valueOf(row[s + 1])), title: `${textOf(row[0])}: ${nameOf(series[s]!)} ${textOf(row[s + 1])}` }))
      .filter((point) => !Number.isNaN(point.y)).sort((a, b) => a.x - b.x);
    const width = 0.7 / rows.length / series.length;
    return <g class={`series s${s % 6}`}>
      {type === "line" && <svg viewBox="0 0 1000 1000" preserveAspectRatio="none"><polyline points={points.map((p) => `${1000 * p.x},${1000 * (1 - p.y)}`).join(" ")} /></svg>}
      {points.map((p) => bars ?
        <rect x={percent(p.x + width * (s - series.length / 2))} width={percent(width)} y={percent(1 - Math.max(p.y, floor))} height={percent(Math.abs(p.y - floor))}><title>{p.title}</title></rect> :
        (type !== "line" || points.length <= 200) && <circle cx={percent(p.x)} cy={percent(1 - p.y)} r={points.length > 60 ? 2 : 3.5}><title>{p.title}</title></circle>)}
    </g>;
  };
  const rule = (value: number, kind: string): Tree => <line class={kind} x2="100%" y1={percent(1 - y.place(value))} y2={percent(1 - y.place(value))} />;
  const heights = labelsOf(y.ticks), missed = rows.flatMap((row) => row.slice(1)).filter((cell) => cell !== null).length - values.length;
  return <figure>
    <p class="legend">
      {series.map((column, s) => <span><i class={`dot s${s % 6}`} /> {headingOf(column)}</span>)}
      {!Number.isNaN(level) && <span>┄ baseline {textOf(level)}</span>}
    </p>
    <div class="plot" style={`margin-left:${Math.max(52, 10 + 7 * Math.max(...heights.map((text) => text.length)))}px`}>
      <svg role="img" aria-label={`A ${type} chart of ${series.map(nameOf).join(", ")} by ${nameOf(columns[0]!)}, with ${rows.length} points`}>
        <g>{y.ticks.map((tick) => rule(tick, "grid"))}</g>
        {!Number.isNaN(level) && rule(level, "baseline")}
        {series.map((_, s) => draw(s))}
      </svg>
      <div>{heights.map((text, i) => <span class="y" style={`bottom:${percent(y.place(y.ticks[i]!))}`}>{text}</span>)}</div>
      <div>{names.map(({ text, at }) => <span class="x cut" title={text} style={`left:${percent(at)};max-width:${percent(1 / names.length)}`}>{text}</span>)}</div>
    </div>
    <figcaption class="muted">{headingOf(columns[0]!)}</figcaption>
    {missed > 0 && <p class="muted">Not drawn: {count(missed, "value")}, since only numbers{log && " above zero"} have a place.</p>}
  </figure>;
}
