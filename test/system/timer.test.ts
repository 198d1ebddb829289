import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { startTimer } from "../../extensions/system/timer.ts";

let now = performance.now();
beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  vi.spyOn(performance, "now").mockImplementation(() => now);
});
afterEach(() => void vi.useRealTimers().restoreAllMocks());

function stayAwake(ms: number) {
  for (let passed = 0; passed < ms; passed += 100) {
    now += 100;
    vi.advanceTimersByTime(100);
  }
}

it("counts a night of suspension as a second at most, for every timer, and still ends them", () => {
  const ended: string[] = [];
  startTimer(5000, () => ended.push("short"));
  startTimer(8000, () => ended.push("long"));
  stayAwake(2000);
  now += 8 * 3_600_000;
  stayAwake(1900);
  expect(ended).toEqual([]);
  stayAwake(1200);
  expect(ended).toEqual(["short"]);
  stayAwake(3000);
  expect(ended).toEqual(["short", "long"]);
});

it("does not end once cancelled, nor early when longer than Node's own timers", () => {
  const onEnd = vi.fn();
  startTimer(1000, onEnd)();
  startTimer(2 ** 32, onEnd);
  stayAwake(2000);
  expect(onEnd).not.toHaveBeenCalled();
});
