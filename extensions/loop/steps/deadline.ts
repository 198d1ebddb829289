import { elapsedMs } from "../../core/journal/record.ts";
import { timeLimit } from "../../core/rules/budget.ts";
import type { Lane } from "../lane.ts";

/** The time budget is a deadline: it cuts into a run, a check or a wait. */
export async function withinTime<T>(
  { settings: { maxTime }, control, record }: Lane,
  work: () => Promise<T>,
): Promise<T> {
  const timer =
    maxTime && setTimeout(() => control.interrupt(timeLimit(maxTime)), maxTime - elapsedMs(record, Date.now()));
  try {
    return await work();
  } finally {
    clearTimeout(timer);
  }
}
