// A subcommand that is typed in another folder of the work tree than the loop's.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readConfig } from "../config/config-file.ts";
import { Refusal } from "../core/input/refusal.ts";
import { RECORDS_FOLDER } from "../core/project/own-paths.ts";
import { someOf } from "../core/text/text.ts";
import { locate } from "../git/workspace.ts";
import { otherProjects } from "../state/journal-folders.ts";
import { loopIds } from "../state/journal.ts";
import { fileBehind, isWithin } from "../system/given-path.ts";
import { findWorkTree } from "../system/work-tree.ts";
import { runningIn } from "../tree/lock.ts";
import type { Host, Input, Subcommand } from "./subcommand.ts";

/** They only look, so they can answer for the project above. Any other would act on a folder that the user is not in. */
const LOOKING = ["status", "log", "diff", "report"];
/** They reach a running loop from anywhere in its work tree. */
const STEERING = ["stop", "pause", "resume", "note", "skip", "strike", "unstrike", "reset"];
/** They begin something new, have nothing to do with a loop, or find theirs from any folder. */
const UNCONCERNED = ["loop", "run", "spec", "init", "qa", "validate", "check", "help", "merge", "pr", "discard"];

/** The same subcommand, which also finds or points to a loop in another folder. */
export function mindingOtherFolders(command: Subcommand): Subcommand {
  const { name } = command;
  if (UNCONCERNED.includes(name)) return command;
  return {
    ...command,
    async run(input, host) {
      const found = loopElsewhere(name, input, host.project);
      if (!found) return command.run(input, host);
      const { folders, running } = found;
      const above = LOOKING.includes(name) ? await projectAbove(name, input, host, folders) : undefined;
      const where = someOf(above ? [above] : folders);
      const pointer = above
        ? `This is the loop of ${where}; undo and resume it there.`
        : `A loop ${running ? "is running" : "has run"} in ${where}; ${host.prefix} ${name} there is about that one.`;
      try {
        const code = await command.run(input, above ? hostIn(above, host) : host);
        // A patch or JSON stays as it is.
        if (name === "log" || (name === "status" && !input.options.json)) host.print(pointer);
        else host.warn(pointer);
        return code;
      } catch (error) {
        throw error instanceof Refusal ? new Refusal(`${error.message}\n${pointer}`) : error;
      }
    },
  };
}

/** The running loop, else the one that `--loop` names, else any, unless this project has its own. The latest first. */
function loopElsewhere(name: string, { options }: Input, project: string) {
  const others = otherProjects(project);
  const id = options.loop === undefined ? undefined : String(options.loop);
  const hasLoop = (folder: string) => loopIds(folder).some((its) => id === undefined || its === id);
  const running = id === undefined ? runningNear(project, others) : undefined;
  if (running) {
    const isReached = running.isInReach && STEERING.includes(name);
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
    const { findTaskList } = await import("../tasks/task-list.ts");
    if (options.tasks || findTaskList(project, readConfig(project).settings)) return undefined;
  }
  return (await locate(project)).inGit ? above : undefined;
}

/** The host, as it would be in another project. It inherits, since reading `signal` takes Ctrl+C over. */
export function hostIn(project: string, host: Host): Host {
  if (project === host.project) return host;
  const moved: Partial<Host> = {
    project,
    typedIn: host.typedIn ?? host.project,
    settings() {
      const { settings, warnings } = readConfig(project);
      warnings.forEach((warning) => host.warn(warning));
      return settings;
    },
  };
  return Object.assign(Object.create(host) as Host, moved);
}
