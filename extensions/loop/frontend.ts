import type { JournalEntry } from "../core/journal/events.ts";
import type { Phase } from "../core/journal/phase.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import type { Settings } from "../core/journal/settings.ts";
import type { Shell } from "../system/process/process.ts";
import type { Agent } from "./agent.ts";
import type { Clock } from "./clock.ts";
import type { Control } from "./control.ts";

/** Where a loop runs: in Pi, or in a terminal. */
export interface Frontend {
  project: string;
  agent: Agent;
  control: Control;
  /** The agent's shell, so that a check means the same to the loop and to the agent. */
  shell?: Shell;
  /** By default the wall clock. */
  clock?: Clock;
  /** Warnings about these settings. Throws a Refusal when no loop can start here now. */
  vet?(settings: Settings, agentCommand?: string): string[];
  /** The prompt with a template or skill filled in. Throws a Refusal for an unknown one. */
  expand?(text: string, literal: boolean): string;
  /** Throws a Refusal unless the user accepts the commands from project files. `typed` are the user's own. */
  confirm?(fromFiles: string[], typed: string[]): Promise<void>;
  /** The index of the user's choice; undefined when there is none. */
  choose?(title: string, options: string[], signal: AbortSignal): Promise<number | undefined>;
  /** Neither of these may throw. The record already includes the entry. */
  onEntry(entry: JournalEntry, record: LoopRecord): void;
  /** With `worker`, the phase is that worker's alone. */
  onPhase?(phase: Phase, record: LoopRecord, strikes: number, worker?: number): void;
}
