import { freemem, totalmem } from "node:os";

const POLL_MS = 250;
const SHARE_TO_KEEP_FREE = 1 / 8;
/** Some systems count their caches as used, so little is free there at any time. */
const LEAST_GROWTH_BYTES = 2 * 1024 ** 3;

export class OutOfMemory extends Error {}

/** Gives `work` a signal that aborts once the machine's memory runs out, and then throws in place of its result. */
export async function whileMemoryLasts<T>(
  work: (signal: AbortSignal) => Promise<T>,
  memory = { free: freemem, total: totalmem() },
): Promise<T> {
  const floor = Math.min(memory.total * SHARE_TO_KEEP_FREE, memory.free() - LEAST_GROWTH_BYTES);
  const watch = new AbortController();
  const timer = setInterval(() => {
    if (memory.free() < floor) watch.abort(new OutOfMemory("the run took nearly all of the machine's memory"));
  }, POLL_MS);
  try {
    const result = await work(watch.signal);
    watch.signal.throwIfAborted();
    return result;
  } finally {
    clearInterval(timer);
  }
}
