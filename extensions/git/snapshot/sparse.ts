// A sparse checkout hides tracked files: they are in the user's index, and not on disk. A snapshot holds only what is on
// disk, so what was hidden is noted beside it, and stands in wherever a file is on disk on one side only.
import { existsSync, linkSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { orUndefined } from "../../system/errors.ts";
import { decodeName, encodeName, lstatIfThere, onDisk } from "../../system/file-names.ts";
import { readBytes } from "../../system/files.ts";
import { ADD, checkOutInto, listTree, setEntries, snapshotWith, updateEntries } from "../entries.ts";
import { joinList, splitList, stamp } from "../paths.ts";
import type { Repo } from "../repo.ts";
import { checkedId } from "../run.ts";
import { putInPlace, withTemporary } from "../temporary.ts";
import type { Entry } from "./put-back.ts";
import { hiddenFolder } from "./unsaved.ts";

type Entries = Map<string, Entry>;

const LIST_INDEX = ["ls-files", "-z", "-t", "--stage"];
const SKIPPED = /(?<=^|\0)S (\d+) (\w+) 0\t([^\0]+)\0/g;

/** The file stays when the checkout is made whole again. */
const mayBeSparse = ({ place }: Repo) => existsSync(join(place.gitDir, "info", "sparse-checkout"));
const noteOf = ({ place }: Repo, snapshot: SnapshotId) => join(hiddenFolder(place), checkedId(snapshot));

function skippedIn(listing: Buffer): Entries {
  const lines = decodeName(listing).matchAll(SKIPPED);
  return new Map(Array.from(lines, ([, mode = "", id = "", path = ""]) => [path, { mode, id }]));
}

/** Notes what is hidden at each capture. The latest moment that an id stands for counts. */
export class HiddenFiles {
  private last?: { indexStamp: string; listing: Buffer; note?: string };

  constructor(private readonly repo: Repo) {}

  async note(snapshot: SnapshotId): Promise<void> {
    const { repo } = this;
    if (!mayBeSparse(repo)) return;
    const indexStamp = stamp(lstatIfThere(join(repo.place.gitDir, "index")));
    if (this.last?.indexStamp !== indexStamp) {
      const listing = encodeName((decodeName(await repo.user.bytes(LIST_INDEX)).match(SKIPPED) ?? []).join(""));
      this.last = { indexStamp, listing, note: this.last?.listing.equals(listing) ? this.last.note : undefined };
    }
    const [last, note] = [this.last, noteOf(repo, snapshot)];
    if (last.note === note && existsSync(note)) return;
    await putInPlace(repo.place.privateDir, note, (draft) => {
      // The list can be long and seldom changes, so snapshots share one file.
      if (last.note) orUndefined(() => linkSync(last.note!, draft));
      if (!existsSync(draft)) writeFileSync(draft, last.listing);
    });
    last.note = note;
  }
}

let lastRead: { key: string; hidden: Entries } | undefined;

/** Those of `paths` that were hidden when the snapshot was taken, as the user's index had them. */
export function hiddenIn(repo: Repo, snapshot: SnapshotId, paths: readonly string[]): Entries {
  const stats = paths.length > 0 ? lstatIfThere(noteOf(repo, snapshot)) : undefined;
  if (!stats) return new Map();
  const key = `${repo.place.privateDir} ${stats.ino} ${stats.size} ${stats.mtimeMs}`;
  if (lastRead?.key !== key)
    lastRead = { key, hidden: skippedIn(readBytes(noteOf(repo, snapshot), Infinity) ?? Buffer.of()) };
  const { hidden } = lastRead;
  return new Map(paths.flatMap((path) => (hidden.has(path) ? [[path, hidden.get(path)!]] : [])));
}

/**
 * Hidden files as they would be on disk, after the user's filters and line ends. One that equals its counterpart in `other`
 * needs no such work, and one that git can no longer produce is taken to equal it.
 */
export async function asOnDisk(repo: Repo, hidden: Entries, other: ReadonlyMap<string, Entry>): Promise<Entries> {
  const { place, user, exact } = repo;
  const differing = [...hidden.keys()].filter((path) => hidden.get(path)!.id !== other.get(path)?.id);
  if (differing.length === 0) return hidden;
  const written = await withTemporary(place.privateDir, async (folder) => {
    const [files, theirs, ours] = [join(folder, "files"), join(folder, "theirs"), join(folder, "ours")];
    mkdirSync(files, { recursive: true });
    const options = { index: theirs, config: ["core.sparseCheckout=false", "core.splitIndex=false"] };
    await setEntries(exact, differing, hidden, theirs);
    await user.exec(checkOutInto(files), options);
    await exact.bytes(["-C", files, ...ADD], {
      index: ours,
      input: joinList(differing),
      env: { GIT_WORK_TREE: files },
    });
    return listTree(exact, await exact.text(["write-tree"], { index: ours }));
  });
  const result = new Map(hidden);
  for (const path of differing) {
    const entry = written.get(path) ?? other.get(path);
    if (entry) result.set(path, entry);
    else result.delete(path);
  }
  return result;
}

/** The snapshot's tree, plus those of `paths` that it lacks only because they were hidden. `other` holds them all. */
export async function withHidden(repo: Repo, snapshot: SnapshotId, paths: readonly string[], other: SnapshotId) {
  const hidden = hiddenIn(repo, snapshot, paths);
  if (hidden.size === 0) return snapshot;
  const entries = await asOnDisk(repo, hidden, await listTree(repo.exact, other, [...hidden.keys()]));
  return snapshotWith(repo, snapshot, [...entries.keys()], entries);
}

/** Of paths that should each be as in a snapshot, those that were hidden then and are not now, as they would be on disk. */
export async function hiddenTargets(
  repo: Repo,
  present: SnapshotId,
  targets: ReadonlyMap<string, SnapshotId>,
): Promise<Entries> {
  const hidden: Entries = new Map();
  if (!existsSync(hiddenFolder(repo.place))) return hidden;
  const hiddenNow = hiddenIn(repo, present, [...targets.keys()]);
  for (const snapshot of new Set(targets.values())) {
    const paths = [...targets.keys()].filter((path) => targets.get(path) === snapshot && !hiddenNow.has(path));
    const then = hiddenIn(repo, snapshot, paths);
    if (then.size === 0) continue;
    const saved = await listTree(repo.exact, snapshot, [...then.keys()]);
    for (const [path, entry] of then) if (!saved.has(path)) hidden.set(path, entry);
  }
  return hidden.size > 0 ? asOnDisk(repo, hidden, await listTree(repo.exact, present, [...hidden.keys()])) : hidden;
}

/** Amends the two sides of a put-back, so that it deletes no file that was hidden then, and writes none that is hidden now. */
export async function allowForHidden(
  repo: Repo,
  paths: readonly string[],
  [targetId, target]: [SnapshotId, Entries],
  [presentId, present]: [SnapshotId, Entries],
): Promise<void> {
  const onlyIn = (one: Entries, other: Entries) => paths.filter((path) => one.has(path) && !other.has(path));
  const then = await asOnDisk(repo, hiddenIn(repo, targetId, onlyIn(present, target)), present);
  const now = await asOnDisk(repo, hiddenIn(repo, presentId, onlyIn(target, present)), target);
  for (const [path, entry] of then) target.set(path, entry);
  for (const [path, entry] of now) present.set(path, { ...entry, noCopy: true });
}

/** Before an earlier index replaces the user's: it must hide what is hidden now, or git would see deletions and miss edits. */
export async function hideAsNow(repo: Repo, index: string): Promise<void> {
  if (!mayBeSparse(repo)) return;
  const { user, place } = repo;
  const [now, listing] = await Promise.all([user.bytes(LIST_INDEX).then(skippedIn), user.bytes(LIST_INDEX, { index })]);
  const then = skippedIn(listing);
  const shown = splitList(listing).flatMap((line) => /^H \d+ \w+ 0\t(.+)/s.exec(line)?.[1] ?? []);
  const isOnDisk = (path: string) => lstatIfThere(onDisk(place.root, path)) !== undefined;
  const hiddenSince = shown.filter((path) => now.has(path) && !isOnDisk(path));
  const shownSince = [...then.keys()].filter((path) => !now.has(path) && isOnDisk(path));
  await updateEntries(user, "--skip-worktree", hiddenSince, index);
  await updateEntries(user, "--no-skip-worktree", shownSince, index);
}
