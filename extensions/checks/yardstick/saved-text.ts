import type { FileChange, SnapshotId, SnapshotReader } from "../../core/journal/snapshot.ts";
import { decodeText } from "../../system/text-file.ts";

/** `changes` lead from `original`, the present files without the agent's work, to `now`. */
export interface BeforeAndAfter {
  original: SnapshotId;
  now: SnapshotId;
  changes: readonly FileChange[];
}

/** Undefined for a file that is absent, has no copy, or is too large to parse. */
export async function savedText(
  files: SnapshotReader,
  snapshot: SnapshotId,
  path: string,
): Promise<string | undefined> {
  const bytes = (await files.readToParse(snapshot, path))?.bytes;
  return bytes && decodeText(bytes).text;
}
