// An agent's acts in words: what it is doing now, and the passages of its transcript.
import { isObject } from "../../core/input/objects.ts";
import type { Act } from "../../core/journal/act.ts";
import { oneLine } from "../../text/text.ts";

type Call = Extract<Act, { kind: "call" }>;

/** `isPiece`: it goes on from the passage before, if that has the same heading. */
interface Passage {
  heading: string;
  text: string;
  isPiece?: boolean;
}

const DOING_LENGTH = 200;
/** A program may never report a call's result. */
const MOST_OPEN_CALLS = 100;
/** The field of a tool's input that says most, in the words of the known agent programs. */
const SUBJECTS = ["command", "pattern", "query", "url", "path", "file_path", "filePath", "description"];
const HEADINGS = {
  told: "The agent is told",
  said: "The agent says",
  saying: "The agent says",
  thought: "The agent thinks",
  stdout: "The agent prints",
  stderr: "The agent prints on stderr",
  error: "The run fails",
};

/** The model chooses the name, and it stands in a heading. */
const toolName = (tool: string) => tool.slice(0, 60).replace(/[^\w.-]/g, "_") || "tool";
const asText = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
const short = (text: string) => oneLine(text.slice(0, 5 * DOING_LENGTH), DOING_LENGTH);

/** "bash npm test". */
export function callLine({ tool, input }: Pick<Call, "tool" | "input">): string {
  const subject = isObject(input) && SUBJECTS.map((name) => input[name]).find((value) => typeof value === "string");
  return short(`${toolName(tool)} ${subject || ""}`);
}

function inputText(input: unknown): string {
  if (!isObject(input)) return asText(input);
  const fields = Object.entries(input).map(([name, value]) => [name, asText(value)] as const);
  if (fields.length === 1 && SUBJECTS.includes(fields[0]![0])) return fields[0]![1];
  return fields.map(([name, text]) => `${name}:${text.includes("\n") ? "\n" : " "}${text}`).join("\n");
}

/** Follows the acts of one run. */
export class ActWords {
  private readonly open = new Map<string, { name: string; text: string; since: number }>();
  private atOnce = 0;
  private between: { text: string; since: number };

  constructor(startedAt: number) {
    this.between = { text: "thinking", since: startedAt };
  }

  /** The latest call that has no result yet, or else what it does between calls. */
  get doing(): { text: string; since: number } {
    return [...this.open.values()].at(-1) ?? this.between;
  }

  take(act: Act, at: number): Passage | undefined {
    switch (act.kind) {
      case "doing":
        this.between = { text: short(act.text), since: at };
        return undefined;
      case "call": {
        if (this.open.size >= MOST_OPEN_CALLS) this.open.delete(this.open.keys().next().value!);
        this.atOnce = this.open.size > 0 ? this.atOnce + 1 : 1;
        // Calls that overlap may end in any order, so a number pairs each with its result.
        const name = toolName(act.tool) + (this.atOnce > 1 ? ` (${this.atOnce})` : "");
        this.open.set(act.id, { name, text: callLine(act), since: at });
        return { heading: `The agent calls ${name}`, text: inputText(act.input) };
      }
      case "result": {
        const call = this.open.get(act.id);
        this.open.delete(act.id);
        this.between = { text: "thinking", since: at };
        return { heading: `${act.failed ? "Failure" : "Result"} of ${call?.name ?? "a tool"}`, text: act.text };
      }
      case "saying":
      case "stdout":
      case "stderr":
        return { heading: HEADINGS[act.kind], text: act.text, isPiece: true };
      default:
        return act.text.trim() ? { heading: HEADINGS[act.kind], text: act.text } : undefined;
    }
  }
}
