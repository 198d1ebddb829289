import type { Settings } from "../core/journal/settings.ts";
import { VALUES, type ValueKind } from "./values.ts";

/** Flags of `ralph loop` that choose how the loop is run, not what it does. */
export interface LaunchFlags {
  agent?: string;
  model?: string;
  approve?: boolean;
  bash?: boolean;
  powershell?: boolean;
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
const newLimit = { ...limit, newKey: true };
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

/** The one table behind flags, config keys, help and completion. */
export const OPTIONS: readonly Option[] = [
  option("maxIterations", ["--max", "--max-iterations"], "Most iterations (10)", count, limit),
  option("until", ["--until"], "Done as soon as CMD exits 0", command),
  option("checks", ["--check"], "Must pass before a claim is accepted", command, list),
  option("promise", ["--promise", "--completion-promise"], "The word in the marker (COMPLETE)", promise, config),
  option("tasks", ["--tasks"], "Work through a task list", file, { ...config, valueOptional: true }),
  toggle("worktree", "--worktree", "Work in a copy of the project, on a new branch"),
  toggle("background", "--background", "The same, and go on when Pi or the terminal is closed", { onResume: true }),
  option("parallel", ["--parallel"], "Work on N tasks or attempts at the same time (1)", VALUES.workers, newLimit),
  option("parallelChecks", [], "Let workers run checks at the same time", undefined, { ...config, newKey: true }),
  option("setup", [], "A command to run in a new worktree", command, { ...config, newKey: true }),
  option("review", ["--review"], "A fresh agent reviews every completion", model, {
    ...limit,
    valueOptional: true,
    newKey: true,
  }),
  toggle("review", "--no-review", "No review, even of a dispute", { sets: false, onResume: true }),
  option("attempts", ["--attempts"], "Independent tries; the best stays", count),
  option("score", ["--score"], "Keep only work that raises the number CMD prints", command),
  toggle("minimize", "--minimize", "A lower score is better"),
  option("maxCost", ["--max-cost"], "Cost budget for the whole loop", dollars, limit),
  option("maxTokens", ["--max-tokens"], "Token budget for the whole loop", tokens, limit),
  option("maxTime", ["--max-time"], "Time budget for the whole loop", duration, limit),
  option("timeout", ["--timeout"], "Limit for one iteration (1h)", duration, limit),
  option("checkTimeout", ["--check-timeout"], "Limit for one check, score or hook (10m)", duration, limit),
  option("maxWait", ["--max-wait"], "How long to wait out a provider outage (1h)", durationOrZero, limit),
  option(
    "maxLimitWait",
    ["--max-limit-wait"],
    "How long to wait for a limit that says when it ends (12h)",
    durationOrZero,
    newLimit,
  ),
  option("fallback", ["--fallback"], "Go on with this model during a long limit or outage", model, newLimit),
  option("escalate", ["--escalate"], "Use this model after a hard reset", model, newLimit),
  option("protect", ["--protect"], "Put these files back if they change", glob, patterns),
  option("unprotect", ["--unprotect"], "Let the agent change or delete these", glob, patterns),
  option("guard", ["--guard"], "standard, strict or off (standard)", guard, config),
  option("allow", [], "Commands that the guard lets through", rule, list),
  option("deny", [], "Further commands that the guard blocks", rule, list),
  toggle("fresh", "--fresh", "Leave out the chat from before the loop too", config),
  toggle("strikes", "--no-strikes", "No automatic strikes, no early end", { ...config, sets: false }),
  toggle("commit", "--commit", "Commit each accepted task or green iteration", config),
  toggle("requireVerified", "--require-verified", "Exit 6, not 0, unless verified", { ...limit, newKey: true }),
  toggle("qa", "--qa", "Gate completion on the QA layers", { sets: { enabled: true } }),
  toggle("qa", "--no-qa", "No QA, even for a plan in .agent/", { sets: { enabled: false } }),
  option("plansDir", [], "Where prd.json and PROMPT.md are (.plans)", path, config),
  option("agent", ["--agent"], "Run this program in place of Pi", command, terminal),
  option("model", ["--model"], "Pi's model", name, { ...terminal, onResume: true }),
  toggle("approve", "--approve", "Let Pi read this project's .pi/ for this run", { ...terminal, onResume: true }),
  toggle("bash", "--bash", "Write ralph-loop.sh instead of starting", terminal),
  toggle("powershell", "--powershell", "Write ralph-loop.ps1 instead of starting", terminal),
];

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

export function flagOptions(inTerminal: boolean): Option[] {
  return OPTIONS.filter((option) => option.flags.length > 0 && (inTerminal || !option.terminalOnly));
}

/** "--max N", as help shows it. */
export function usageOf({ flags, value, valueOptional }: Option): string {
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
