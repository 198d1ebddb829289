import type { Footprint } from "./iteration.ts";
import type { Positions } from "./position.ts";
import type { EnvMoves, SnapshotId } from "./snapshot.ts";

/** The work that a file holds, in order: iterations by number, and anything else by a name, such as a save's id. */
export type Holders = (number | string)[];

/** The files, saved before some of them were put back. */
export interface Save {
  id: string;
  snapshot: SnapshotId;
  paths: string[];
  /** The files once they were put back. */
  after?: SnapshotId;
  /** Set when branch, index or stash went back too. */
  positions?: Required<Positions>;
  /** What that took away, in words. */
  taken?: string[];
  /** It made way for work that had been set aside. */
  forward?: boolean;
  /** The key of the task whose work this is. It has not landed, and comes back with the task's next iteration. */
  task?: string;
  /** What the iteration that never ended had done. */
  run?: Footprint;
  /** For an undo or a restore after a crash: the paths that the iteration which never ended had changed. */
  cutOffPaths?: string[];
  /** After an undo or a restore: whose work each file holds. */
  holders?: Record<string, Holders>;
  /** The ignored .env files that were put back too, or that changed. */
  env?: EnvMoves;
  /** The iteration that changed them. */
  iteration?: number;
  /**
   * "cut-off": nothing was put back, and these are the files from before an iteration that never ended.
   * "ignored": nothing was put back, and `env` has changed while the loop ran.
   */
  kind: "put-back" | "cut-off" | "ignored";
  /** For people to read. */
  why: string;
  byHand: boolean;
}
