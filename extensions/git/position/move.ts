// Moves the user's repository to a position, and says what that takes away. Files are not touched.
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import {
  type Position,
  branchName,
  isSameHistory,
  isSameIndex,
  isSamePosition,
  operationAt,
} from "../../core/journal/position.ts";
import { count, oneLine, someOf } from "../../text/text.ts";
import { resolveRef } from "../refs.ts";
import type { Repo } from "../repo.ts";
import { checkedId } from "../run.ts";
import { hideAsNow } from "../snapshot/sparse.ts";
import { withTemporary } from "../temporary.ts";
import { setOperationState } from "./operation.ts";
import { type PositionKeeper, waitForIndex } from "./position.ts";
import { type Move, pathsBetween, retrace, stagedAt, writeIndex } from "./retrace.ts";
import { storeEntry } from "./stash.ts";

const REFLOG = ["-m", "ralph: return to a saved position"];

/** The next attempt must be free to make a branch of the same name. */
async function branchToRemove(keeper: PositionKeeper, now: Position, to: Position): Promise<string | undefined> {
  if (!now.branch || !now.commit || now.branch === to.branch) return undefined;
  return (await keeper.lines(to.branches)).includes(now.branch) ? undefined : now.branch;
}

/** A move to another branch may also reset that one, so its commit is saved with the rest. */
export async function withLeftTip({ repo }: PositionKeeper, { before, after }: Move): Promise<Move> {
  const leftTip = after.branch && after.branch !== before.branch ? await resolveRef(repo, after.branch) : undefined;
  return { before: { ...before, leftTip }, after };
}

/** In words, all that `now` has and `to` lacks. They come from `withLeftTip`. */
export async function lostBetween(keeper: PositionKeeper, now: Position, to: Position): Promise<string[]> {
  const { repo } = keeper;
  const tips = [now.commit, now.leftTip].flatMap((id) => (id && id !== to.commit ? [id] : []));
  for (const id of tips) await keeper.hold(checkedId(id));
  const range = [...tips, ...(to.commit ? [`^${checkedId(to.commit)}`] : []), "--"];
  const log =
    tips.length > 0 ? await repo.user.text(["rev-list", "--no-commit-header", "--format=%h %s", ...range]) : "";
  const commits = log.split("\n").filter(Boolean);

  const replaced = new Set(await pathsBetween(keeper, now.index?.tree, to.index?.tree));
  const staged = replaced.size > 0 ? (await stagedAt(keeper, now)).filter((path) => replaced.has(path)) : [];
  const [stash, staying] = await stashLines(keeper, now, to);
  const dropped = stash.filter((entry) => !staying.includes(entry)).map((entry) => entry.replace(/^\w+ /, ""));
  const branch = await branchToRemove(keeper, now, to);
  const operation = !isSameHistory(now, to) && operationAt(now);
  const listed = (names: string[]) =>
    someOf(
      names.map((name) => oneLine(name, 60)),
      5,
    );
  return [
    commits.length > 0 && `${count(commits.length, "commit")} (${listed(commits)})`,
    branch && `the branch ${branchName(branch)}`,
    staged.length > 0 && `the staged version of ${someOf(staged)}`,
    dropped.length > 0 && `${count(dropped.length, "stash entry", "stash entries")} (${listed(dropped)})`,
    operation && `the ${operation} under way`,
  ].filter((part) => typeof part === "string");
}

async function stashLines(keeper: PositionKeeper, now: Position, to: Position): Promise<[string[], string[]]> {
  if (!now.stash || !to.stash || now.stash === to.stash) return [[], []];
  return Promise.all([keeper.lines(now.stash), keeper.lines(to.stash)]);
}

/**
 * `saved` must be in the journal already, and what the user has done since it was read stays.
 * The index goes first: after a crash here, `retrace` still finds the rest to do.
 */
export async function moveTo(keeper: PositionKeeper, saved: Position, wanted: Position): Promise<void> {
  const { repo } = keeper;
  if (wanted.branch !== null && !wanted.branch.startsWith("refs/"))
    throw new Error(`${JSON.stringify(wanted.branch)} is not a branch.`);
  await waitForIndex(repo);
  const now = await keeper.read(true);
  const to = isSamePosition(now, saved) ? wanted : await retrace(keeper, now, { before: wanted, after: saved });
  const index = join(repo.place.gitDir, "index");
  if (!isSameIndex(now, to))
    await withTemporary(repo.place.privateDir, async (restored) => {
      if (!to.index) return rmSync(index, { force: true });
      await writeIndex(keeper, to.index, restored);
      await hideAsNow(keeper.repo, restored);
      renameSync(restored, index);
    });
  await moveStash(keeper, now, to);
  if (isSameHistory(now, to)) return;
  await moveHead(keeper, now, to);
  await moveOperation(keeper, to);
}

/** Git is told what each ref must still be, so a commit made this very moment is not lost. */
async function moveHead(keeper: PositionKeeper, now: Position, to: Position): Promise<void> {
  const { repo } = keeper;
  const update = (...args: string[]) => repo.user.bytes(["update-ref", ...REFLOG, ...args]);
  if (to.branch === null) await update("--no-deref", "HEAD", checkedId(to.commit ?? ""));
  else {
    const tip = to.branch === now.branch ? now.commit : await resolveRef(repo, to.branch);
    if (tip !== to.commit)
      await update(...(to.commit ? [to.branch, checkedId(to.commit)] : ["-d", to.branch]), tip ?? "");
    if (now.branch !== to.branch) await repo.user.bytes(["symbolic-ref", ...REFLOG, "HEAD", to.branch]);
  }
  const branch = await branchToRemove(keeper, now, to);
  if (branch && now.commit) await update("-d", branch, now.commit);
}

async function moveOperation(keeper: PositionKeeper, { underWay }: Position): Promise<void> {
  const wanted = new Map<string, Buffer | null>();
  for (const [name, blob] of Object.entries(underWay)) wanted.set(name, blob ? await keeper.blob(blob) : null);
  await setOperationState(keeper.repo, wanted);
}

/** The stash is a stack. The wanted entries go on top before any comes off below them, so a crash here loses none. */
async function moveStash(keeper: PositionKeeper, now: Position, to: Position): Promise<void> {
  const { user } = keeper.repo;
  const [present, wanted] = await stashLines(keeper, now, to);
  while (present.length > 0 && present.at(-1) === wanted.at(-1)) [present, wanted].forEach((stack) => stack.pop());
  const commitOf = (entry: string) => entry.slice(0, entry.indexOf(" "));
  let top = present[0] && commitOf(present[0]);
  let staying = 0;
  for (const entry of wanted.toReversed()) {
    const commit = checkedId(commitOf(entry));
    // Git adds no entry for the commit that is on top already.
    if (commit === top && staying > 0) continue;
    if (commit === top) present.shift();
    else await storeEntry(keeper.repo, { commit, message: entry.slice(commit.length + 1) });
    [top, staying] = [commit, staying + 1];
  }
  for (let left = present.length; left > 0; left--)
    await user.bytes(["stash", "drop", "--quiet", `stash@{${staying}}`]);
}

/** Puts `commit` on the first of these branches that is free or holds it already, and returns that one's name. */
export async function branchFor(
  { repo }: PositionKeeper,
  commit: string,
  names: string[],
): Promise<string | undefined> {
  for (const ref of names.filter((name) => name.startsWith("refs/heads/"))) {
    if ((await resolveRef(repo, ref)) === commit) return branchName(ref);
    if (await repo.user.succeeds(["update-ref", ...REFLOG, ref, checkedId(commit), ""])) return branchName(ref);
  }
  return undefined;
}

/** Moves a branch that is still at `from`. Git refuses one that is checked out. */
export async function advance(
  { repo }: PositionKeeper,
  ref: string,
  from: string | null,
  to: string,
): Promise<boolean> {
  const tip = await resolveRef(repo, ref);
  if (tip !== from) return tip === to;
  return repo.user.succeeds(["branch", "--force", "--", branchName(ref), checkedId(to)]);
}

export async function isAncestor(repo: Repo, commit: string, of: string): Promise<boolean> {
  return repo.user.succeeds(["merge-base", "--is-ancestor", checkedId(commit), checkedId(of)]);
}
