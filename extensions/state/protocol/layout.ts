import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { orRefuse } from "../../core/input/refusal.ts";
import { AGENT_FILES, QA_OUTPUTS } from "../../core/project/qa.ts";
import { orUndefined } from "../../system/errors.ts";
import { readBytes } from "../../system/files.ts";
import { projectPath } from "../../system/given-path.ts";

export const FILES = {
  idea: "IDEA.md",
  prd: "PRD.md",
  tasks: "tasks.md",
  progress: "progress.txt",
  stateDoc: "confucius.md",
  prompt: "PROMPT.md",
} as const;

export const PLANS_FILES = ["prd.json", FILES.prompt, FILES.progress];
const SCRIPTS_PROGRESS = "scripts/ralph/progress.txt";
const RALPH_PROMPT = ".ralph/PROMPT.md";
/** progress.md, activity.log, prd.progress.txt or progress-export.txt, but not progress-bar.md. */
const LOG_NAME =
  /^(?:(?:progress|activity)(?:[._-]log)?\.(?:md|txt|log)|.+[._-]progress\.(?:md|txt|log)|progress[._-].+\.(?:txt|log))$/i;
/** Other tools keep their logs here, wherever their list is. */
const LOG_FOLDERS = ["scripts/ralph", ".ralph", ".ralphy", ".ralph-tui", ".ralphex/progress"];

export function isFile(project: string, path: string): boolean {
  return orUndefined(() => statSync(resolve(project, path), { throwIfNoEntry: false })?.isFile()) ?? false;
}

/** Undefined when there is none. Throws a Refusal that names the file when it cannot be read. */
export function readStateFile(project: string, path: string): Buffer | undefined {
  return orRefuse(() => readBytes(resolve(project, path)));
}

/** Ordinary projects have a PRD.md or a tasks.md too; the state document, or a progress log beside them, marks the protocol. */
function hasProtocol(project: string): boolean {
  const has = (file: string) => isFile(project, file);
  return has(FILES.stateDoc) || (has(FILES.progress) && [FILES.idea, FILES.prd, FILES.tasks, FILES.prompt].some(has));
}

export function hasStateFiles(project: string, plansDir: string): boolean {
  const plansFiles = PLANS_FILES.filter((file) => isFile(project, projectPath(project, plansDir, file)));
  const enough = projectPath(project, plansDir) === "." ? 2 : 1;
  return plansFiles.length >= enough || hasProtocol(project);
}

/** Bookkeeping, whose change is no progress. Only the layout's own files count in `plansDir`, which may hold real work too. */
export function isStateFile(path: string, plansDir: string, tasksFile?: string): boolean {
  const known = [
    ...Object.values(FILES),
    ...PLANS_FILES.map((file) => `${plansDir}/${file}`),
    RALPH_PROMPT,
    ...QA_OUTPUTS,
    AGENT_FILES.scoreboard,
  ];
  const logFolders = [...LOG_FOLDERS, ...(tasksFile ? [dirname(tasksFile)] : [])];
  const isAmong = (paths: string[], one: string) => paths.some((other) => resolve(other) === resolve(one));
  return isAmong(known, path) || (LOG_NAME.test(basename(path)) && isAmong(logFolders, dirname(path)));
}

/** Both layouts have a file of this name: the one that the project uses wins over a stray. */
function findShared(project: string, plansDir: string, file: string, ...elsewhere: string[]): string | undefined {
  const inPlans = projectPath(project, plansDir, file);
  const places = hasProtocol(project) ? [file, inPlans] : [inPlans, file];
  return [...places, ...elsewhere].find((path) => isFile(project, path));
}

/** The project's own PROMPT.md, relative to the project. */
export function projectPrompt(project: string, plansDir: string): string | undefined {
  return findShared(project, plansDir, FILES.prompt, RALPH_PROMPT);
}

/** The project's progress.txt, relative to the project. */
export function progressFile(project: string, plansDir: string): string | undefined {
  return findShared(project, plansDir, FILES.progress, SCRIPTS_PROGRESS);
}
