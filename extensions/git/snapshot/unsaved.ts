import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { readBytes } from "../../system/files.ts";
import { makeFolder } from "../../system/folders.ts";
import { DAY_MS } from "../../text/units.ts";
import { joinList, splitList } from "../paths.ts";
import type { Place } from "../place.ts";
import { checkedId } from "../run.ts";
import { removeOlder } from "../temporary.ts";
import { isReachable } from "./also-save.ts";

const folderOf = (place: Place) => join(place.privateDir, "unsaved");
/** For each snapshot, the files that a sparse checkout was hiding. */
export const hiddenFolder = (place: Place) => join(place.privateDir, "hidden");

/**
 * What was on disk but left out when a snapshot was taken: ignored, too large or unreadable. Without this list, an ignored
 * .env that a later snapshot holds would look new, and undo would delete it. Folders end with a slash.
 */
export function unsavedIn(place: Place, snapshot: SnapshotId): Set<string> {
  return new Set(splitList(readBytes(join(folderOf(place), checkedId(snapshot)), Infinity) ?? Buffer.of()));
}

/** Whether a file that `snapshot` lists as unsaved has gone since. Of the `latest` capture, the disk knows better. */
export function hasGone({ root }: Place, path: string, snapshot: SnapshotId, latest?: SnapshotId): boolean {
  return snapshot === latest && !isReachable(root, path);
}

/** Only ever adds, since one id can stand for several moments. */
export function noteUnsaved(place: Place, snapshot: SnapshotId, paths: readonly string[]): void {
  const known = unsavedIn(place, snapshot);
  const added = paths.filter((path) => !known.has(path));
  if (added.length === 0) return;
  makeFolder(folderOf(place));
  // The leading NUL closes an entry that a full disk cut short.
  appendFileSync(join(folderOf(place), snapshot), joinList(["", ...added]));
}

export function forgetUnsaved(place: Place, stillKept: ReadonlySet<SnapshotId>): void {
  for (const folder of [folderOf(place), hiddenFolder(place)]) removeOlder(folder, DAY_MS, stillKept);
}
