// What the screens draw from: the address, loaded values, and actions under way.

import { queryText, Unreachable, type Query } from "./source.ts";

let draw = (): void => {};
let scheduled = false;

/** Grows twice a second. A value that is loaded at this revision stays current. */
export let tick = 0;

export function redraw(): void {
  if (scheduled) return;
  scheduled = true;
  queueMicrotask(() => {
    scheduled = false;
    for (const slot of slots.values()) slot.used = false;
    draw();
    for (const [key, slot] of slots) if (!slot.used) slots.delete(key);
  });
}

export function start(drawAll: () => void, live: boolean): void {
  draw = drawAll;
  if (live) setInterval(() => { tick += document.hidden ? 0.2 : 1; redraw(); }, 500);
  addEventListener("hashchange", redraw);
  redraw();
}

/** A revision that changes every so many seconds, and less often in a tab that is hidden. */
export const every = (seconds: number): number => Math.floor(tick / seconds / 2);

export interface Loaded<T> { value?: T; error?: string }
interface Slot extends Loaded<unknown> { revision?: unknown; busy?: boolean; used?: boolean; lostAt?: number }
const slots = new Map<string, Slot>();

/** Gives the latest value under key, and loads another when the revision has changed. It is forgotten once no screen asks for it. */
export function use<T>(key: string, revision: unknown, load: (before: T | undefined) => Promise<T>): Loaded<T> {
  const slot = slots.get(key) ?? {};
  slots.set(key, slot);
  slot.used = true;
  const due = slot.lostAt === undefined ? !("revision" in slot) || slot.revision !== revision : slot.lostAt !== every(1);
  if (due && !slot.busy) {
    Object.assign(slot, { busy: true, revision, lostAt: undefined });
    load(slot.value as T | undefined).then(
      (value) => Object.assign(slot, { value, error: undefined }),
      (error: Error) => error instanceof Unreachable ? slot.lostAt = every(1) : slot.error = error.message,
    ).finally(() => { slot.busy = false; redraw(); });
  }
  return slot as Loaded<T>;
}

const actions = new Map<string, { busy: boolean; error?: string }>();

export const actionOf = (key: string): { busy: boolean; error?: string } => actions.get(key) ?? { busy: false };

/** Does something at most once at a time, and keeps its error for the screen. */
export async function act(key: string, action: () => Promise<unknown>): Promise<void> {
  if (actionOf(key).busy) return;
  actions.set(key, { busy: true });
  redraw();
  try {
    await action();
    actions.delete(key);
  } catch (error) {
    actions.set(key, { busy: false, error: (error as Error).message });
  }
  tick += 10;
  redraw();
}

export function route(): { path: string[]; query: Record<string, string> } {
  const [path = "", query] = location.hash.slice(1).split("?");
  return { path: path.split("/").filter(Boolean), query: Object.fromEntries(new URLSearchParams(query)) };
}

export const link = (path: string, query: Query = {}): string => "#/" + path + queryText(query);

/** The address of this screen with other parameters. */
export const linkWith = (query: Query): string => link(route().path.join("/"), { ...route().query, ...query });

/** Changes a filter, which leaves no entry in the history. */
export const filter = (name: string) => (event: Event): void =>
  location.replace(linkWith({ [name]: (event.target as HTMLInputElement).value, page: undefined }));
