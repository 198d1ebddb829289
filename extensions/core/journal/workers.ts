// To the rest of the code a worker is a loop: it sees the record with its own task, strikes and reviews in place.
import { hasWorkers } from "./job.ts";
import { type LoopRecord, WORKERS_OWN, type WorkerState } from "./record.ts";

const stateOf = ({ workers }: LoopRecord, worker: number): WorkerState =>
  workers.get(worker) ?? { reviews: [], refusals: 0 };

type Having<Key extends string> = Partial<Record<NoInfer<Key>, unknown>>;

function exchange<Key extends string>(keys: readonly Key[], a: Having<Key>, b: Having<Key>): void {
  for (const key of keys) [a[key], b[key]] = [b[key], a[key]];
}

function swap(record: LoopRecord, own: WorkerState): void {
  exchange(WORKERS_OWN.record, record, own);
  exchange(WORKERS_OWN.judging, record.judging, own);
  exchange(WORKERS_OWN.provider, record.provider, own);
}

/** Lets `change` work on the record as this worker's. */
export function asWorker(record: LoopRecord, worker: number, change: () => void): void {
  const own = stateOf(record, worker);
  record.workers.set(worker, own);
  swap(record, own);
  change();
  swap(record, own);
}

/** A copy, for reading. The job stands as the worker's last iteration found it, unless that was on another task. */
export function seenBy(record: LoopRecord, worker: number): LoopRecord {
  const view = { ...record, worker, judging: { ...record.judging }, provider: { ...record.provider } };
  swap(view, { ...stateOf(record, worker) });
  const { latest, task } = view;
  const { checks, objections, tasks } = record.standing;
  const isOwn = latest && task && latest.task?.key === task.key && latest.checks.length + latest.objections.length > 0;
  return { ...view, landedChecks: checks, standing: isOwn ? { ...latest, tasks } : { checks, objections, tasks } };
}

/** What a failed merge broke is mended in the loop's own files, one iteration at a time. */
export const usesWorkers = ({ job, branch }: LoopRecord) => hasWorkers(job.settings) && !branch.failure;

/** Those with an iteration under way, in order. */
export const workersAtWork = ({ workers }: LoopRecord) =>
  [...workers].filter(([, { open }]) => open).sort(([a], [b]) => a - b);
