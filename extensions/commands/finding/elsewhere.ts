// A subcommand that is typed in another folder of the work tree than the loop's.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readConfig } from "../../config/config-file.ts";
import { RECORDS_FOLDER } from "../../core/project/own-paths.ts";
import { locate } from "../../git/workspace.ts";
import { otherProjects } from "../../state/journal-folders.ts";
import { loopIds } from "../../state/journal.ts";
import { fileBehind, isWithin } from "../../system/given-path.ts";
import { load } from "../../system/load.ts";
import { findWorkTree } from "../../system/work-tree.ts";
import { someOf } from "../../text/text.ts";
import { runningIn } from "../../tree/lock.ts";
import type { Host, Input } from "../subcommand.ts";

type Reach = Record<"onlyLooks" | "steers", boolean>;

/** A sentence that points to a loop in another folder. `above` is that folder, if the subcommand can answer for it. */
export async function loopElsewhere(name: string, { onlyLooks, steers }: Reach, input: Input, host: Host) {
  const found = foldersWithLoop(steers, input, host.project);
  if (!found) return undefined;
  // Any subcommand that does more than look would act on a folder that the user is not in.
  const above = onlyLooks ? await projectAbove(name, input, host, found.folders) : undefined;
  if (above) return { above, pointer: `This is the loop of ${above}; undo and resume it there.` };
  const state = found.running ? "is running" : "has run";
  return { pointer: `A loop ${state} in ${someOf(found.folders)}; ${host.prefix} ${name} there is about that one.` };
}

/** The running loop, else the one that `--loop` names, else any, unless this project has its own. The latest first. */
function foldersWithLoop(steers: boolean, { options }: Input, project: string) {
  const others = otherProjects(project);
  const id = options.loop === undefined ? undefined : String(options.loop);
  const hasLoop = (folder: string) => loopIds(folder).some((its) => id === undefined || its === id);
  const running = id === undefined ? runningNear(project, others) : undefined;
  if (running) {
    const isReached = running.isInReach && steers;
    const isHere = fileBehind(running.project, ".") === fileBehind(project, ".");
    return isReached || isHere ? undefined : { folders: [running.project], running: true };
  }
  if (others.length === 0 || hasLoop(project)) return undefined;
  const lastIds = new Map(others.filter(hasLoop).map((folder) => [folder, loopIds(folder).at(-1)!]));
  const folders = [...lastIds].sort(([, a], [, b]) => (a < b ? 1 : -1)).map(([folder]) => folder);
  return folders.length > 0 ? { folders, running: false } : undefined;
}

/** Outside git each folder has a lock of its own, so a loop above is out of reach. */
function runningNear(project: string, others: readonly string[]) {
  const own = runningIn(project);
  if (own) return { ...own, isInReach: true };
  const above = findWorkTree(project) ? undefined : others.map(runningIn).find(Boolean);
  return above && { ...above, isInReach: false };
}

/** The nearest of `folders` that this one is a mere part of. With records or a task list, it is a project itself. */
async function projectAbove(name: string, { options }: Input, { project }: Host, folders: readonly string[]) {
  const here = fileBehind(project, ".");
  const [above] = folders.filter((folder) => isWithin(folder, here)).sort((a, b) => b.length - a.length);
  if (!above || loopIds(project).length > 0 || existsSync(join(project, RECORDS_FOLDER))) return undefined;
  if (name === "status") {
    const { findTaskList } = await load(() => import("../../tasks/task-list.ts"));
    if (options.tasks || findTaskList(project, readConfig(project).settings)) return undefined;
  }
  return (await locate(project)).inGit ? above : undefined;
}
