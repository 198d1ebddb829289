import type { Settings } from "../core/journal/settings.ts";
import { VALUES, type ValueKind } from "./values.ts";

/** Flags of `ralph loop` that choose how the loop is run, not what it does. */
export interface LaunchFlags {
  agent?: string;
  model?: string;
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
  /** `resume` takes it too. */
  onResume?: boolean;
  terminalOnly?: boolean;
}

const limit = { inConfig: true, onResume: true };
const list = { inConfig: true, repeatable: true };

/** The one table behind flags, config keys, help and completion. */
export const OPTIONS: readonly Option[] = [
  {
    key: "maxIterations",
    flags: ["--max", "--max-iterations"],
    value: VALUES.count,
    ...limit,
    help: "Most iterations (10)",
  },
  { key: "until", flags: ["--until"], value: VALUES.command, help: "Done as soon as CMD exits 0" },
  { key: "checks", flags: ["--check"], value: VALUES.command, ...list, help: "Must pass before a claim is accepted" },
  {
    key: "promise",
    flags: ["--promise", "--completion-promise"],
    value: VALUES.promise,
    inConfig: true,
    help: "The word in the marker (COMPLETE)",
  },
  {
    key: "tasks",
    flags: ["--tasks"],
    value: { ...VALUES.path, placeholder: "FILE" },
    valueOptional: true,
    inConfig: true,
    help: "Work through a task list",
  },
  { key: "attempts", flags: ["--attempts"], value: VALUES.count, help: "Independent tries; the best stays" },
  { key: "score", flags: ["--score"], value: VALUES.command, help: "Keep only work that raises the number CMD prints" },
  { key: "minimize", flags: ["--minimize"], help: "A lower score is better" },
  { key: "maxCost", flags: ["--max-cost"], value: VALUES.dollars, ...limit, help: "Cost budget for the whole loop" },
  {
    key: "maxTokens",
    flags: ["--max-tokens"],
    value: VALUES.tokens,
    ...limit,
    help: "Token budget for the whole loop",
  },
  { key: "maxTime", flags: ["--max-time"], value: VALUES.duration, ...limit, help: "Time budget for the whole loop" },
  { key: "timeout", flags: ["--timeout"], value: VALUES.duration, ...limit, help: "Limit for one iteration (1h)" },
  {
    key: "checkTimeout",
    flags: ["--check-timeout"],
    value: VALUES.duration,
    ...limit,
    help: "Limit for one check, score or hook (10m)",
  },
  {
    key: "maxWait",
    flags: ["--max-wait"],
    value: VALUES.durationOrZero,
    ...limit,
    help: "How long to wait out a provider outage (1h)",
  },
  {
    key: "protect",
    flags: ["--protect"],
    value: VALUES.glob,
    ...list,
    onResume: true,
    help: "Put these files back if they change",
  },
  {
    key: "unprotect",
    flags: ["--unprotect"],
    value: VALUES.glob,
    ...list,
    onResume: true,
    help: "Let the agent change or delete these",
  },
  { key: "guard", flags: ["--guard"], value: VALUES.guard, inConfig: true, help: "standard, strict or off (standard)" },
  { key: "allow", flags: [], value: VALUES.rule, ...list, help: "Commands that the guard lets through" },
  { key: "deny", flags: [], value: VALUES.rule, ...list, help: "Further commands that the guard blocks" },
  { key: "fresh", flags: ["--fresh"], inConfig: true, help: "Leave out the chat from before the loop too" },
  { key: "strikes", flags: ["--no-strikes"], sets: false, inConfig: true, help: "No automatic strikes, no early end" },
  { key: "commit", flags: ["--commit"], inConfig: true, help: "Commit each accepted task or green iteration" },
  { key: "qa", flags: ["--qa"], sets: { enabled: true }, help: "Gate completion on the QA layers" },
  { key: "qa", flags: ["--no-qa"], sets: { enabled: false }, help: "No QA, even for a plan in .agent/" },
  { key: "plansDir", flags: [], value: VALUES.path, inConfig: true, help: "Where prd.json and PROMPT.md are (.plans)" },
  {
    key: "agent",
    flags: ["--agent"],
    value: VALUES.command,
    terminalOnly: true,
    help: "Run this program in place of Pi",
  },
  { key: "model", flags: ["--model"], value: VALUES.name, terminalOnly: true, onResume: true, help: "Pi's model" },
  { key: "bash", flags: ["--bash"], terminalOnly: true, help: "Write ralph-loop.sh instead of starting" },
  { key: "powershell", flags: ["--powershell"], terminalOnly: true, help: "Write ralph-loop.ps1 instead of starting" },
];

export const DEFAULTS: Settings = {
  maxIterations: 10,
  timeout: 3_600_000,
  checkTimeout: 600_000,
  maxWait: 3_600_000,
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
