import type { LoopRequest } from "./job.ts";

/** How `ralph` gives a loop to the Pi that it starts: a JSON file, named in this variable and read by this command. */
export const HANDOVER = { variable: "RALPH_HANDOVER", command: "ralph-handover" } as const;

export interface Handover {
  request: LoopRequest;
  /** The process id of `ralph`. */
  parent: number;
}
