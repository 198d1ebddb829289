import type { SnapshotId } from "./snapshot.ts";

/** Where the user's own version of a file is kept. */
export interface Origin {
  snapshot: SnapshotId;
  path: string;
}

/** The guarded files as the user left them. */
export interface Originals {
  start: SnapshotId;
  /** Only the paths that no longer go back to `start`: moved or merged by the agent, or changed by the user. */
  origins: Record<string, Origin[]>;
}
