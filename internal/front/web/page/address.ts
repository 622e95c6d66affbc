// The address after the #, which names the screen and its filters, and the scroll position of each entry in the history.

import { useLayoutEffect, useState } from "preact/hooks";
import { disturbAll } from "./guard.tsx";
import { queryText, type Query } from "./source.ts";

export function route(): { path: string[]; query: Record<string, string> } {
  const [path = "", query] = location.hash.slice(1).split("?");
  return { path: path.split("/").filter(Boolean), query: Object.fromEntries(new URLSearchParams(query)) };
}

export const link = (path: string, query: Query = {}): string => "#/" + path + queryText(query);

/** The address of this screen with other parameters. */
export const linkWith = (query: Query): string => link(route().path.join("/"), { ...route().query, ...query });

/** Changes a filter, which leaves no entry in the history. */
export function setFilter(name: string, value: string): void {
  history.replaceState(history.state, "", linkWith({ [name]: value, page: undefined }));
  dispatchEvent(new Event("filter"));
}

/** Gives a test of whether some texts hold every word of the search, in any case. */
export function search(): (...texts: (string | undefined)[]) => boolean {
  const words = (route().query.text ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return (...texts) => {
    const all = words.length ? texts.join("\n").toLowerCase() : "";
    return words.every((word) => all.includes(word));
  };
}

/** The times between which the chosen days lie, in the browser's time zone. */
export function chosenDays(): { from?: Date; before?: Date } {
  const startOf = (day: string | undefined, later: number): Date | undefined => {
    const date = new Date(`${day}T00:00`);
    date.setDate(date.getDate() + later);
    return date.getUTCFullYear() >= 0 && date.getUTCFullYear() <= 9999 ? date : undefined;
  };
  return { from: startOf(route().query.from, 0), before: startOf(route().query.to, 1) };
}

/** What tells one screen from another. Filters and pages of a list do not. */
function screenName(): string {
  const { path, query } = route();
  return path.join("/") + (query.id ?? query.role ?? "");
}

/** Gives the number of the current entry in the history, and gives it one if it is new. */
function currentEntry(): number {
  if (typeof history.state !== "number") history.replaceState(Math.random(), "");
  return history.state as number;
}

/** Scrolls to a position once the screen has loaded enough to have it, unless the reader moves on first. */
function restoreScroll(top: number): void {
  const done = new AbortController();
  const resizes = new ResizeObserver(() => {
    disturbAll();
    scrollTo(0, top);
  });
  resizes.observe(document.body);
  done.signal.addEventListener("abort", () => resizes.disconnect());
  for (const name of ["wheel", "keydown", "pointerdown", "hashchange"]) {
    addEventListener(name, () => done.abort(), { signal: done.signal });
  }
  setTimeout(() => done.abort(), 3000);
}

/** Draws its component again when the address changes. Back and Forward return to where the reader was. */
export function useAddress(): void {
  const [, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    const positions = new Map<number, number>();
    let entry = currentEntry();
    let screen = screenName();
    addEventListener("filter", () => setHash(location.hash));
    addEventListener("hashchange", () => {
      positions.set(entry, scrollY);
      entry = currentEntry();
      const isNewScreen = screen !== screenName();
      const isInTabs = document.activeElement?.closest(".tabs");
      screen = screenName();
      if (positions.has(entry)) {
        restoreScroll(positions.get(entry)!);
      } else if (isNewScreen && !isInTabs) {
        disturbAll();
        scrollTo(0, 0);
        document.querySelector("main")?.focus({ preventScroll: true });
      }
      setHash(location.hash);
    });
  }, []);
}
