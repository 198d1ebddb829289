// A copy shares the stash with the user. A program that the guard cannot see may take their entry for its own, as
// `git stash; git stash pop` does in a clean tree. The entry then comes back, and its changes leave the copy.
import { createHash } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Look } from "../core/journal/record.ts";
import type { SnapshotId } from "../core/journal/snapshot.ts";
import { joinList } from "../git/paths.ts";
import { oneLine, someOf } from "../text/text.ts";
import { pathsThatDiffer } from "../git/commit/history.ts";
import { reflogOf, switchIn } from "../git/position/reflog.ts";
import { hold } from "../git/refs.ts";
import {
  type StashEntry,
  type StashedChange,
  entriesMadeSince,
  stashEntries,
  stashedChange,
  storeEntry,
  traceOf,
} from "../git/position/stash.ts";
import { orUndefined } from "../system/errors.ts";
import { readBytes, writeWhole } from "../system/files.ts";
import { readJson } from "../system/json.ts";
import { type Tree, allFrom } from "./tree.ts";
import { checkoutsBehind } from "./checkouts.ts";

/** The user may stash while the agent runs. */
const LOOK_EVERY_MS = 1000;
/** The date of a file may lag this far behind the clock. */
const CLOCK_TICK_MS = 20;
/** Enough to know an entry by. */
const FILES_COMPARED = 50;
const CONFLICT_MARKER = ">>>>>>> Stashed changes";

interface TakenOut {
  /** For the agent. */
  feedback: string[];
  /** Some of the agent's own changes had to go too, so what it claimed no longer holds. */
  withOwnWork: boolean;
}

/** The user's entries, newest first, and the copy's files before the agent could reach them. It is stored, for a crash. */
interface Watch {
  entries: StashEntry[];
  snapshot: SnapshotId;
  sinceMs: number;
}

/** `tree` is a copy, and `main` the tree that its work goes to, which may be the same. */
interface Watcher {
  tree: Tree;
  main: Tree;
  /** Workers take turns at the stash. */
  inLine<T>(work: () => Promise<T>): Promise<T>;
}

/** The runs under way, of all workers. */
const watches = new Set<Watch>();
/** An entry never changes, and a stash may hold dozens for all of a loop's iterations. */
const changes = new WeakMap<object, Map<string, StashedChange>>();

/** `start` has the files that the agent finds. In the checkout it only calls `run`: positions watch the stash there. */
export async function keepingUsersStash<T>(
  watcher: Watcher,
  start: Look,
  run: () => Promise<T>,
): Promise<{ turn: T; takenOut: TakenOut }> {
  const takenOut: TakenOut = { feedback: [], withOwnWork: false };
  if (checkoutsBehind(watcher.tree, watcher.main).length === 0) return { turn: await run(), takenOut };
  const file = watchFile(watcher);
  const watch = (orUndefined(() => readJson(file)) as Watch | undefined) ?? {
    entries: [],
    snapshot: start.snapshot,
    sinceMs: Date.now(),
  };
  const look = () => watcher.inLine(() => noteEntries(watcher, watch, file));
  await look();
  watches.add(watch);
  // The look after the run meets the same failure, and throws it.
  const timer = setInterval(() => void look().catch(() => {}), LOOK_EVERY_MS);
  try {
    const turn = await run().finally(() => clearInterval(timer));
    await watcher.inLine(async () => {
      const present = new Set((await noteEntries(watcher, watch, file)).map(({ commit }) => commit));
      let files: SnapshotId | undefined;
      const unseen = await unseenEntries(watcher, watch);
      // Oldest first, so that they come back in their order.
      for (const entry of [...unseen, ...watch.entries].toReversed()) {
        files ??= await watcher.tree.snapshot();
        const given = { watcher, watch, start, entry, files, takenOut };
        const paths = await (present.has(entry.commit) ? appliedPaths(given) : poppedPaths(given));
        if (paths.length === 0) continue;
        await takeOut(given, paths);
        files = undefined;
      }
      watches.delete(watch);
    });
    rmSync(file, { force: true });
    return { turn, takenOut };
  } finally {
    watches.delete(watch);
  }
}

/** After a crash in a run, for whoever takes the files without running the agent again. */
export async function returnUsersStash(tree: Tree, main = tree): Promise<void> {
  const watcher: Watcher = { tree, main, inLine: (work) => work() };
  const { open } = tree.journal.lane;
  if (open && existsSync(watchFile(watcher)))
    await keepingUsersStash(watcher, { snapshot: open.before, position: open.position }, async () => {});
}

/** By task, since after a crash another worker may be handed its files. */
function watchFile({ tree, main }: Watcher): string {
  const { record, lane } = tree.journal;
  const name = createHash("sha1").update(lane.task?.key ?? String(lane.number || undefined));
  return join(main.workspace.place.privateDir, `stash-${record.id}-${name.digest("hex").slice(0, 8)}`);
}

/** Adds the user's new entries to the watch, and returns all that the stash holds. */
async function noteEntries(watcher: Watcher, watch: Watch, file: string): Promise<StashEntry[]> {
  const repo = watcher.main.repo!;
  const present = await stashEntries(repo);
  const added: StashEntry[] = [];
  for (const entry of present) {
    if (watch.entries.some(({ commit }) => commit === entry.commit) || (await isAgents(watcher, entry))) continue;
    await hold(repo, watcher.tree.journal.record.id, entry.commit);
    added.push(entry);
  }
  if (added.length === 0) return present;
  watch.entries.unshift(...added);
  await watcher.tree.keep("files", watch.snapshot);
  writeWhole(file, JSON.stringify(watch));
  return present;
}

/** The user's entries that came and went between two looks. Hooks and `--autostash` make such entries too. */
async function unseenEntries(watcher: Watcher, { entries, sinceMs }: Watch): Promise<StashEntry[]> {
  const unseen: StashEntry[] = [];
  for (const entry of await entriesMadeSince(watcher.main.repo!, sinceMs - CLOCK_TICK_MS))
    if (!entries.some(({ commit }) => commit === entry.commit) && !(await isAgents(watcher, entry))) unseen.push(entry);
  return unseen;
}

/** Made during this loop, on no branch or on one that this copy has been on. */
async function isAgents({ tree }: Watcher, { branch, madeAt }: StashEntry): Promise<boolean> {
  const { record } = tree.journal;
  if (madeAt < Math.floor(Date.parse(record.startedAt) / 1000)) return false;
  if (branch === "(no branch)" || branch === record.job.worktree?.branch) return true;
  const moves = await reflogOf(tree.repo!.user, "HEAD");
  return moves.some((move) => switchIn(move)?.to === branch);
}

interface Case {
  watcher: Watcher;
  watch: Watch;
  start: Look;
  entry: StashEntry;
  /** The copy's files after the run. */
  files: SnapshotId;
  takenOut: TakenOut;
}

const nameOf = ({ message }: StashEntry) => `"${oneLine(message, 80)}"`;

/** Warns, and lists the entry under `label` in the summary. */
function tell({ watcher, entry }: Case, text: string, label: string, name = nameOf(entry)): void {
  watcher.tree.journal.emit({ type: "warning", text, listed: { label, names: [name] } });
}

/** The entry's paths that the run has changed. */
async function touchedPaths({ watcher, watch, entry, files }: Case): Promise<string[]> {
  const changed = new Set(await watcher.tree.pathsBetween(watch.snapshot, files));
  return (await changeOf(watcher, entry)).paths.filter((path) => changed.has(path));
}

/** For an entry that has left the stash. If it went into the copy, it comes back, and these paths hold its changes. */
async function poppedPaths(given: Case): Promise<string[]> {
  const { watcher, entry, files } = given;
  const [checkout] = checkoutsBehind(watcher.tree, watcher.main);
  const inCheckout = (path: string) => orUndefined(() => readBytes(join(checkout!, path)));
  const isUsersPop = (await tracesIn(given, (await changeOf(watcher, entry)).paths, inCheckout)).some(Boolean);
  if (isUsersPop) return [];
  const touched = await touchedPaths(given);
  if (!(await tracesIn(given, touched, (path) => watcher.tree.workspace.read(files, path))).some(Boolean)) {
    if (given.watch.entries.includes(entry)) nameDropped(given);
    return [];
  }
  await storeEntry(watcher.main.repo!, entry);
  const text = `The agent took your stash entry ${nameOf(entry)}. It is back in the stash, and out of the loop's work.`;
  tell(given, text, "Put back in your stash");
  return touched;
}

/** For an entry that is still there, as after `git stash apply` or a pop that conflicts: the paths that hold its changes. */
async function appliedPaths(given: Case): Promise<string[]> {
  const { watcher, entry, files } = given;
  const touched = await touchedPaths(given);
  const inCopy = (path: string) => watcher.tree.workspace.read(files, path);
  const text = `The agent applied your stash entry ${nameOf(entry)}. Its changes are taken out of the loop's work.`;
  const isWhole = touched.length > 0 && touched.length === (await changeOf(watcher, entry)).paths.length;
  // An agent that has been told, and makes the same changes again, means them.
  const isApplied =
    isWhole &&
    !watcher.main.journal.record.warnings.includes(text) &&
    (await tracesIn(given, touched, inCopy)).every(Boolean);
  if (!isApplied && !(await holdsConflict(given, touched))) return [];
  tell(given, text, "Your stash, taken out of the work");
  return touched;
}

async function changeOf({ main }: Watcher, entry: StashEntry): Promise<StashedChange> {
  const known = changes.get(main) ?? new Map<string, StashedChange>();
  changes.set(main, known);
  if (!known.has(entry.commit)) known.set(entry.commit, await stashedChange(main.repo!, entry));
  return known.get(entry.commit)!;
}

type Read = (path: string) => Uint8Array | undefined | Promise<Uint8Array | undefined>;

/** For each path, whether the entry's change to it shows. Lines go for many reasons, so that counts only if all files agree. */
async function tracesIn({ watcher, watch, entry }: Case, paths: string[], readNow: Read): Promise<boolean[]> {
  const { workspace } = watcher.tree;
  const change = await changeOf(watcher, entry);
  const traces = [];
  for (const path of paths.slice(0, FILES_COMPARED)) {
    const [from, to, earlier] = await Promise.all(
      [change.from, change.to, watch.snapshot].map((snapshot) => workspace.read(snapshot, path)),
    );
    traces.push(traceOf({ from, to, earlier, now: await readNow(path) }));
  }
  const allAgree = paths.length === change.paths.length && traces.every(Boolean);
  return traces.map((trace) => allAgree || trace === "added");
}

/** The marker alone may come from another entry, such as the agent's own. */
async function holdsConflict(given: Case, paths: string[]): Promise<boolean> {
  for (const path of paths.slice(0, FILES_COMPARED)) {
    const content = await given.watcher.tree.workspace.read(given.files, path);
    const hasMarker = Buffer.from(content ?? []).includes(CONFLICT_MARKER);
    if (hasMarker && (await tracesIn(given, [path], () => content))[0]) return true;
  }
  return false;
}

/** Nothing tells the user's `git stash drop` from an agent's, so the entry stays out. Another worker may yet be found with it. */
function nameDropped(given: Case): void {
  const { watch, entry: dropped } = given;
  const [commit, name] = [dropped.commit, nameOf(dropped)];
  const isWatched = (other: Watch) => other !== watch && other.entries.some((entry) => entry.commit === commit);
  if ([...watches].some(isWatched)) return;
  const wayBack = `git stash store ${commit.slice(0, 12)}`;
  const text = `The stash entry ${name} went while the agent ran. If that was not you, ${wayBack} brings it back.`;
  tell(given, text, "Dropped from the stash, by you or the agent", `${name} (${wayBack} brings it back)`);
}

/** A file in which the entry's changes cannot be parted from the agent's goes back whole. */
async function takeOut(given: Case, paths: string[]): Promise<void> {
  const { watcher, watch, start, entry, files, takenOut } = given;
  const { tree } = watcher;
  const repo = tree.repo!;
  const { from, to } = await changeOf(watcher, entry);
  const applied = await tree.apply({ before: from, after: to }, watch.snapshot);
  const reverted = await tree.apply({ before: applied.merged, after: watch.snapshot }, files);
  const conflicts = new Set([...applied.conflicts, ...reverted.conflicts]);
  const inReverted = (path: string) => tree.workspace.read(reverted.merged, path);
  const mixed: string[] = [];
  for (const path of paths) if (conflicts.has(path) || (await tracesIn(given, [path], inReverted))[0]) mixed.push(path);

  const [before, after] = [await tree.position(), start.position];
  const committed =
    before?.commit && after?.commit ? await pathsThatDiffer(repo.user, after.commit, before.commit) : [];
  await tree.move({
    why: `taking out your stash entry ${nameOf(entry)}`,
    targets: new Map([...allFrom(reverted.merged, paths), ...allFrom(watch.snapshot, mixed)]),
    positions: before && after && committed.some((path) => paths.includes(path)) ? { before, after } : undefined,
  });
  // A pop stages new files, and leaves its conflicts in the index.
  const input = joinList(paths.map((path) => `:(literal)${path}`));
  await repo.user.exec(["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"], { input });

  const named = (files: string[]) => someOf(files.map((path) => tree.inProject(path)));
  takenOut.withOwnWork ||= mixed.length > 0;
  takenOut.feedback.push(
    `The user's stashed changes to ${named(paths)} got into your files, and were taken out again. The stash is shared with the user, so do not use git stash here.`,
    ...(mixed.length > 0 ? [`That undid your own changes to ${named(mixed)} too. Make them again.`] : []),
  );
}
