import type { ProgramName } from "../../core/input/agent-command.ts";
import { isObject } from "../../core/input/objects.ts";
import type { Act } from "../../core/journal/act.ts";
import type { Usage } from "../../core/journal/iteration.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { orUndefined } from "../../system/errors.ts";

export type Json = Record<string, unknown>;

/** What one event adds to what is known of a run. */
export interface News {
  /** The agent's latest message, whole. It replaces the one before. */
  text?: string;
  /** Spent since the last event that told of any. */
  usage?: Usage;
  /** Why the run has failed, or false when it has recovered. */
  failure?: string | false;
  /** The model called a tool, so another request will follow. */
  goesOn?: boolean;
  /** True once the program has given its result, and false if it then begins anew. */
  isOver?: boolean;
  /** Its name for this run, by which its own records can be asked. */
  session?: string;
  /** A subagent was used, whose spending is not printed. */
  delegated?: boolean;
  acts?: Act[];
}

/** Under a budget, how often a program's own records are read while it runs. */
export const TALLY_SECONDS = 10;

/** What a program's own records hold of one run. */
export interface Tally {
  /** The agent's, which its output may tell too. */
  own?: Usage;
  subagents: Usage;
}

export interface RunSoFar {
  project: string;
  session: string;
  startedAt: number;
  /** As it was started. */
  command: string;
  /** The stdout of a shell line that runs as the program did, or undefined if that fails. */
  printedBy(line: string): Promise<string | undefined>;
}

/** One program's JSON output. None of its functions throws, whatever the event holds. */
export interface Format {
  name: ProgramName;
  /** Whether this program, and no other, prints such an event. */
  recognises(event: Json): boolean;
  /** The HTTP status of the failed request, where only the exit code tells it. */
  statusOf?(exitCode: number): number | undefined;
  /** For a program that tells what it has spent at SIGINT: matches the command of its own process. */
  interruptible?: RegExp;
  /** The command line by which the program itself stops at this cost, where there is one. */
  withCostCap?(command: string, costUsd: number): string;
  /** For what its output leaves out. Undefined where the records cannot be read. */
  tally?(run: RunSoFar): Promise<Tally | undefined>;
  /** Sentences on what a budget misses with this command line. */
  leavesOut?(command: string, settings: Settings): (string | false | undefined)[];
  /** A reader for the events of one run. */
  reader(): (event: Json) => News | undefined;
}

// These programs change their output often, so a field that is missing or of another type reads as empty.
export const fields = (value: unknown): Json => (isObject(value) ? value : {});
export const string = (value: unknown) => (typeof value === "string" ? value : "");
export const items = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const objects = (value: unknown) => items(value).map(fields);
export const parsed = (json: string) => orUndefined((): unknown => JSON.parse(json));
export const addUp = (...values: unknown[]) =>
  values.reduce<number>((total, value) => total + (Number.isFinite(value) ? Math.max(0, value as number) : 0), 0);

export const blocksOf = (content: unknown, type: string) => objects(content).filter((block) => block.type === type);

/** The words in a message's list of blocks, without thinking and tool calls. */
export const textIn = (content: unknown) =>
  blocksOf(content, "text")
    .map((block) => string(block.text))
    .join("\n");

/** What a message's list of blocks says and thinks. */
export const wordsIn = (content: unknown): Act[] =>
  objects(content).flatMap((block): Act | [] => {
    if (block.type === "thinking") return { kind: "thought", text: string(block.thinking) };
    return block.type === "text" ? { kind: "said", text: string(block.text) } : [];
  });

export const call = (id: unknown, tool: unknown, input: unknown): Act => ({
  kind: "call",
  id: string(id),
  tool: string(tool),
  input,
});

/** `output` is a text, or a list of blocks. */
export const result = (id: unknown, output: unknown, failed: boolean): Act => ({
  kind: "result",
  id: string(id),
  text: string(output) || textIn(output),
  failed,
});

/** The status goes where `isOutage` looks for it. */
export const withStatus = (status: unknown, message: string) =>
  typeof status === "number" && status >= 400 ? `HTTP ${status}: ${message}` : message;

/** The start of a command line, up to `program`, if that is the first thing that it runs. */
export const startOf = (command: string, program: string) =>
  new RegExp(String.raw`^\s*(?:\w+=[^\s'"\`;&|()]*\s+)*(?:[\w.~/@-]*/)?${program}(?=\s)`).exec(command)?.[0];
