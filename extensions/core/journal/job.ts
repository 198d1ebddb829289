import type { QaLayer } from "../project/qa.ts";
import type { Settings } from "./settings.ts";

export const DEFAULT_PROMISE = "COMPLETE";
/** The tag that Task Master uses until another is chosen. */
export const DEFAULT_TAG = "master";
/** Raised when a release would cut an existing list into other tasks. */
export const LIST_RULES = 2;

/** A file is read again before every iteration. `literal` text was quoted, so a leading slash need not name a template. */
export type Prompt = { text: string; literal?: boolean } | { file: string };

export type PlanKind = "spec" | "ux" | "ux_validation";

export interface Plan {
  kind: PlanKind;
  text: string;
  /** What a UX validation saw of the running app. */
  browser?: QaLayer;
}

/** What the ending says of the plan that was written. */
export interface PlanSummary {
  lines: string[];
  /** Set by `/spec`: whether any task builds a user interface. */
  hasUi?: boolean;
}

/** What the user asked for, before the config and the project's files are read. */
export type LoopRequest = {
  /** Has the Pi that `ralph` starts trust the project. It is never stored. */
  approve?: boolean;
} & (
  | {
      kind: "start";
      flags: Partial<Settings>;
      prompt?: Prompt;
      /** With no prompt, run the project's own PROMPT.md and task list. */
      orProjectsOwn?: boolean;
      plan?: Plan;
      agentCommand?: string;
      model?: string;
      /** For a worktree: the job as the user's checkout gave it, and the id that the worktree was made under. */
      prepared?: DefinedJob & { id: string };
    }
  | { kind: "resume"; flags: Partial<Settings> }
);

export interface DefinedJob {
  job: Job;
  warnings: string[];
}

/** A task list, with all that decides how its bytes are read. */
export interface ListName {
  /** Relative to the project, with forward slashes. */
  file: string;
  /** Task Master's tag. Unless the reader `keepsToTag`, one with no tasks gives way to another. */
  tag?: string;
  keepsToTag?: boolean;
  /** Release 0.1.0 began the loop, so the list is cut into the tasks that it saw. */
  isFirstRelease?: boolean;
}

/** All that is fixed when a loop starts. */
export interface Job {
  prompt: Prompt;
  settings: Settings;
  hasGoal: boolean;
  /** Relative to the project. */
  tasksFile?: string;
  /** Where the list was before it moved, the latest first. */
  formerTasksFiles?: string[];
  /** The tag of Task Master's that the loop keeps to. */
  tasksTag?: string;
  /** `LIST_RULES` as the loop began. Release 0.1.0 did not store it. */
  listRules?: number;
  /** The word that the prompt asks for in its own marker, which is a claim too. */
  ownPromise?: string;
  /** The files behind the list and the state files, where those are links. Relative to the project. */
  linkTargets?: string[];
  plan?: Plan;
  /** Another agent program, in place of Pi. */
  agentCommand?: string;
  /** The `--model` of `ralph loop`, which a resume uses again. */
  model?: string;
  /** The project relative to the top of the work tree: "" or "sub/". */
  prefix?: string;
  /** Commands from project files that were shown at the start. Any other must pass the guard. */
  shownCommands: string[];
  /** There is a check, a task's own command or QA. Release 0.1.0 did not store it. */
  isChecked?: boolean;
  /** The project's own, where nothing checks the loop. */
  testCommand?: string;
  /** Set for a loop in a worktree of its own. `checkout` is the user's project. */
  worktree?: { branch: string; checkout: string };
}

export type ModeName = "plain" | "tasks" | "attempts" | "ratchet" | "plan";

/** Asked once, as a loop starts or its journal is read. From then on it is `LoopRecord.mode`. */
export function modeOf({ settings, tasksFile, plan }: Job): ModeName {
  if (runsTrials(settings)) return settings.attempts ? "attempts" : "ratchet";
  return plan ? "plan" : tasksFile ? "tasks" : "plain";
}

/** The job's list, as the loop reads it. */
export function listOf({ tasksFile = "", tasksTag, listRules }: Job): ListName {
  const isFirstRelease = listRules === undefined;
  if (isFirstRelease && tasksTag === undefined) return { file: tasksFile, isFirstRelease };
  return { file: tasksFile, tag: tasksTag ?? DEFAULT_TAG, keepsToTag: true, isFirstRelease };
}

export function listLabel(file = "", tag?: string | null): string {
  return tag ? `${file} (tag ${tag})` : file;
}

/** Each iteration is a trial, which may be discarded. */
export function runsTrials({ attempts, score }: Settings): boolean {
  return Boolean(attempts || score);
}

export const hasWorkers = ({ parallel = 1 }: Partial<Settings>) => parallel > 1;

export function checkCommands({ until, checks }: Settings): string[] {
  return [...new Set(until ? [...checks, until] : checks)];
}

/** Whether the loop can see for itself that the job is done. If not, it needs the agent's claim as well. */
export function endsWithoutClaim(job: Job): boolean {
  return Boolean(job.settings.until || job.tasksFile || job.plan);
}

/** What a task loop that nothing checks runs once, at its end. */
export function closingCommand({ tasksFile, testCommand }: Job): string | undefined {
  return tasksFile && testCommand;
}

/** What the config opens of the sandbox, as the user is asked about it. */
export function openingsOf({ sandbox, sandboxAllow = [] }: Settings): string[] {
  return sandbox ? sandboxAllow.map((entry) => `sandboxAllow ${entry}`) : [];
}

/** The commands that come from project files, so that the user must trust them. */
export function projectCommandsOf(job: Job): string[] {
  const { setup, worktree, sandbox } = job.settings;
  const ownCommands = [closingCommand(job), (worktree || sandbox || hasWorkers(job.settings)) && setup];
  return [...job.shownCommands, ...ownCommands.flatMap((command) => command || []), ...openingsOf(job.settings)];
}

/** Every command that the loop is going to run. */
export function commandsOf(job: Job): string[] {
  const { settings } = job;
  const hooks = Object.values(settings.hooks).filter((hook) => hook.trim());
  const score = settings.score ? [settings.score] : [];
  return [...new Set([...checkCommands(settings), ...score, ...hooks, ...projectCommandsOf(job)])];
}
