// Removes a loop's worktree. Its journal and logs go to the user's project, and each step can be done again after a crash.
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { copyInto } from "../copy/files.ts";
import { lastLook, removeCopy } from "../copy/remove.ts";
import type { WorktreeEnd } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { isLoopsOwn } from "../git/paths.ts";
import { likelyPlace } from "../git/place.ts";
import { forget, refName } from "../git/refs.ts";
import { openRepo } from "../git/repo.ts";
import { gitIn } from "../git/run.ts";
import { journalFolders, journalIn } from "../state/journal-folders.ts";
import { loopIds, readLoop } from "../state/journal.ts";
import { LiveJournal } from "../state/live-journal.ts";
import { type Worktree, copiesFor, isLinked, projectIn, saveWorktree, worktreesOf } from "../state/worktrees.ts";
import { lstatIfThere } from "../system/file-names.ts";
import { bytesOf, walk } from "../system/walk.ts";
import { findWorkTree } from "../system/work-tree.ts";
import { runningIn } from "../tree/lock.ts";
import { forgetPrivateFiles } from "../tree/private/files.ts";
import { claim } from "./open.ts";

const BYTES_TO_TELL = 1_000_000;

/** The user's project that this loop was started in. */
export const homeOf = (checkout: string, { prefix }: Worktree) =>
  join(findWorkTree(checkout)!.root, prefix.slice(0, -1));
export const keptRef = (id: string) => refName(id, "branch");

export function journalOf(checkout: string, { id, journals }: Worktree): string | undefined {
  const file = journals && journalIn(join(findWorkTree(checkout)!.commonDir, journals), id);
  return file && existsSync(file) ? file : undefined;
}

/** Returns sentences on what it has kept, and what it could not. */
export async function removeWorktree(checkout: string, worktree: Worktree, ending: WorktreeEnd): Promise<string[]> {
  const home = homeOf(checkout, worktree);
  const said = await lastLook(home, worktree, { commit: ending.commit });
  // Workers are left only if the worktree was removed under them.
  for (const copy of copiesFor(checkout, worktree.id)) {
    said.push(...(await lastLook(home, copy)));
    await removeCopy(home, copy);
  }
  await bringRecordsHome(home, worktree);
  if (ending.commit) await gitIn(home).bytes(["update-ref", keptRef(worktree.id), ending.commit]);
  saveWorktree(checkout, Object.assign(worktree, { ending }));
  await finishRemoving(checkout, worktree);
  return said;
}

async function bringRecordsHome(home: string, worktree: Worktree): Promise<void> {
  for (const folder of [RECORDS.logs, RECORDS.archive]) {
    const own = join(projectIn(worktree), folder);
    if (!lstatIfThere(own)?.isDirectory()) continue;
    mkdirSync(join(home, folder), { recursive: true });
    await copyInto(own, join(home, folder), walk(own, ""));
  }
}

/** With no `ending`, no loop has run in it. */
export async function finishRemoving(checkout: string, worktree: Worktree): Promise<void> {
  const { id, branch, ending, first, start = first } = worktree;
  if (ending) handOverJournal(checkout, worktree, ending);
  await removeCopy(checkout, worktree, async () => {
    if (!ending) await forgetStart(checkout, id);
    // Given the old value, git leaves a branch alone that has moved since.
    const expected = ending ? ending.how !== "removed" && ending.commit : start;
    // Two starts in the same moment may have chosen one name, and then the branch is the other's.
    const isShared = worktreesOf(checkout).some((other) => other.id !== id && other.branch === branch);
    if (expected && !isShared)
      await gitIn(findWorkTree(checkout)!.root).exec(["update-ref", "-d", `refs/heads/${branch}`, expected]);
  });
}

/** What was noted of the user's files for a loop that never ran. */
async function forgetStart(checkout: string, id: string): Promise<void> {
  const repo = await openRepo(likelyPlace(checkout));
  await forget(repo, [id]);
  forgetPrivateFiles(repo, id);
}

function handOverJournal(checkout: string, worktree: Worktree, ending: WorktreeEnd): void {
  const home = homeOf(checkout, worktree);
  const file = journalOf(checkout, worktree);
  if (file) {
    const { records } = journalFolders(home, { toWrite: true });
    mkdirSync(records, { recursive: true });
    renameSync(file, journalIn(records, worktree.id));
  }
  noteEnd(home, worktree.id, ending);
}

function noteEnd(home: string, id: string, ending: WorktreeEnd): void {
  const record = readLoop(home, id);
  if (!record || record.branch.end?.how === ending.how) return;
  const journal = new LiveJournal(home, record);
  journal.emit({ type: "worktree-end", ...ending });
  journal.close();
}

/** Discards a loop whose worktree someone else has removed. Returns sentences, as `removeWorktree` does. */
export async function discardGone(project: string, { id, job }: LoopRecord): Promise<string[]> {
  const { branch } = job.worktree!;
  const git = gitIn(project);
  const left = worktreesOf(project).find((worktree) => worktree.id === id);
  const said = left ? await removeWorktree(project, left, { how: "removed" }) : [];
  const [tip] = await git.lines(["rev-parse", "--verify", "-q", `refs/heads/${branch}`]);
  if (tip) await git.bytes(["update-ref", keptRef(id), tip]);
  // Git refuses to delete a branch that is checked out, as by a later loop of the same name.
  const isDeleted = tip && (await git.succeeds(["branch", "-D", "--", branch]));
  noteEnd(project, id, { how: "discarded", commit: isDeleted ? tip : undefined });
  const rest = tip ? "The branch stays, since it is checked out." : "Its branch was gone too.";
  const wayBack = `To get the work back: git branch ${branch} ${keptRef(id)}`;
  return [...said, `Discarded ${branch}, whose worktree was gone. ${isDeleted ? wayBack : rest}`];
}

/** A crash has cut off its start or its removal, or someone has deleted it. */
export function needsTidying(checkout: string, worktree: Worktree): boolean {
  return Boolean(worktree.ending) || !journalOf(checkout, worktree) || !isLinked(worktree);
}

export async function tidy(checkout: string, worktree: Worktree): Promise<void> {
  const release = claim(checkout, worktree.id);
  if (!release) return;
  try {
    const project = projectIn(worktree);
    // A loop may have started since, or its journal may be left only as the copy in the worktree.
    if (!worktree.ending && isLinked(worktree) && (runningIn(project) ?? loopIds(project)[0])) return;
    const hasRun = journalOf(checkout, worktree) ?? loopIds(project)[0];
    if (!worktree.ending && hasRun) saveWorktree(checkout, Object.assign(worktree, { ending: { how: "removed" } }));
    // With files still there, it is for the user to say that they may go.
    if (worktree.ending?.how === "removed" && holdsFiles(checkout, worktree))
      handOverJournal(checkout, worktree, worktree.ending);
    else {
      await lastLook(homeOf(checkout, worktree), worktree, { commit: worktree.ending?.commit });
      await finishRemoving(checkout, worktree);
    }
  } finally {
    release();
  }
}

function holdsFiles(checkout: string, worktree: Worktree): boolean {
  if (copiesFor(checkout, worktree.id).length > 0) return true;
  if (worktree.readyAt === undefined) return false;
  const some = walk(worktree.root, "", { fits: (path) => !isLoopsOwn(path), maxBytes: BYTES_TO_TELL });
  return some.some(({ stats }) => !stats.isDirectory()) || bytesOf(some) > BYTES_TO_TELL;
}
