import { closeSync, openSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { messageOf } from "../../core/input/refusal.ts";
import type { Usage } from "../../core/journal/events.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { isOutage, kindOfError } from "../../core/replies/provider-errors.ts";
import type { Agent, Reply, Turn } from "../../loop/agent.ts";
import { writing } from "../../system/errors.ts";
import { makeFolder } from "../../system/folders.ts";
import { type ProcessResult, runShell } from "../../system/process/process.ts";
import { oneLine } from "../../text/text.ts";
import { withStatus } from "./format.ts";
import { FORMATS, JsonOutput } from "./json-output.ts";
import { KEPT_BYTES, lastFailure, lastLines, ownOutput } from "./plain-output.ts";

const LAST_LINE_LENGTH = 2000;

/** Any program that takes its job on stdin. A new process is a clean context, and its stdout holds its closing words. */
export function externalAgent(project: string, command: string): Agent {
  const reported: Usage = { tokens: 0, costUsd: 0 };
  let hasReplied = false;
  return {
    reset: async () => {},
    fresh: (_model, folder = project) => externalAgent(folder, command),
    warnings: (settings) => (hasReplied ? uncountedBudgets(reported, settings) : []),
    async run(message, turn) {
      const spend = (usage: Usage) => {
        reported.tokens += usage.tokens;
        reported.costUsd += usage.costUsd;
        return turn.spend(usage);
      };
      try {
        const reply = replyOf(await runOnce(project, command, message, { ...turn, spend }), turn.log);
        hasReplied ||= reply.kind === "replied";
        return reply;
      } catch (error) {
        return { kind: "failed", detail: messageOf(error) };
      }
    },
  };
}

interface Ran extends ProcessResult {
  json: JsonOutput;
  stdout: string;
  stderr: string;
}

async function runOnce(project: string, command: string, message: string, turn: Turn): Promise<Ran> {
  const { log, env } = turn;
  const logFile = writing(log, () => {
    makeFolder(dirname(join(project, log)));
    return openSync(join(project, log), "w", 0o600);
  });
  const overBudget = new AbortController();
  let mayGoOn = true;
  const json: JsonOutput = new JsonOutput(({ usage, goesOn, acts = [] }) => {
    for (const act of acts) {
      turn.show(act);
      // Its last line is all that a program in plain text tells of what it is at.
      const last = act.kind === "stdout" && !json.format && lastLines(act.text.slice(-LAST_LINE_LENGTH), 1);
      if (last && !last.startsWith("{")) turn.show({ kind: "doing", text: `working, after "${oneLine(last, 100)}"` });
    }
    if (usage && (usage.tokens > 0 || usage.costUsd > 0)) mayGoOn = turn.spend(usage);
    // A last reply is paid for, so it is heard out.
    if (goesOn && !mayGoOn) overBudget.abort();
  });
  const ends = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
  const stderr = new StringDecoder();
  turn.show({ kind: "doing", text: "working" });
  const result = await runShell(turn.redirect?.command(command) ?? command, {
    env,
    signal: AbortSignal.any([turn.signal, overBudget.signal]),
    cwd: project,
    input: message,
    onOutput(chunk, stream) {
      writing(log, () => writeFileSync(logFile, chunk));
      ends[stream] = Buffer.concat([ends[stream], chunk]).subarray(-KEPT_BYTES);
      if (stream === "stdout") json.write(chunk);
      else turn.show({ kind: "stderr", text: stderr.write(chunk) });
    },
  }).finally(() => closeSync(logFile));
  json.end();
  const own = (output: Buffer) => ownOutput(output.toString(), message);
  return { ...result, json, stdout: own(ends.stdout), stderr: own(ends.stderr) };
}

function replyOf({ ending, exitCode, detail, json, stdout, stderr }: Ran, log: string): Reply {
  if (ending === "aborted") return { kind: "aborted" };
  const text = json.text ?? stdout;
  // Whatever its words say of limits, they are no failure.
  if (exitCode === 0 && json.failure === undefined) return { kind: "replied", text, stderr: lastLines(stderr) };

  // Other events hold the words of the model and its tools, which are never the provider's error.
  const printed = json.format === undefined ? stdout : "";
  const words = json.failure || (lastFailure(stderr) ?? lastFailure(lastLines(printed)) ?? lastLines(stderr));
  const cause = withStatus(json.format?.statusOf?.(exitCode ?? 0), words);
  // The name of a flag, as in "unknown option --timeout", says nothing of a provider.
  if (endedByItself(exitCode) && isOutage(cause.replace(/--[\w-]+/g, "")))
    return { kind: "outage", detail: cause, text };
  const exit = exitCode === null ? `ended with ${detail}` : `exited with ${exitCode}`;
  const why = oneLine(cause || lastLines(text), 300);
  const how = `${exitCode === 0 ? "reported a failure" : exit}${why && `: ${why}`}${/[.!?…]$/.test(why) ? "" : "."}`;
  const crashed = exitCode !== 126 && exitCode !== 127 && kindOfError(cause) !== "refusal";
  return { kind: "failed", detail: `The agent ${how} Its output is in ${log}.`, text, crashed };
}

/** A shell gives 126 to 143 for what it could not start or what was killed. Gemini CLI's own codes lie above. */
const endedByItself = (exitCode: number | null) => exitCode !== null && (exitCode < 126 || exitCode > 143);

/** What the command line alone tells of the budgets that cannot be counted. */
export function budgetWarnings(command: string, { maxCost, maxTokens }: Settings): string[] {
  if (!maxCost && !maxTokens) return [];
  const format = FORMATS.find((known) => known.command.test(command));
  if (!format) {
    return [
      "An agent program reports no usage in plain text, so only the time budget holds, unless this one prints JSON. See docs/agent-programs.md.",
    ];
  }
  return maxCost && !format.tellsCost
    ? [`${format.name} reports no cost, so the cost budget cannot hold. Use --max-tokens.`]
    : [];
}

/** The same, once a whole run has shown what the program reports. */
function uncountedBudgets(reported: Usage, { maxCost, maxTokens }: Settings): string[] {
  return [
    maxCost && !reported.costUsd && "The agent program reported no cost, so --max-cost does not hold.",
    maxTokens && !reported.tokens && "The agent program reported no tokens, so --max-tokens does not hold.",
  ].filter((warning) => typeof warning === "string");
}
