import { join } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import { likelyPlace, withGitFolders } from "../git/place.ts";
import { type Place, withoutGit } from "../git/workspace.ts";
import { isWithin } from "../system/given-path.ts";
import { type LockHolder, acquireLock, lockHolder } from "../system/lock.ts";

export interface Holder {
  project: string;
  /** Unset while an undo holds the lock. */
  loopId?: string;
}

const MOVING = "An undo or restore is under way. Try again when it has ended.";

const lockPath = (place: Place) => join(place.privateDir, "lock");
const moveLockPath = (place: Place) => join(place.privateDir, "moving");

/** A loop that began outside git still holds that lock after its agent has run `git init`. */
function holderFromBeforeGit(place: Place): LockHolder<Holder> | undefined {
  return place.inGit ? lockHolder(lockPath(withoutGit(join(place.root, place.prefix)))) : undefined;
}

/** The loop that is running in this work tree, in whatever process or subfolder. */
export function runningLoop(place: Place): Required<Holder> | undefined {
  const { project, loopId } = (lockHolder<Holder>(lockPath(place)) ?? holderFromBeforeGit(place))?.data ?? {};
  return project && loopId ? { project, loopId } : undefined;
}

/** The same, without starting git. */
export const runningIn = (project: string) => runningLoop(likelyPlace(project));

/** The folders without which a loop cannot go on here: the work tree, and the git folders outside it. */
export function vitalFolders(place: Place): string[] {
  if (isWithin(place.root, place.privateDir)) return [place.root];
  const { root, commonDir, gitDir } = withGitFolders(place);
  return [root, commonDir, gitDir];
}

/** Returns the function that frees it. */
export function takeLock(place: Place, holder: Holder): () => void {
  const earlier = holderFromBeforeGit(place);
  const lock = earlier ? { holder: earlier } : acquireLock(lockPath(place), holder);
  if ("release" in lock) return () => lock.release();
  const { pid, data } = lock.holder;
  if (!data?.loopId) throw new Refusal(MOVING);
  const where = data.project === holder.project ? "in this project" : `in ${data.project}`;
  throw new Refusal(`Another loop is already running ${where} (process ${pid}). ralph stop ends it.`);
}

/** Held by an undo during a pause, when the loop has the main lock. Returns the function that frees it. */
export function takeMoveLock(place: Place): () => void {
  const lock = acquireLock(moveLockPath(place), null);
  if ("release" in lock) return () => lock.release();
  throw new Refusal(MOVING);
}

export function filesAreMoving(place: Place): boolean {
  return lockHolder(moveLockPath(place)) !== undefined;
}
