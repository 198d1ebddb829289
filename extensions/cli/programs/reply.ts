// How a program's run ended, from its exit code and what it printed.
import { isOutage, kindOfError } from "../../core/replies/provider-errors.ts";
import type { Reply } from "../../loop/agent.ts";
import { oneLine } from "../../text/text.ts";
import { withStatus } from "./format.ts";
import { lastFailure, lastLines } from "./plain-output.ts";
import type { Ran } from "./program-run.ts";

/** Claude Code's `--max-turns` and `--max-budget-usd`, in JSON and in plain text, and Gemini CLI's `maxSessionTurns`. */
const OWN_CAP =
  /\breached max(?:imum)? (?:number of |session )?(?:turns|budget)\b|exceeded USD budget|maximum session turns|^error_max_(?:turns|budget)/i;

/** The programs' own words for a full context, and those of the providers whose errors they pass on. */
const OVERFLOW =
  /\b(?:prompt|input) (?:is )?too long|input token count.*exceeds|maximum (?:context|prompt) length|context.length.exceeded|ContextOverflow|(?:exceeds|out of room in) the .{0,20}context (?:window|size)|context.window.exceed/i;

export function replyOf(ran: Ran, log: string): Reply {
  const { ending, detail, json, meter, stdout, stderr } = ran;
  if (ending === "aborted" && !json.isOver) return { kind: "aborted" };
  // One that was stopped after its result is judged by that alone.
  const exitCode = ending === "aborted" ? 0 : ran.exitCode;
  const text = json.text ?? stdout;
  const replied = { kind: "replied", text, stderr: lastLines(stderr) } as const;
  // Whatever its words say of limits, they are no failure.
  if (exitCode === 0 && json.failure === undefined) return replied;

  // Other events hold the words of the model and its tools, which are never the provider's error.
  const printed = json.format === undefined ? stdout : "";
  const words = json.failure || (lastFailure(stderr) ?? lastFailure(lastLines(printed)) ?? lastLines(stderr));
  const cause = withStatus(json.format?.statusOf?.(exitCode ?? 0), words);
  if (endedByItself(exitCode)) {
    const saying = (pattern: RegExp) => [cause, lastLines(printed, 1)].find((said) => pattern.test(said));
    const [cap, overflow] = [saying(OWN_CAP), saying(OVERFLOW)];
    // The reply that reaches a cap may be the agent's last anyway.
    if (cap) return json.text ? replied : { kind: "capped", detail: cap };
    if (overflow) return { kind: "overflow", detail: overflow, atOnce: json.format !== undefined && !meter.hasBegun };
    // The name of a flag, as in "unknown option --timeout", says nothing of a provider.
    if (isOutage(cause.replace(/--[\w-]+/g, ""))) return { kind: "outage", detail: cause, text };
  }
  const exit = exitCode === null ? `ended with ${detail}` : `exited with ${exitCode}`;
  const why = oneLine(cause || lastLines(text), 300);
  const how = `${exitCode === 0 ? "reported a failure" : exit}${why && `: ${why}`}${/[.!?…]$/.test(why) ? "" : "."}`;
  const crashed = exitCode !== 126 && exitCode !== 127 && kindOfError(cause) !== "refusal";
  return { kind: "failed", detail: `The agent ${how} Its output is in ${log}.`, text, crashed };
}

/** A shell gives 126 to 143 for what it could not start or what was killed. Gemini CLI's own codes lie above. */
const endedByItself = (exitCode: number | null) => exitCode !== null && (exitCode < 126 || exitCode > 143);
