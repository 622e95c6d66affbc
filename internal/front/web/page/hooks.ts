// How components load what they show, and act.

import { createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { stored, Unreachable } from "./source.ts";

export interface Loaded<T> {
  value?: T;
  error?: string;
}

interface Loading<T> {
  /** The value is loaded again when this changes. */
  revision?: unknown;
  /** Gives the seconds after which it is loaded again anyway, or undefined for never. */
  every?: (value: T | undefined) => number | undefined;
}

/** Gives the latest value of load, which gets the one before. One load runs at a time. */
export function useLoaded<T>(
  load: (before: T | undefined) => Promise<T>,
  { revision, every }: Loading<T> = {},
): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  const latest = useRef({ load, every });
  latest.current = { load, every };
  const reload = useRef((): void => {});

  useLayoutEffect(() => {
    const removed = new AbortController();
    let value: T | undefined;
    let timer: number | undefined;
    let isBusy = false;
    let isDue = false;

    /** Loads once, and gives the seconds until the next time. */
    async function attempt(): Promise<number | undefined> {
      try {
        value = await latest.current.load(value);
        setLoaded({ value });
      } catch (error) {
        if (error instanceof Unreachable) return 1; // The frame says so, and the last value stays.
        setLoaded({ value, error: (error as Error).message });
      }
      return latest.current.every?.(value);
    }

    async function next(): Promise<void> {
      clearTimeout(timer);
      isDue = isBusy;
      if (isBusy) return;
      isBusy = true;
      const seconds = await attempt();
      isBusy = false;
      if (removed.signal.aborted) return;
      if (isDue) return next();
      // An exported page never changes, but it reads a long run page by page too.
      if (seconds === undefined || (stored && seconds > 0)) return;
      timer = setTimeout(next, 1000 * seconds * (document.hidden ? 2.5 : 1));
    }

    reload.current = next;
    if (every && !stored) addEventListener("acted", next, { signal: removed.signal });
    return () => {
      removed.abort();
      clearTimeout(timer);
    };
  }, []);
  useLayoutEffect(() => void reload.current(), [revision]);
  return loaded;
}

export interface Action {
  isBusy: boolean;
  /** Why the last try failed. */
  error?: string;
  /** Does something, unless it is under way already. All that polls then looks again at once. */
  run(work: () => Promise<unknown>): void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false });
  const isUnderWay = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (isUnderWay.current) return;
    isUnderWay.current = true;
    setState({ isBusy: true });
    const error = await work().then(
      () => undefined,
      (error: Error) => error.message,
    );
    isUnderWay.current = false;
    setState({ isBusy: false, error });
    dispatchEvent(new Event("acted"));
  }
  return { ...state, run };
}

/** How many questions hold up running work, in all workspaces. */
export const OpenQuestions = createContext(0);

/** Names the browser's tab, with a mark while anything needs an answer. */
export function useTitle(title: string, needsAnswer = false): void {
  const isMarked = useContext(OpenQuestions) > 0 || needsAnswer;
  useLayoutEffect(() => {
    document.title = `${isMarked ? "(?) " : ""}${title} · glmflow`;
  }, [title, isMarked]);
}
