// Many snapshots at the cost of one: an undo may take each file from another iteration.
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { decodeName } from "../../system/file-names.ts";
import { snapshotWith } from "../entries.ts";
import { covers, parentsOf } from "../paths.ts";
import type { Place } from "../place.ts";
import type { Repo } from "../repo.ts";
import { checkedId } from "../run.ts";
import type { Entry } from "./put-back.ts";
import { hiddenTargets } from "./sparse.ts";
import { noteUnsaved, unsavedIn } from "./unsaved.ts";

export type Pair = readonly [from: SnapshotId, to: SnapshotId];
/** What a path has become. Undefined means that it is gone. */
export type EntryChanges = Map<string, Entry | undefined>;

async function diffEach({ exact }: Repo, pairs: readonly Pair[]): Promise<EntryChanges[]> {
  if (pairs.length === 0) return [];
  const input = pairs.map((pair) => `${pair.map(checkedId).join(" ")}\n`).join("");
  const output = await exact.bytes(["diff-tree", "--stdin", "-r", "-z", "--no-renames", "--ignore-submodules=none"], {
    input,
  });
  const differences: EntryChanges[] = [];
  // Git repeats each pair on a line of its own, and follows it with that pair's files.
  for (const [, mode, id = "", path = ""] of decodeName(output).matchAll(
    /\w+ \w+\n|:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)\0/gy,
  )) {
    if (mode === undefined) differences.push(new Map());
    else differences.at(-1)?.set(path, Number(mode) === 0 ? undefined : { mode, id });
  }
  if (differences.length < pairs.length) throw new Error("A snapshot is no longer in the repository.");
  return differences;
}

/** For each pair of snapshots, the paths that differ. One run of git, however many there are. */
export async function pathsBetweenEach(repo: Repo, pairs: readonly Pair[]): Promise<string[][]> {
  return (await diffEach(repo, pairs)).map((entries) => [...entries.keys()]);
}

/**
 * How `present` must change for each path to be as in its target, and which of the files that go were only unsaved
 * there. Each target is compared with the one before it, so neighbours in time should follow each other.
 */
export async function differenceFor(
  place: Place,
  present: SnapshotId,
  targets: ReadonlyMap<string, SnapshotId>,
  diff: (pairs: Pair[]) => Promise<EntryChanges[]>,
): Promise<{ wanted: EntryChanges; unsaved: string[] }> {
  const pathsAt = new Map<SnapshotId, string[]>();
  for (const [path, snapshot] of targets)
    (pathsAt.get(snapshot) ?? pathsAt.set(snapshot, []).get(snapshot))?.push(path);
  const chain = [...pathsAt.keys()];
  const steps = await diff(chain.map((snapshot, at) => [chain[at - 1] ?? present, snapshot]));

  const [soFar, wanted]: [EntryChanges, EntryChanges] = [new Map(), new Map()];
  const unsaved: string[] = [];
  for (const [at, snapshot] of chain.entries()) {
    for (const [path, entry] of steps[at] ?? []) soFar.set(path, entry);
    const paths = pathsAt.get(snapshot) ?? [];
    const unsavedThen = unsavedIn(place, snapshot);
    // With its ignore rules back, a file that had come into view is out of view again.
    const mayBeHidden = paths.some((path) => /(^|\/)\.gitignore$/.test(path)) ? [...soFar.keys()] : [];
    const hidden = mayBeHidden.filter((path) => !soFar.get(path) && covers(unsavedThen, path));
    for (const path of [...paths, ...hidden].filter((path) => soFar.has(path))) {
      wanted.set(path, soFar.get(path));
      const names = soFar.get(path) ? [] : [path, ...parentsOf(path).map((parent) => `${parent}/`)];
      unsaved.push(...names.filter((name) => unsavedThen.has(name)));
    }
  }
  return { wanted, unsaved };
}

export async function compose(repo: Repo, present: SnapshotId, targets: ReadonlyMap<string, SnapshotId>) {
  const { place } = repo;
  const { wanted, unsaved } = await differenceFor(place, present, targets, (pairs) => diffEach(repo, pairs));
  for (const [path, entry] of await hiddenTargets(repo, present, targets)) wanted.set(path, entry);
  if (wanted.size === 0) return present;
  const id = await snapshotWith(repo, present, [...wanted.keys()], wanted);
  noteUnsaved(place, id, unsaved);
  return id;
}
