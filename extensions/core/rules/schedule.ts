// Which worker starts what. It is asked again whenever an iteration ends, so nothing waits for a wave.

export interface Slot {
  worker: number;
  isBusy: boolean;
  /** The key of the task that it works on, or left unfinished. */
  task?: string;
}

interface Start {
  worker: number;
  task?: string;
}

interface Limits {
  /** How many may be at work. */
  workers: number;
  /** The iterations that the cap leaves, those under way included. */
  iterations: number;
}

/** `startable` are the tasks that may begin now, the most urgent first. Without them each start is an attempt. */
export function schedule(slots: readonly Slot[], limits: Limits, startable?: readonly string[]): Start[] {
  const busy = slots.filter(({ isBusy }) => isBusy);
  const room = Math.max(0, Math.min(limits.workers, limits.iterations) - busy.length);
  const free = slots.filter(({ isBusy, worker }) => !isBusy && worker <= limits.workers);
  if (!startable) return free.slice(0, room).map(({ worker }) => ({ worker }));

  const waiting = new Set(startable);
  for (const { task } of busy) waiting.delete(task!);
  // An unfinished task goes back to its own worker, before any new one begins.
  const again = free.filter(({ task }) => waiting.delete(task!));
  const next = waiting.values();
  const fresh = free.filter((slot) => !again.includes(slot)).map(({ worker }) => ({ worker, task: next.next().value }));
  return [...again, ...fresh]
    .flatMap(({ worker, task }) => (task === undefined ? [] : [{ worker, task }]))
    .slice(0, room);
}
