import { join } from "node:path";
import { Refusal } from "../core/refusal.ts";
import type { Place } from "../git/workspace.ts";
import { acquireLock, lockHolder } from "../system/lock.ts";

export interface Holder {
  project: string;
  /** Unset while an undo holds the lock. */
  loopId?: string;
}

const lockPath = (place: Place) => join(place.privateDir, "lock");

/** The loop that is running in this work tree, in whatever process or subfolder. */
export function runningLoop(place: Place): Required<Holder> | undefined {
  const { project, loopId } = lockHolder<Holder>(lockPath(place))?.data ?? {};
  return project && loopId ? { project, loopId } : undefined;
}

/** Returns the function that frees it. */
export function takeLock(place: Place, holder: Holder): () => void {
  const lock = acquireLock(lockPath(place), holder);
  if ("release" in lock) return () => lock.release();
  const where = lock.holder.data?.project === holder.project ? "in this project" : `in ${lock.holder.data?.project}`;
  throw new Refusal(
    `Another loop is already running ${where} (process ${lock.holder.pid}). See ralph status; ralph stop ends it.`,
  );
}
