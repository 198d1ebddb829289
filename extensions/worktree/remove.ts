// Removes a worktree. Its journal and logs go to the user's project, and each step can be done again after a crash.
import { cpSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { WorktreeEnd } from "../core/journal/events.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { refName } from "../git/refs.ts";
import { gitIn } from "../git/run.ts";
import { journalFolders, journalIn } from "../state/journal-folders.ts";
import { loopIds, readLoop } from "../state/journal.ts";
import { LiveJournal } from "../state/live-journal.ts";
import { type Worktree, forgetWorktree, projectIn, saveWorktree, worktreesOf } from "../state/worktrees.ts";
import { listFolder } from "../system/files.ts";
import { findWorkTree } from "../system/work-tree.ts";
import { folderOf } from "../copy/place.ts";
import { rescueFolder, rescueIgnored } from "../copy/rescue.ts";
import { runningIn } from "../tree/lock.ts";
import { claim } from "./open.ts";

/** The user's project that this loop was started in. */
export const homeOf = (checkout: string, { prefix }: Worktree) =>
  join(findWorkTree(checkout)!.root, prefix.slice(0, -1));
export const keptRef = (id: string) => refName(id, "branch");

export function journalOf(checkout: string, { id, journals }: Worktree): string | undefined {
  const file = journals && journalIn(join(findWorkTree(checkout)!.commonDir, journals), id);
  return file && existsSync(file) ? file : undefined;
}

/** Returns the ignored files that the loop made or changed, which are kept in `rescueFolder`. */
export async function removeWorktree(checkout: string, worktree: Worktree, ending: WorktreeEnd): Promise<string[]> {
  const home = homeOf(checkout, worktree);
  const made = await rescueIgnored(worktree.root, worktree.readyAt ?? 0, join(home, rescueFolder(worktree.id)));
  for (const folder of [RECORDS.logs, RECORDS.archive]) {
    const own = join(projectIn(worktree), folder);
    if (existsSync(own)) cpSync(own, join(home, folder), { recursive: true, force: false, verbatimSymlinks: true });
  }
  if (ending.commit) await gitIn(home).bytes(["update-ref", keptRef(worktree.id), ending.commit]);
  saveWorktree(checkout, Object.assign(worktree, { ending }));
  await finishRemoving(checkout, worktree);
  return made;
}

/** With no `ending`, no loop has run in it. */
export async function finishRemoving(checkout: string, worktree: Worktree): Promise<void> {
  const { id, root, branch, ending, first, start = first } = worktree;
  const home = homeOf(checkout, worktree);
  const git = gitIn(findWorkTree(checkout)!.root);
  const file = journalOf(checkout, worktree);
  if (file && ending) {
    const { records } = journalFolders(home, { toWrite: true });
    mkdirSync(records, { recursive: true });
    renameSync(file, journalIn(records, id));
  }
  const record = ending && readLoop(home, id);
  if (record && !record.branch.end) {
    const journal = new LiveJournal(home, record);
    journal.emit({ type: "worktree-end", ...ending });
    journal.close();
  }
  // The folder above is the loop's too. The name guards against a damaged entry.
  if (basename(folderOf(root)) === id) rmSync(folderOf(root), { recursive: true, force: true, maxRetries: 3 });
  await git.attempt(["worktree", "remove", "--force", "--force", root]);
  // Given the old value, git leaves a branch alone that has moved since.
  const expected = ending ? ending.how !== "removed" && ending.commit : start;
  // Two starts in the same moment may have chosen one name, and then the branch is the other's.
  const isShared = worktreesOf(checkout).some((other) => other.id !== id && other.branch === branch);
  if (expected && !isShared) await git.attempt(["update-ref", "-d", `refs/heads/${branch}`, expected]);
  forgetWorktree(checkout, id);
}

/** A crash has cut off its start or its removal, or someone has deleted it. */
export function needsTidying(checkout: string, worktree: Worktree): boolean {
  return Boolean(worktree.ending) || !journalOf(checkout, worktree) || !existsSync(join(worktree.root, ".git"));
}

export async function tidy(checkout: string, worktree: Worktree): Promise<void> {
  const release = claim(checkout, worktree.id);
  if (!release) return;
  try {
    const project = projectIn(worktree);
    // A loop may have started since, or its journal may be left only as the copy in the worktree.
    if (!worktree.ending && existsSync(project) && (runningIn(project) ?? loopIds(project)[0])) return;
    if (!worktree.ending && journalOf(checkout, worktree)) {
      // With files still there, it is not for the loop to say that they are of no worth.
      if (listFolder(worktree.root).length > 0) return;
      saveWorktree(checkout, Object.assign(worktree, { ending: { how: "removed" } }));
    }
    await finishRemoving(checkout, worktree);
  } finally {
    release();
  }
}
