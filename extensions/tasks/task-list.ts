import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import type { ListName } from "../core/journal/job.ts";
import { dependencyFaults } from "../core/project/task-graph.ts";
import type { Task } from "../core/project/task.ts";
import { fileBehind, nameInProject, relativeTo, spellingsOf } from "../system/given-path.ts";
import { firstOf, oneLine } from "../text/text.ts";
import { AGENT_LIST, SCOREBOARD, type TaskDocument } from "./document.ts";
import { type ListSource, currentTag, mayHoldTasks, parseList, readProjectFile, readSource } from "./list-file.ts";
import { formatOf } from "./list-formats.ts";
import { taskName } from "./pick.ts";

export interface TaskList extends ListSource {
  tasks: Task[];
  /** The tag of Task Master's that they are under. */
  takenTag?: string;
  /** The plan's own statement of its goal, or its opening words. */
  goal?: string;
  unread?: TaskDocument["unread"];
  /** Cycles, missing dependencies, duplicate ids and unknown statuses, as plain sentences. */
  warnings: string[];
  /** `.agent/task.md` as it was read, when the list is `.agent/TASKS.json`. */
  scoreboard?: Uint8Array;
}

const MAX_WARNINGS = 20;

/** Where lists are looked for, in order. */
function usualTaskLists(plansDir: string): string[] {
  return [
    AGENT_LIST,
    SCOREBOARD,
    `${plansDir}/prd.json`,
    "prd.json",
    "scripts/ralph/prd.json",
    "tasks/prd.json",
    ".ralph/prd.json",
    "feature_list.json",
    ".taskmaster/tasks/tasks.json",
    "tasks.md",
    ".ralph/fix_plan.md",
    "fix_plan.md",
    "@fix_plan.md",
    "IMPLEMENTATION_PLAN.md",
    "TODO.md",
  ];
}

/** The named file, or the first usual one that holds tasks, or else the first that exists. `others` also hold tasks. */
export function findTaskList(
  project: string,
  options: { file?: string; plansDir: string },
): { file: string; others: string[] } | undefined {
  const exists = (file: string) => existsSync(resolve(project, file));
  if (options.file !== undefined) {
    const file = listBehind(project, options.file);
    if (!exists(file)) throw new Refusal(`The task list ${file} does not exist.`);
    return { file, others: [] };
  }
  const present = [
    ...new Set(
      usualTaskLists(options.plansDir)
        .filter(exists)
        .map((file) => listBehind(project, file)),
    ),
  ];
  const filled = present.length > 1 ? present.filter((file) => mayHoldTasks(project, file)) : present;
  const [file = present[0], ...others] =
    filled[0] === AGENT_LIST ? filled.filter((other) => other !== SCOREBOARD) : filled;
  return file === undefined ? undefined : { file, others };
}

/** A link gives way to its target, unless it is the link's name that says how the list is read. */
function listBehind(project: string, given: string): string {
  const file = nameInProject(project, given);
  const names = spellingsOf(project, given).map((path) => relativeTo(fileBehind(project, "."), path));
  const isTelling = (name: string) =>
    name === AGENT_LIST ||
    !["markdown", formatOf({ file })].includes(formatOf({ file: name })) ||
    currentTag(project, name) !== undefined;
  return names.findLast(isTelling) ?? file;
}

/** Throws a Refusal, with the file, the line and the cause, when the list is missing, broken or over 10 MB. */
export async function readTaskList(project: string, list: string | ListName): Promise<TaskList> {
  const source = readSource(project, list);
  const document = await parseList(source);
  // Copies, since the document is cached.
  const tasks = document.untouched ? [] : document.entries.map(({ task }) => ({ ...task }));
  const graph = tasks.map((task) => ({
    id: task.id === null ? taskName(task) : String(task.id),
    dependsOn: task.dependsOn,
  }));
  const warnings = [...document.warnings, ...duplicateIds(tasks), ...dependencyFaults(graph)];
  const lines = warnings.map((warning) => oneLine(warning, 400));
  const scoreboard = source.file === AGENT_LIST ? readProjectFile(project, SCOREBOARD) : undefined;
  return {
    ...source,
    tasks,
    takenTag: document.tag,
    goal: document.goal,
    unread: document.unread,
    warnings: firstOf(lines, MAX_WARNINGS, (more) => `${source.file} has ${more} more such faults.`),
    scoreboard,
  };
}

function duplicateIds(tasks: Task[]): string[] {
  const uses = new Map<string, number>();
  for (const { id } of tasks) if (id !== null) uses.set(String(id), (uses.get(String(id)) ?? 0) + 1);
  return [...uses].filter(([, times]) => times > 1).map(([id, times]) => `${times} tasks have the id ${id}.`);
}
