import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { whileMemoryLasts } from "../../extensions/system/process/memory.ts";

const GB = 1024 ** 3;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test.each([
  ["eats what was free", 14, 1, true],
  ["takes much, and leaves enough", 14, 3, false],
  ["takes little where little was free", 1, 0.2, false],
])("work that %s", async (_, before, after, isStopped) => {
  let free = before;
  const work = async (signal) => {
    free = after;
    vi.advanceTimersByTime(1000);
    return signal.aborted;
  };
  const outcome = whileMemoryLasts(work, { free: () => free * GB, total: 16 * GB });
  if (isStopped) await expect(outcome).rejects.toThrow("memory");
  else expect(await outcome).toBe(false);
  expect(vi.getTimerCount()).toBe(0);
});
