import { setTimeout as sleep } from "node:timers/promises";

/** The time that waits for a provider go by. */
export interface Clock {
  now(): number;
  /** By default this machine's. */
  timeZone?: string;
  /** Rests towards `until`. It may return before that, so look at the time again. It never throws. */
  nap(until: number, signal: AbortSignal): Promise<void>;
}

/** Timers stand still while the machine is suspended, so no nap is longer. It is also how soon a `stop` is seen. */
const LONGEST_NAP_MS = 1000;

export const wallClock: Clock = {
  now: () => Date.now(),
  nap: (until, signal) =>
    sleep(Math.max(1, Math.min(until - Date.now(), LONGEST_NAP_MS)), undefined, { signal }).catch(() => {}),
};
