import type { Settings } from "../core/journal/settings.ts";
import { VALUES, type ValueKind } from "./values.ts";

/** Flags of `ralph loop` that choose how the loop is run, not what it does. */
export interface LaunchFlags {
  agent?: string;
  model?: string;
  approve?: boolean;
  bash?: boolean;
  powershell?: boolean;
  /** Only `night` takes it. */
  yes?: boolean;
}

export interface Option {
  /** Also its key in the config. */
  key: keyof Settings | keyof LaunchFlags;
  flags: string[];
  help: string;
  /** With no `value` the flag is a switch, which sets `sets` (true by default). */
  value?: ValueKind;
  sets?: unknown;
  /** The value can be left out, so it is given as --flag=VALUE only. */
  valueOptional?: boolean;
  repeatable?: boolean;
  inConfig?: boolean;
  /** Release 0.1.0 lacked the key, so another tool may be using it: a value of another type only warns. */
  newKey?: boolean;
  /** `resume` takes it too. */
  onResume?: boolean;
  terminalOnly?: boolean;
}

const config = { inConfig: true };
const limit = { ...config, onResume: true };
const newKey = { ...config, newKey: true };
const newLimit = { ...limit, ...newKey };
const list = { ...config, repeatable: true };
const patterns = { ...list, onResume: true };
const terminal = { terminalOnly: true };
const { command, count, dollars, duration, durationOrZero, glob, guard, name, path, promise, rule, tokens } = VALUES;
const model = { ...name, placeholder: "MODEL" };
const file = { ...path, placeholder: "FILE" };

function option(key: Option["key"], flags: string[], help: string, value?: ValueKind, rest?: Partial<Option>): Option {
  return { key, flags, help, value, ...rest };
}

const toggle = (key: Option["key"], flag: string, help: string, rest?: Partial<Option>) =>
  option(key, [flag], help, undefined, rest);

/** The one table behind flags, config keys, help and completion. Help shows the groups in this order. */
export const OPTION_GROUPS: Record<string, readonly Option[]> = {
  "Most used": [
    option("until", ["--until"], "Go on until CMD passes", command),
    option("tasks", ["--tasks"], "Work through a task list", file, { ...config, valueOptional: true }),
    option("maxIterations", ["--max", "--max-iterations"], "At most N iterations (10)", count, limit),
    option("maxCost", ["--max-cost"], "Spend at most this many dollars", dollars, limit),
    toggle("background", "--background", "Work in a copy of the project, and go on when you quit", { onResume: true }),
  ],
  "Judging the work": [
    option("checks", ["--check"], "Must pass before the job or a task is done", command, list),
    option("review", ["--review"], "A fresh agent reviews every completion", model, {
      ...newLimit,
      valueOptional: true,
    }),
    toggle("review", "--no-review", "No review, even when changed tests are in dispute", {
      sets: false,
      onResume: true,
    }),
    toggle("requireVerified", "--require-verified", "Exit 6, not 0, unless all the work is verified", newLimit),
    toggle("qa", "--qa", "Also demand tests, and try the app in a browser", { sets: { enabled: true } }),
    toggle("qa", "--no-qa", "No QA, even for a plan in .agent/", { sets: { enabled: false } }),
    option(
      "promise",
      ["--promise", "--completion-promise"],
      "The word by which the agent claims it (COMPLETE)",
      promise,
      config,
    ),
  ],
  "Several tries or tasks": [
    option("attempts", ["--attempts"], "N independent tries; the best stays", count),
    option("score", ["--score"], "Keep only work that raises the number CMD prints", command),
    toggle("minimize", "--minimize", "A lower score is better"),
    option("parallel", ["--parallel"], "Work on N tasks or attempts at once (1)", VALUES.workers, newLimit),
    option("parallelChecks", [], "Let workers run checks at the same time", undefined, newKey),
  ],
  Budgets: [
    option("maxTokens", ["--max-tokens"], "Token budget for the whole loop", tokens, limit),
    option("maxTime", ["--max-time"], "Time budget for the whole loop", duration, limit),
    option("timeout", ["--timeout"], "Limit for one iteration (1h)", duration, limit),
    option("checkTimeout", ["--check-timeout"], "Limit for one check, score or hook (10m)", duration, limit),
  ],
  "When the provider or the agent is stuck": [
    option("maxWait", ["--max-wait"], "How long to wait out an outage (1h)", durationOrZero, limit),
    option(
      "maxLimitWait",
      ["--max-limit-wait"],
      "How long to wait for a usage limit to end (12h)",
      durationOrZero,
      newLimit,
    ),
    option("fallback", ["--fallback"], "Go on with this model during a long wait", model, newLimit),
    option("escalate", ["--escalate"], "Use this model after three strikes", model, newLimit),
    toggle("strikes", "--no-strikes", "Go on even when there is no progress", { ...config, sets: false }),
  ],
  "Files and git": [
    toggle("commit", "--commit", "Commit each finished task or passing iteration", config),
    toggle("worktree", "--worktree", "As --background, but end when you quit"),
    toggle("sandbox", "--sandbox", "Work in a copy, shut off from the machine (Linux)", newKey),
    toggle("sandbox", "--no-sandbox", "No sandbox, whatever the config or night would choose", { sets: false }),
    option("sandboxAllow", [], "More paths and variables for the sandbox", VALUES.opening, { ...list, newKey: true }),
    option("setup", [], "A command to run in a new worktree", command, newKey),
    option("protect", ["--protect"], "Put these files back if they change", glob, patterns),
    option("unprotect", ["--unprotect"], "Let the agent change or delete these", glob, patterns),
    option("guard", ["--guard"], "Block risky commands: standard, strict or off", guard, config),
    option("allow", [], "Commands that the guard lets through", rule, list),
    option("deny", [], "Further commands that the guard blocks", rule, list),
    option("plansDir", [], "Where prd.json and PROMPT.md are (.plans)", path, config),
  ],
  "The agent": [
    toggle("fresh", "--fresh", "Leave out the chat from before the loop too", config),
    option("agent", ["--agent"], "Run this program in place of Pi", command, terminal),
    option("model", ["--model"], "Pi's model", name, { ...terminal, onResume: true }),
    toggle("approve", "--approve", "Let Pi read this project's .pi/ for this run", { ...terminal, onResume: true }),
    toggle("bash", "--bash", "Write ralph-loop.sh instead of starting", terminal),
    toggle("powershell", "--powershell", "Write ralph-loop.ps1 instead of starting", terminal),
  ],
};

export const OPTIONS = Object.values(OPTION_GROUPS).flat();

export const DEFAULTS: Settings = {
  maxIterations: 10,
  timeout: 3_600_000,
  checkTimeout: 600_000,
  plansDir: ".plans",
  minimize: false,
  fresh: false,
  strikes: true,
  commit: false,
  checks: [],
  protect: [],
  unprotect: [],
  allow: [],
  deny: [],
  qa: {},
  hooks: {},
};

export function flagOptions(inTerminal: boolean, among: readonly Option[] = OPTIONS): Option[] {
  return among.filter((option) => option.flags.length > 0 && (inTerminal || !option.terminalOnly));
}

/** "--max N", as help shows it. */
export function flagUsage({ flags, value, valueOptional }: Option): string {
  if (!value) return `${flags[0]}`;
  return valueOptional ? `${flags[0]}[=${value.placeholder}]` : `${flags[0]} ${value.placeholder}`;
}

/** Flags beat what they are laid over, except that file patterns add up and a bare --tasks keeps a list already named. */
export function withFlags(settings: Settings, flags: Partial<Settings>): Settings {
  return {
    ...settings,
    ...flags,
    tasks: flags.tasks === true ? settings.tasks || true : (flags.tasks ?? settings.tasks),
    protect: [...settings.protect, ...(flags.protect ?? [])],
    unprotect: [...settings.unprotect, ...(flags.unprotect ?? [])],
    qa: { ...settings.qa, ...flags.qa },
  };
}
