import { isObject } from "../../core/input/objects.ts";
import type { Act } from "../../core/journal/act.ts";
import type { Usage } from "../../core/journal/events.ts";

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
  acts?: Act[];
}

/** One program's JSON output. None of its functions throws, whatever the event holds. */
export interface Format {
  name: string;
  /** Matches a command line that asks for this output. */
  command: RegExp;
  tellsCost: boolean;
  /** Whether this program, and no other, prints such an event. */
  recognises(event: Json): boolean;
  /** The HTTP status of the failed request, where only the exit code tells it. */
  statusOf?(exitCode: number): number | undefined;
  /** A reader for the events of one run. */
  reader(): (event: Json) => News | undefined;
}

// These programs change their output often, so a field that is missing or of another type reads as empty.
export const fields = (value: unknown): Json => (isObject(value) ? value : {});
export const string = (value: unknown) => (typeof value === "string" ? value : "");
export const items = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const addUp = (...values: unknown[]) =>
  values.reduce<number>((total, value) => total + (Number.isFinite(value) ? Math.max(0, value as number) : 0), 0);

/** The words in a message's list of blocks, without thinking and tool calls. */
export const textIn = (content: unknown) =>
  items(content)
    .map(fields)
    .flatMap((block) => (block.type === "text" ? string(block.text) : []))
    .join("\n");

/** What a message's list of blocks says and thinks. */
export const wordsIn = (content: unknown): Act[] =>
  items(content)
    .map(fields)
    .flatMap((block): Act | [] => {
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
