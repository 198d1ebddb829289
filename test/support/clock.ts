import { setTimeout as sleep } from "node:timers/promises";
import type { Clock } from "../../extensions/loop/clock.ts";

/** A clock for the loop's waits, on which each is over at once. While `held`, only `advance` moves it. */
export function testClock(start = "2026-12-25T22:00:00Z", timeZone = "UTC") {
  let now = Date.parse(start);
  const clock = {
    timeZone,
    held: false,
    now: () => now,
    advance: (ms: number) => void (now += ms),
    /** How far it has moved. */
    passed: () => now - Date.parse(start),
    async nap(until: number) {
      if (clock.held) await sleep(10);
      else now = Math.max(now, until);
    },
  };
  return clock satisfies Clock;
}
