// Where a copy of the project goes, and what it must have.
import { randomUUID } from "node:crypto";
import { existsSync, statfsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, posix } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import { type Job } from "../core/journal/job.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import type { Place } from "../git/place.ts";
import type { Copy } from "../state/worktrees.ts";
import { fileBehind, isWithin } from "../system/given-path.ts";
import { rootIn } from "./redirect/surroundings.ts";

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

/** The record of a copy that is yet to be made. */
export function newCopy({ root, prefix }: Place, id: string): Copy {
  return { id, prefix, root: rootIn(folderFor(root, id), root) };
}

/** One that serves a loop for a while, as `role`. A project that was itself copied has loops of the same id. */
export function newCopyFor(place: Place, loop: string, role: string): Copy {
  return { ...newCopy(place, `${loop}-${role}-${randomUUID().slice(0, 4)}`), loop };
}

export function refuseListOutside({ root, prefix }: Place, { tasksFile }: Job): void {
  if (tasksFile && !isWithin(root, fileBehind(root, posix.join(prefix, tasksFile))))
    throw new Refusal(
      `The task list ${tasksFile} is outside the repository, so a worktree cannot have a copy. Move it inside.`,
    );
}

export function taskFiles({ tasksFile }: Job): string[] {
  return tasksFile ? [tasksFile, ...(tasksFile === AGENT_FILES.tasks ? [AGENT_FILES.scoreboard] : [])] : [];
}

/** The files that a copy must have even where git ignores them, relative to the top of the work tree. */
export function neededBy({ prefix }: Place, job: Job): string[] {
  const files = [...taskFiles(job), ...("file" in job.prompt ? [job.prompt.file] : [])];
  return files.map((file) => posix.join(prefix, file));
}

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
