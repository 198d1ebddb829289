/** Names the content of every file at one moment: equal files give an equal id. In a repository it is a git tree id. */
export type SnapshotId = string;

/** A larger file is saved and put back like any other, but its lines are neither counted nor parsed. */
export const MAX_PARSED_BYTES = 5 * 1024 * 1024;

/** Paths are relative to the top of the work tree, with forward slashes. */
export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted";
  /** Lines; 0 for a binary file, past `MAX_PARSED_BYTES`, and outside git. */
  added: number;
  removed: number;
}

/** Names a saved copy of an ignored .env file, which no snapshot holds. Null: there was no such file. */
export type EnvVersion = string | null;
/** The version that each should have, by path. */
export type EnvTargets = ReadonlyMap<string, EnvVersion>;
/** By path. */
export type EnvMoves = Record<string, { before: EnvVersion; after: EnvVersion }>;

/** Reads saved files. Every method throws when git or the disk fails. */
export interface SnapshotReader {
  changes(from: SnapshotId, to: SnapshotId): Promise<FileChange[]>;
  /** Undefined when the snapshot has no such file, or (outside git) kept no copy of it. */
  read(snapshot: SnapshotId, path: string): Promise<Uint8Array | undefined>;
  /** As `read`, but a file past `MAX_PARSED_BYTES` is not loaded. Equal content gives an equal `id`. */
  readToParse(snapshot: SnapshotId, path: string): Promise<{ id: string; bytes?: Uint8Array } | undefined>;
  /** Every path that the snapshot holds. */
  list(snapshot: SnapshotId): Promise<string[]>;
  /** Which of `paths` the snapshot holds. */
  holds(snapshot: SnapshotId, paths: readonly string[]): Promise<Set<string>>;
}

export const pathsOf = (files: readonly { path: string }[] = []) => files.map(({ path }) => path);
