import type { SnapshotId, SnapshotReader } from "../core/journal/snapshot.ts";
import type { Capture } from "./capture.ts";
import type { Place } from "./place.ts";
import type { PutBack } from "./put-back.ts";
import type { Repository } from "./repository.ts";

/** The project's files. Paths are relative to `place.root`, with forward slashes. Every method throws when git or the disk fails. */
export interface Workspace extends SnapshotReader {
  place: Place;
  /** Saves tracked and untracked files that are not ignored, and never the loop's records. */
  capture(): Promise<Capture>;
  /** Makes `paths` as they are in `target`, and touches nothing else. `present` is a fresh capture that the caller has kept. */
  putBack(target: SnapshotId, paths: readonly string[], present: SnapshotId): Promise<PutBack>;
  /** Differs after an edit inside a submodule or nested repository, which no snapshot shows. */
  nestedStamp?(): Promise<string>;
  /** Undefined outside git. */
  repository?: Repository;
}
