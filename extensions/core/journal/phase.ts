/** What the loop is doing right now. It is shown, not stored. */
export type Phase = { since?: number } & (
  | { kind: "starting" | "paused" | "choosing" | "idle" }
  // With no `doing`, no agent runs: the loop is at its own work.
  | { kind: "working" | "reviewing"; doing?: string }
  | { kind: "checking"; command: string }
  | { kind: "waiting"; until: number; cause: string; shown?: string }
);
