import type { QaLayer } from "../project/qa.ts";
import type { Settings } from "./settings.ts";

export const DEFAULT_PROMISE = "COMPLETE";

/** A file is read again before every iteration. `literal` text was quoted, so a leading slash need not name a template. */
export type Prompt = { text: string; literal?: boolean } | { file: string };

export type PlanKind = "spec" | "ux" | "ux_validation";

/** What the user asked for, before the config and the project's files are read. */
export type LoopRequest =
  | {
      kind: "start";
      flags: Partial<Settings>;
      prompt?: Prompt;
      /** With no prompt, run the project's own PROMPT.md and task list. */
      orProjectsOwn?: boolean;
      plan?: Job["plan"];
      agentCommand?: string;
      model?: string;
    }
  | { kind: "resume"; flags: Partial<Settings> };

/** All that is fixed when a loop starts. */
export interface Job {
  prompt: Prompt;
  settings: Settings;
  hasGoal: boolean;
  /** Relative to the project. */
  tasksFile?: string;
  /** `browser` is what a UX validation saw of the running app. */
  plan?: { kind: PlanKind; text: string; browser?: QaLayer };
  /** Another agent program, in place of Pi. */
  agentCommand?: string;
  /** The `--model` of `ralph loop`, which a resume uses again. */
  model?: string;
  /** The project relative to the top of the work tree: "" or "sub/". */
  prefix?: string;
  /** Commands from project files that were shown at the start. Any other must pass the guard. */
  shownCommands: string[];
}

/** In "attempts" and "ratchet" loops each iteration is a trial, which may be discarded. */
export function modeOf({ attempts, score }: Settings): "attempts" | "ratchet" | "steps" {
  return attempts ? "attempts" : score ? "ratchet" : "steps";
}

export function checkCommands({ until, checks }: Settings): string[] {
  return [...new Set(until ? [...checks, until] : checks)];
}

/** Whether the loop can see for itself that the job is done. If not, it needs the agent's claim as well. */
export function endsWithoutClaim(job: Job): boolean {
  return Boolean(job.settings.until || job.tasksFile || job.plan);
}
