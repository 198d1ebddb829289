import { createHash } from "node:crypto";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import * as fs from "node:fs";
import { type FileChange, MAX_PARSED_BYTES, type SnapshotId } from "../../core/journal/snapshot.ts";
import { NOTHING_THERE, tolerating } from "../../system/errors.ts";
import { lstatIfThere, onDisk } from "../../system/file-names.ts";
import { readBytes } from "../../system/files.ts";
import { DAY_MS } from "../../text/units.ts";
import { SETTLING_MS, covers, stamp, workBelow } from "../paths.ts";
import type { Place } from "../place.ts";
import { checkedId } from "../run.ts";
import { putInPlace, removeOlder } from "../temporary.ts";
import type { AlsoSaved } from "./also-save.ts";
import { type Capture, MAX_UNTRACKED_BYTES } from "./capture.ts";
import { type EntryChanges, type Pair, differenceFor } from "./compose.ts";
import { nestedStamps, repositoriesIn } from "./nested.ts";
import type { PrivateModes } from "./private-modes.ts";
import { EXECUTABLE, type Entry, FILE, SYMLINK, putBack, stageFile } from "./put-back.ts";
import type { Snapshots } from "./snapshots.ts";
import { hasGone, noteUnsaved, unsavedIn } from "./unsaved.ts";

/** A larger file is known by its size and date, unless a copy of it is kept. */
const MAX_HASHED_BYTES = 256 * 1024;
const RETENTION_MS = 30 * DAY_MS;
const UNREADABLE = [...NOTHING_THERE, "EISDIR", "EINVAL", "EACCES", "EPERM", "EBUSY"];

type Listing = Map<string, Entry>;

const hash = (content: string | Buffer) => createHash("sha1").update(content).digest("hex");

/** Snapshots outside git: a list of hashes, with copies of the chosen files only. */
export function folderWorkspace(
  place: Place,
  keepCopies: (path: string, isSmall: boolean) => boolean,
  alsoSaved: AlsoSaved,
  privateModes: PrivateModes,
  newLoop: boolean,
): Snapshots {
  const { root, privateDir } = place;
  const listingFile = (id: SnapshotId) => join(privateDir, "snapshots", checkedId(id));
  const copyFile = (id: string) => join(privateDir, "copies", checkedId(id));
  const settled = new Map<string, { stamp: string; entry: Entry }>();
  let nested: string[] = [];
  let latest: SnapshotId | undefined;
  if (newLoop)
    for (const folder of ["snapshots", "copies", "unsaved", "secrets"])
      removeOlder(join(privateDir, folder), RETENTION_MS);

  function load(id: SnapshotId): Listing {
    const bytes = readBytes(listingFile(id), Infinity);
    if (!bytes) throw new Error(`The snapshot ${id} is no longer in ${privateDir}.`);
    return new Map(JSON.parse(gunzipSync(bytes).toString()) as [string, Entry][]);
  }

  /** Files are named by their content, so one that exists is right already. */
  async function save(file: string, content: () => Buffer): Promise<void> {
    if (!fs.existsSync(file))
      await putInPlace(privateDir, file, (draft) => fs.writeFileSync(draft, content(), { mode: 0o600 }));
  }

  async function entryOf(path: string, stats: fs.Stats, wantsCopy: boolean): Promise<Entry | undefined> {
    const known = settled.get(path);
    const isCurrent = known?.stamp === stamp(stats) && (!wantsCopy || fs.existsSync(copyFile(known.entry.id)));
    if (isCurrent) return known.entry;
    const isSettled = Date.now() - stats.ctimeMs > SETTLING_MS;
    const mode = stats.isSymbolicLink() ? SYMLINK : stats.mode & 0o100 ? EXECUTABLE : FILE;
    if (!wantsCopy && stats.size > MAX_HASHED_BYTES) return { mode, id: hash(`${stats.size} ${stats.mtimeMs}`) };
    const file = onDisk(root, path);
    const content = tolerating(UNREADABLE, () =>
      mode === SYMLINK ? fs.readlinkSync(file, "buffer") : fs.readFileSync(file),
    );
    if (!content) return undefined;
    const entry = { mode, id: hash(content) };
    if (wantsCopy) await save(copyFile(entry.id), () => content);
    if (wantsCopy) privateModes.note([path]);
    if (isSettled) settled.set(path, { stamp: stamp(stats), entry });
    return entry;
  }

  async function capture(): Promise<Capture> {
    const { files, skipped, repositories } = workBelow(root, "");
    nested = [...repositories, ...repositoriesIn(root, skipped)];
    const named = new Set(alsoSaved(new Set([...files, ...skipped])));
    const listing: Listing = new Map();
    const tooLarge: string[] = [];
    for (const path of [...new Set([...files, ...named])].sort()) {
      const stats = tolerating(UNREADABLE, () => lstatIfThere(onDisk(root, path)));
      if (!stats?.isFile() && !stats?.isSymbolicLink()) continue;
      const wantsCopy = named.has(path) || keepCopies(path, stats.size <= MAX_HASHED_BYTES);
      const fits = stats.size <= MAX_UNTRACKED_BYTES;
      if (wantsCopy && !fits) tooLarge.push(path);
      const entry = await entryOf(path, stats, wantsCopy && fits);
      if (entry) listing.set(path, entry);
      else skipped.push(path);
    }
    latest = await saveListing(listing, skipped);
    return { id: latest, tooLarge };
  }

  async function saveListing(listing: Listing, unsaved: string[]): Promise<SnapshotId> {
    const text = JSON.stringify([...listing]);
    const id = hash(text);
    await save(listingFile(id), () => gzipSync(text, { level: 1 }));
    noteUnsaved(place, id, unsaved);
    return id;
  }

  function difference([from, to]: Pair): EntryChanges {
    const [before, after] = [load(from), load(to)];
    const differs = (path: string) =>
      before.get(path)?.id !== after.get(path)?.id || before.get(path)?.mode !== after.get(path)?.mode;
    const paths = [...new Set([...before.keys(), ...after.keys()])].sort().filter(differs);
    return new Map(paths.map((path) => [path, after.get(path)]));
  }

  /** Whether there is a copy is asked of the disk, since another process may have chosen other files. */
  function withCopies(id: SnapshotId, paths: readonly string[]): Listing {
    const listing = load(id);
    for (const path of paths) {
      const entry = listing.get(path);
      if (entry) entry.noCopy = !fs.existsSync(copyFile(entry.id));
    }
    return listing;
  }

  return {
    place,
    capture,
    nestedStamps: () => nestedStamps(root, nested),
    async changes(from, to) {
      const [before, unseenBefore, unseenAfter] = [load(from), unsavedIn(place, from), unsavedIn(place, to)];
      return [...difference([from, to])].flatMap(([path, now]): FileChange[] => {
        const old = before.get(path);
        const wasThere = old ? !now && covers(unseenAfter, path) : covers(unseenBefore, path);
        if (wasThere && !hasGone(place, path, old ? to : from, latest)) return [];
        return [{ path, status: !old ? "added" : !now ? "deleted" : "modified", added: 0, removed: 0 }];
      });
    },
    async compose(present, targets) {
      const { wanted, unsaved } = await differenceFor(place, present, targets, async (pairs) => pairs.map(difference));
      const listing = load(present);
      for (const [path, entry] of wanted) {
        if (entry) listing.set(path, entry);
        else listing.delete(path);
      }
      return saveListing(new Map([...listing].sort(([a], [b]) => (a < b ? -1 : 1))), unsaved);
    },
    async read(snapshot, path) {
      const entry = load(snapshot).get(path);
      return entry && readBytes(copyFile(entry.id), Infinity);
    },
    async readToParse(snapshot, path) {
      const id = load(snapshot).get(path)?.id;
      const copy = id && lstatIfThere(copyFile(id));
      return copy ? { id, bytes: copy.size > MAX_PARSED_BYTES ? undefined : fs.readFileSync(copyFile(id)) } : undefined;
    },
    list: async (snapshot) => [...load(snapshot).keys()],
    async holds(snapshot, paths) {
      const listing = load(snapshot);
      return new Set(paths.filter((path) => listing.has(path)));
    },
    async putBack(targetId, paths, presentId) {
      const [target, present] = [withCopies(targetId, paths), withCopies(presentId, paths)];
      const stage = async (files: readonly string[], folder: string) => {
        for (const path of files) {
          const { mode, id } = target.get(path)!;
          stageFile(folder, path, { mode, bytes: fs.readFileSync(copyFile(id)) });
        }
      };
      const unsavedInTarget = unsavedIn(place, targetId);
      return putBack(place, paths, { target, present, unsavedInTarget, privateModes, stage });
    },
  };
}
