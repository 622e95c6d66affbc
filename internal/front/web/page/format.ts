import type { Usage } from "./types.ts";

const grouped = new Intl.NumberFormat("en");
const precise = new Intl.NumberFormat("en", { maximumSignificantDigits: 10, maximumFractionDigits: 2, roundingPriority: "morePrecision" });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const dates = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const times = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

export const number = (n: number): string => (Number.isInteger(n) ? grouped : precise).format(n);
export const short = (n: number): string => compact.format(n);
export const count = (n: number, noun: string): string => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const date = (at: string): string => dates.format(new Date(at));
export const time = (at: string | number): string => times.format(new Date(at));
export const shortID = (id: string): string => id.replace(/^[a-z]+-/, "").slice(0, 8);

export const tokensOf = (usage?: Usage): number => usage ? usage.inputTokens + usage.outputTokens : 0;
export const dollars = (amount: number): string => "$" + amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2);
export const cost = (usage?: Usage): string => !tokensOf(usage) ? "–" : usage?.costUsd === undefined ? "no price" : (usage.estimated ? "about " : "") + dollars(usage.costUsd);

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000), minutes = Math.floor(seconds / 60);
  if (ms < 1000) return `${Math.round(Math.max(ms, 0))} ms`;
  if (seconds < 60) return `${(ms / 1000).toFixed(seconds < 10 ? 1 : 0)} s`;
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const verb = (op: string): string => op.replace("artifact-", "").replace("git-", "git ");
export const percent = (share: number): string => `${(100 * Math.min(Math.max(share, 0), 1)).toFixed(3)}%`;
