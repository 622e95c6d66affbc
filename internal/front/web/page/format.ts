// Numbers, times and amounts as text.

import type { Usage } from "./types.ts";

const grouped = new Intl.NumberFormat("en");
const precise = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 10,
  maximumFractionDigits: 2,
  roundingPriority: "morePrecision",
});
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const dayAndTime = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
const datesOfThisYear = new Intl.DateTimeFormat(undefined, dayAndTime);
const dates = new Intl.DateTimeFormat(undefined, { ...dayAndTime, year: "numeric" });
const times = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

export const number = (n: number): string => (Number.isInteger(n) ? grouped : precise).format(n);
export const short = (n: number): string => compact.format(n);
export const count = (n: number, noun: string): string => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const time = (at: string | number): string => times.format(new Date(at));
export const shortID = (id: string): string => id.replace(/^[a-z]+-/, "").slice(0, 8);
export const verb = (op: string): string => op.replace("artifact-", "").replace("git-", "git ");

export function date(at: string | number): string {
  const when = new Date(at);
  return (when.getFullYear() === new Date().getFullYear() ? datesOfThisYear : dates).format(when);
}

/** The day of a time, as in 2026-01-31. */
export function day(at: string): string {
  const when = new Date(at);
  return new Date(when.getTime() - when.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (ms < 1000) return `${Math.round(Math.max(ms, 0))} ms`;
  if (seconds < 60) return `${(ms / 1000).toFixed(seconds < 10 ? 1 : 0)} s`;
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** A share from 0 to 1, as a length in CSS. */
export const percent = (share: number): string => `${(100 * Math.min(Math.max(share, 0), 1)).toFixed(3)}%`;
/** A share for people. It rounds down, so that it is 100% only for all. */
export const wholePercent = (share: number): string => `${Math.floor(100 * share + 1e-9)}%`;

export const tokensOf = (usage?: Usage): number => (usage ? usage.inputTokens + usage.outputTokens : 0);
export const dollars = (amount: number): string => "$" + amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2);

/** The cost, as far as prices are known. */
export const knownCost = (usage: Usage): number => usage.costUsd ?? usage.pricedUsd ?? 0;

export function cost(usage?: Usage): string {
  if (!usage || (!tokensOf(usage) && !knownCost(usage))) return "–";
  if (usage.costUsd === undefined) return usage.pricedUsd ? `at least ${dollars(usage.pricedUsd)}` : "no price";
  return (usage.estimated ? "about " : "") + dollars(usage.costUsd);
}
