// Where a copy of the project goes, and what it needs besides the files that git checks out.
import { existsSync, statfsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, posix } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import { type Job } from "../core/journal/job.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import { someOf } from "../core/text/text.ts";
import type { Place } from "../git/place.ts";
import { fileBehind, isWithin } from "../system/given-path.ts";
import { copyInto } from "./files.ts";
import { linkSurroundings } from "./redirect/surroundings.ts";
import type { Copied } from "./survey.ts";

/** Room for the loop's own work, beyond the copy. */
const SPARE_BYTES = 50_000_000;

/** A folder of this name for worktrees of `checkout`. Throws a Refusal if it would be inside it. */
export function folderFor(checkout: string, name: string): string {
  const given = [process.env.XDG_DATA_HOME, process.env.LOCALAPPDATA].find((folder) => folder && isAbsolute(folder));
  const home = fileBehind("", join(given ?? join(homedir(), ".local", "share"), "pi-ralph-umpire", "worktrees"));
  if (isWithin(checkout, home))
    throw new Refusal(
      `Worktrees are kept in ${home}, which is inside this repository. Set XDG_DATA_HOME to a folder outside it.`,
    );
  return join(home, name);
}

export { folderOf, rootIn } from "./redirect/surroundings.ts";

export function refuseListOutside({ root, prefix }: Place, { tasksFile }: Job): void {
  if (tasksFile && !isWithin(root, fileBehind(root, posix.join(prefix, tasksFile))))
    throw new Refusal(
      `The task list ${tasksFile} is outside the repository, so a worktree cannot have a copy. Move it inside.`,
    );
}

export function listFiles({ tasksFile }: Job): string[] {
  return tasksFile ? [tasksFile, ...(tasksFile === AGENT_FILES.tasks ? [AGENT_FILES.scoreboard] : [])] : [];
}

/** The files that a copy must have even where git ignores them, relative to the project. */
export const neededBy = (job: Job) => [...listFiles(job), ...("file" in job.prompt ? [job.prompt.file] : [])];

/** Throws a Refusal when the disk has room for none. */
export function copiesThatFit(root: string, bytes: number): number {
  let folder = root;
  while (!existsSync(folder)) folder = dirname(folder);
  const { bavail, bsize } = statfsSync(folder);
  const fitting = Math.floor((bavail * bsize) / (bytes + SPARE_BYTES));
  if (fitting > 0) return fitting;
  const megabytes = (size: number) => `${Math.round(size / 1e6)} MB`;
  throw new Refusal(
    `The worktree needs ${megabytes(bytes + SPARE_BYTES)}, and ${folder} has ${megabytes(bavail * bsize)} free. Make room, or copy less with .worktreeinclude.`,
  );
}

/** Gives a new worktree what git does not. Returns warnings. */
export async function furnish(checkout: string, root: string, copies: readonly Copied[]): Promise<string[]> {
  const unread = await copyInto(checkout, root, copies);
  linkSurroundings(checkout, root);
  return unread.length > 0 ? [`Not copied, being unreadable: ${someOf(unread)}.`] : [];
}
