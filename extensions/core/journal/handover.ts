import type { LoopRequest } from "./job.ts";

/** How a loop is given to a new process: a JSON file, named in this variable and read by this command. */
export const HANDOVER = { variable: "RALPH_HANDOVER", command: "ralph-handover" } as const;

export interface Handover {
  request: LoopRequest;
  /** The process that the loop must not outlive. Unset in the background. */
  parent?: number;
  /** The user's project, whose trust a worktree shares. */
  checkout?: string;
  /** The model that Pi must have, as `provider/id`, and the key from `--api-key`. */
  access?: { model: string; apiKey?: string };
}
