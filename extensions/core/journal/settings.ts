export const MAX_ITERATIONS = 1000;
export const MAX_WORKERS = 16;

export const GUARD_LEVELS = ["standard", "strict", "off"] as const;
export type GuardLevel = (typeof GUARD_LEVELS)[number];

export const HOOK_NAMES = [
  "ralph_start",
  "ralph_loop_start",
  "ralph_loop_end",
  "ralph_complete",
  "ralph_max_iterations",
  "ralph_end",
] as const;
export type HookName = (typeof HOOK_NAMES)[number];

/** The `[qa]` table of the config. */
export interface QaSettings {
  /** Set by `--qa` and `--no-qa` too. Unset means on for a task list in `.agent/`. */
  enabled?: boolean;
  /** The command that runs the tests. */
  test?: string;
  /** The command that starts the app. */
  start?: string;
  url?: string;
  /** Path or name of a Chromium program. */
  browser?: string;
  judge?: boolean;
}

/** Defaults, then `.ralph/config.toml`, then flags. Durations are in milliseconds. Stored in the journal. */
export interface Settings {
  maxIterations: number;
  until?: string;
  checks: string[];
  /** Unset means COMPLETE; setting it gives the loop a goal. */
  promise?: string;
  /** True to search for the list, or its path. */
  tasks?: boolean | string;
  attempts?: number;
  score?: string;
  minimize: boolean;
  maxCost?: number;
  maxTokens?: number;
  maxTime?: number;
  timeout: number;
  checkTimeout: number;
  /** Unset means an hour. It has no default here, since `maxLimitWait` follows it only if the user set it. */
  maxWait?: number;
  maxLimitWait?: number;
  /** Models, as the user named them. */
  fallback?: string;
  escalate?: string;
  protect: string[];
  unprotect: string[];
  /** Unset means standard in a loop, and strict for `ralph validate` and `ralph run`. */
  guard?: GuardLevel;
  allow: string[];
  deny: string[];
  fresh: boolean;
  strikes: boolean;
  commit: boolean;
  /** True, or a model, reviews every completion. False reviews nothing. Unset reviews disputes. */
  review?: boolean | string;
  requireVerified?: boolean;
  /** Only as flags. The second implies the first. */
  worktree?: boolean;
  background?: boolean;
  /** Implies `worktree`. */
  sandbox?: boolean;
  /** More paths and variables for the sandbox. */
  sandboxAllow?: string[];
  /** How many workers there are. Unset in a loop that cannot use any. */
  parallel?: number;
  parallelChecks?: boolean;
  /** Runs in a new worktree, before any work. */
  setup?: string;
  plansDir: string;
  qa: QaSettings;
  hooks: Partial<Record<HookName, string>>;
}
