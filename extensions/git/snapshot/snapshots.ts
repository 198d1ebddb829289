import type { SnapshotId, SnapshotReader } from "../../core/journal/snapshot.ts";
import type { Place } from "../place.ts";
import type { Repo } from "../repo.ts";
import type { Capture } from "./capture.ts";
import type { PrivateModes } from "./private-modes.ts";
import type { Written } from "./put-back.ts";

/** The project's files. Paths are relative to `place.root`, with forward slashes. Every method throws when git or the disk fails. */
export interface Workspace extends Snapshots {
  privateModes: PrivateModes;
  /** From the next capture on. */
  choose(choice: Choice): Promise<void>;
}

/** What is saved besides the usual files. */
export interface Choice {
  /** Outside git: the files whose content is kept, so that they can be read and put back. */
  keepCopies?: (path: string, isSmall: boolean) => boolean;
  /** Files, folders or globs to save though they are ignored. */
  alsoSave?: readonly string[];
}

/** The part of a workspace that differs in and outside git. */
export interface Snapshots extends SnapshotReader {
  place: Place;
  /** Saves tracked and untracked files that are not ignored, and never the loop's records. */
  capture(): Promise<Capture>;
  /** A snapshot like `present`, but with each of these paths as it is in its own. No file changes. */
  compose(present: SnapshotId, targets: ReadonlyMap<string, SnapshotId>): Promise<SnapshotId>;
  /** Makes `paths` as they are in `target`, and touches nothing else. `present` is a fresh capture that the caller has kept. */
  putBack(target: SnapshotId, paths: readonly string[], present: SnapshotId): Promise<Written>;
  /** For each submodule and nested repository, what differs after an edit inside it, which no snapshot shows. */
  nestedStamps(): Promise<Map<string, string>>;
  /** Undefined outside git. */
  repo?: Repo;
}
