// A run's own time, which stands still while the run is stopped.

import type { Interval, Row } from "./types.ts";

/** A stretch of time in which a node had one status. */
export interface Span extends Interval {
  status: string;
}

export class Clock {
  /** The times in which a process had the run. */
  readonly launches: Interval[];
  /** Their sum, in milliseconds. */
  readonly active: number;
  /** How much room a stop takes on the timeline, however long it was. */
  private readonly gap: number;
  /** The active time before each launch. */
  private readonly offsets: number[] = [];

  /** With isLive, the last launch lasts until now. */
  constructor(launches: Interval[], isLive: boolean) {
    this.launches = launches.length ? launches.map((launch) => ({ ...launch })) : [{ from: 0, to: 0 }];
    const last = this.launches.at(-1)!;
    if (isLive && launches.length) last.to = Math.max(last.to, Date.now());
    let active = 0;
    for (const launch of this.launches) {
      this.offsets.push(active);
      active += launch.to - launch.from;
    }
    this.active = Math.max(1, active);
    this.gap = this.active * Math.min(0.02, 0.2 / this.launches.length);
  }

  get launchedAt(): number {
    return this.launches.at(-1)!.from;
  }

  private launchAt(at: number): number {
    return Math.max(
      0,
      this.launches.findLastIndex((launch) => launch.from <= at),
    );
  }

  /** How long the run had been running by a time. */
  private activeAt(at: number): number {
    const i = this.launchAt(at);
    return this.offsets[i]! + Math.min(at, this.launches[i]!.to) - this.launches[i]!.from;
  }

  /** How long the run was running between two times, or since one. */
  between(from: number, to = Infinity): number {
    return this.activeAt(to) - this.activeAt(from);
  }

  private placeIn(launch: number, active: number): number {
    return (active + launch * this.gap) / (this.active + this.gap * (this.launches.length - 1));
  }

  /** The place of a time on the timeline, from 0 to 1. */
  place(at: number): number {
    return this.placeIn(this.launchAt(at), this.activeAt(at));
  }

  /** The place at which the run had been running for so long. */
  placeOfActive(active: number): number {
    return this.placeIn(
      this.offsets.findLastIndex((offset) => offset <= active),
      active,
    );
  }

  /** What a node did and when. Its work ends with the launch, while a wait goes on in the next. */
  spans(row: Row): Span[] {
    const marks = row.marks ?? [];
    return marks.flatMap(({ status, at }, i) => {
      if (status === "completed" || status === "failed") return [];
      const first = this.launchAt(at);
      const end = marks[i + 1]?.at ?? Infinity;
      return this.launches.slice(first, status === "running" ? first + 1 : this.launchAt(end) + 1).map((launch) => {
        const from = Math.max(at, launch.from);
        return { status, from, to: Math.max(from, Math.min(end, launch.to)) };
      });
    });
  }

  /** How long a node has worked and waited in all, without its time in the queue. */
  timeOf(row: Row): number {
    return this.spans(row).reduce((sum, span) => sum + (span.status === "queued" ? 0 : span.to - span.from), 0);
  }
}
