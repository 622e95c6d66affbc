// Keeps a button that is new, or has moved, from taking a click or a key that was meant for another.

import { Fragment, h, type ComponentChildren, type RefObject, type VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** How long buttons must have stood still before they work. It is longer than a double click. */
const calmMs = 700;

let allDisturbedAt = 0;

/** Starts the wait of every guarded button again, as when the page itself scrolls. */
export function disturbAll(): void {
  allDisturbedAt = performance.now();
  dispatchEvent(new Event("disturbed"));
}

interface Place {
  left: number;
  onScreen: number;
  inPage: number;
  pageHeight: number;
}

function placeOf(element: HTMLElement | null): Place {
  const { left = 0, top = 0 } = element?.getBoundingClientRect() ?? {};
  return { left, onScreen: top, inPage: top + scrollY, pageHeight: document.documentElement.scrollHeight };
}

/** When the reader scrolls, things move on the screen while the page stays the same. That does not count. */
function hasMoved(before: Place, now: Place): boolean {
  const differs = (name: keyof Place): boolean => Math.abs(before[name] - now[name]) > 1;
  return differs("left") || (differs("onScreen") && (differs("inPage") || differs("pageHeight")));
}

export interface Guard {
  /** Goes on the element that holds the buttons. */
  ref: RefObject<HTMLDivElement | null>;
  isSteady: boolean;
  /** Says that the last press was not taken. */
  hasRefused: boolean;
  /** Says whether to act on a press. Each press starts the wait again, so that none of a burst gets through. */
  admits(event: UIEvent): boolean;
}

export function useGuard(): Guard {
  const ref = useRef<HTMLDivElement | null>(null);
  const last = useRef<{ place: Place; movedAt: number } | undefined>(undefined);
  const [isSteady, setSteady] = useState(false);
  const [hasRefused, setRefused] = useState(false);

  function isSteadyAt(time: number): boolean {
    const place = placeOf(ref.current);
    const before = last.current;
    const isStill = before && !hasMoved(before.place, place) && !document.hidden;
    last.current = { place, movedAt: isStill ? before.movedAt : performance.now() };
    return time - Math.max(last.current.movedAt, allDisturbedAt) >= calmMs;
  }

  const look = (): void => setSteady(isSteadyAt(performance.now()));
  useLayoutEffect(look);
  useLayoutEffect(() => {
    const timer = setInterval(look, 100);
    document.addEventListener("visibilitychange", disturbAll);
    addEventListener("disturbed", look);
    return () => {
      clearInterval(timer);
      removeEventListener("disturbed", look);
    };
  }, []);

  function admits(event: UIEvent): boolean {
    // The event's own time counts, since a busy page may handle it much later.
    const isAdmitted = isSteadyAt(event.timeStamp) && event.detail <= 1;
    disturbAll();
    setRefused(!isAdmitted);
    return isAdmitted;
  }
  return { ref, isSteady, hasRefused, admits };
}

export const Refusal = ({ guard }: { guard: Guard }): VNode => (
  <span class="muted" role="status">
    {guard.hasRefused && "Nothing was sent, because this had just appeared or moved."}
  </span>
);

interface Choice {
  label: string;
  isBusy: boolean;
  onConfirm: () => void;
  onCancel: () => void;
}

/** The last step of something that cannot simply be taken back. */
export function Confirmation({
  label,
  isBusy,
  onConfirm,
  onCancel,
  children,
}: Choice & { children?: ComponentChildren }): VNode {
  const guard = useGuard();
  const cancel = useRef<HTMLButtonElement | null>(null);
  useLayoutEffect(() => cancel.current?.focus(), []);
  return (
    <>
      {children}
      <div class="row" ref={guard.ref}>
        <button
          type="button"
          class="primary"
          aria-disabled={isBusy || !guard.isSteady}
          onClick={(event) => guard.admits(event) && onConfirm()}
        >
          {label}
        </button>
        <button type="button" ref={cancel} onClick={onCancel}>
          Cancel
        </button>
        <Refusal guard={guard} />
      </div>
    </>
  );
}
