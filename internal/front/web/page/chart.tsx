// Line, bar and scatter charts. Places are shares of the plot, so a chart fits any width.

import { h, type VNode } from "preact";
import { count, percent, short } from "./format.ts";
import { Empty, Scroller } from "./parts.tsx";
import { cellsOf, headingOf, nameOf, textOf } from "./presets.tsx";
import type { Drawing } from "./types.ts";

/** A chart with up to so many bars names each of them, and writes its value on it. */
const mostLabelledBars = 120;

/** Gives values their places from 0 to 1. */
interface Scale {
  place: (value: number) => number;
  ticks: number[];
}

function linear(values: number[]): Scale {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (high - low <= Math.abs(high) * 1e-12) [low, high] = [Math.min(low, 0), high ? Math.max(high, 0) : 1];
  const rough = high / 4 - low / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const fine = power * ([1, 2, 5].find((n) => n * power >= rough) ?? 10);
  const step = values.every(Number.isInteger) ? Math.max(1, fine) : fine;
  const first = Math.floor(low / step);
  const steps = Math.min(10, Math.ceil(high / step) - first) || 1;
  return {
    place: (value) => (value / step - first) / steps,
    ticks: Array.from({ length: steps + 1 }, (_, i) => Number(((first + i) * step).toPrecision(15))),
  };
}

function logarithmic(values: number[]): Scale {
  const powers = linear([Math.floor(Math.log10(Math.min(...values))), Math.floor(Math.log10(Math.max(...values))) + 1]);
  return { place: (value) => powers.place(Math.log10(value)), ticks: powers.ticks.map((power) => 10 ** power) };
}

/** Shortens large numbers, unless two would then look alike. */
function labelsOf(ticks: number[]): string[] {
  const labels = ticks.map((tick) => (Math.abs(tick) < 10_000 ? textOf(tick) : short(tick)));
  return new Set(labels).size === labels.length ? labels : ticks.map(String);
}

/** Where a chart's rows stand from left to right, and the labels below them. */
interface Across {
  place: (row: number) => number;
  labels: { text: string; at: number }[];
}

/** Bars, and points whose x is not a number, stand in the order of their reports. */
function acrossOf(xs: unknown[], isBars: boolean, labelsAll: boolean): Across {
  if (!isBars && xs.every((x) => typeof x === "number")) {
    const scale = linear(xs);
    const labels = labelsOf(scale.ticks).map((text, i) => ({ text, at: scale.place(scale.ticks[i]!) }));
    return { place: (row) => scale.place(xs[row]!), labels };
  }
  const place = (row: number): number => (row + 0.5) / xs.length;
  const stride = labelsAll ? 1 : Math.ceil(xs.length / 8);
  return { place, labels: xs.flatMap((x, i) => (i % stride ? [] : [{ text: textOf(x), at: place(i) }])) };
}

/** x and y are places from 0 to 1. */
interface Point {
  x: number;
  y: number;
  value: number;
  title: string;
}

function Bars({
  points,
  floor,
  width,
  shift,
  isLabelled,
}: {
  points: Point[];
  floor: number;
  width: number;
  shift: number;
  isLabelled: boolean;
}): VNode {
  return (
    <g>
      {points.map(({ x, y, value, title }) => (
        <g>
          <rect
            x={percent(x + shift)}
            width={percent(width)}
            y={percent(1 - Math.max(y, floor))}
            height={percent(Math.abs(y - floor))}
          >
            <title>{title}</title>
          </rect>
          {isLabelled && (
            <text x={percent(x + shift + width / 2)} y={percent(1 - Math.max(y, floor))} dy="-4">
              {textOf(value).length > 6 ? short(value) : textOf(value)}
            </text>
          )}
        </g>
      ))}
    </g>
  );
}

function Dots({ points, isJoined }: { points: Point[]; isJoined: boolean }): VNode {
  const line = points.map(({ x, y }) => `${1000 * x},${1000 * (1 - y)}`).join(" ");
  return (
    <g>
      {isJoined && (
        <svg viewBox="0 0 1000 1000" preserveAspectRatio="none">
          <polyline points={line} />
        </svg>
      )}
      {(!isJoined || points.length <= 200) &&
        points.map(({ x, y, title }) => (
          <circle cx={percent(x)} cy={percent(1 - y)} r={points.length > 60 ? 2 : 3.5}>
            <title>{title}</title>
          </circle>
        ))}
    </g>
  );
}

export function Chart({ drawing }: { drawing: Drawing }): VNode {
  const { columns, rows } = cellsOf(drawing);
  const series = columns.slice(1);
  const isLog = drawing.scale === "log";
  const isBars = drawing.type === "bar";
  const isLabelled = isBars && rows.length * series.length <= mostLabelledBars;

  /** Gives NaN for a cell that has no place. */
  function valueOf(cell: unknown): number {
    const value = typeof cell === "string" && cell.trim() ? Number(cell) : cell;
    return typeof value === "number" && Number.isFinite(value) && (!isLog || value > 0) ? value : NaN;
  }
  const values = rows.flatMap((row) => row.slice(1).map(valueOf)).filter(Number.isFinite);
  if (!values.length)
    return (
      <Empty>
        No report has a number{isLog && " above zero"} in {series.map((column) => column.field).join(" or ")}.
      </Empty>
    );

  const baseline = valueOf(drawing.baseline);
  const range = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b)), baseline].filter(
    Number.isFinite,
  );
  const up = isLog ? logarithmic(range) : linear(isBars ? [...range, 0] : range);
  const across = acrossOf(
    rows.map((row) => row[0]),
    isBars,
    isLabelled,
  );
  const heights = labelsOf(up.ticks);
  const barWidth = 0.7 / rows.length / series.length;

  function pointsOf(s: number): Point[] {
    const points = rows.map((row, i) => {
      const value = valueOf(row[s + 1]);
      return {
        x: across.place(i),
        y: up.place(value),
        value,
        title: `${textOf(row[0])}: ${nameOf(series[s]!)} ${textOf(row[s + 1])}`,
      };
    });
    return points.filter((point) => Number.isFinite(point.value)).sort((a, b) => a.x - b.x);
  }
  const rule = (value: number, kind: string): VNode => (
    <line class={kind} x2="100%" y1={percent(1 - up.place(value))} y2={percent(1 - up.place(value))} />
  );

  // Each labelled bar gets room for its text, and the chart scrolls if the screen has too little.
  const longestLabel = Math.min(16, Math.max(...across.labels.map(({ text }) => text.length)));
  const plot = {
    marginLeft: `${Math.max(52, 10 + 7 * Math.max(...heights.map((text) => text.length)))}px`,
    minWidth: `${isLabelled ? rows.length * Math.max(44 * series.length, 8 * longestLabel + 8) : 0}px`,
  };
  return (
    <figure>
      <p class="legend">
        {series.map((column, s) => (
          <span>
            <i class={`dot s${s % 6}`} /> {headingOf(column)}
          </span>
        ))}
        {Number.isFinite(baseline) && <span>┄ baseline {textOf(baseline)}</span>}
      </p>
      <Scroller label="The chart">
        <div class="plot" style={plot}>
          <svg
            role="img"
            aria-label={`A ${drawing.type} chart of ${series.map(nameOf).join(", ")} by ${nameOf(columns[0]!)}, with ${rows.length} points`}
          >
            {up.ticks.map((tick) => rule(tick, "grid"))}
            {Number.isFinite(baseline) && rule(baseline, "baseline")}
            {series.map((_, s) => (
              <g class={`series s${s % 6}`}>
                {isBars ? (
                  <Bars
                    points={pointsOf(s)}
                    floor={isLog ? 0 : up.place(0)}
                    width={barWidth}
                    shift={barWidth * (s - series.length / 2)}
                    isLabelled={isLabelled}
                  />
                ) : (
                  <Dots points={pointsOf(s)} isJoined={drawing.type === "line"} />
                )}
              </g>
            ))}
          </svg>
          {heights.map((text, i) => (
            <span class="y" style={{ bottom: percent(up.place(up.ticks[i]!)) }}>
              {text}
            </span>
          ))}
          {across.labels.map(({ text, at }) => (
            <span class="x cut" title={text} style={{ left: percent(at), maxWidth: percent(1 / across.labels.length) }}>
              {text}
            </span>
          ))}
        </div>
      </Scroller>
      <figcaption class="muted">{headingOf(columns[0]!)}</figcaption>
      {Boolean(drawing.unplaced) && (
        <p class="muted">
          Not drawn: {count(drawing.unplaced!, "value")}, since only numbers{isLog && " above zero"} have a place.
        </p>
      )}
    </figure>
  );
}
