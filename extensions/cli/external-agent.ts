import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../core/input/refusal.ts";
import { oneLine } from "../core/text/text.ts";
import type { Agent, Reply, Turn } from "../loop/agent.ts";
import { diskReason } from "../system/errors.ts";
import { runShell } from "../system/process.ts";

const KEPT_BYTES = 64 * 1024;

/** Any program that takes its job on stdin. A new process is a clean context, and its stdout is its closing words. */
export function externalAgent(project: string, command: string): Agent {
  return {
    reset: async () => {},
    fresh: () => externalAgent(project, command),
    run: (message, turn) =>
      runOnce(project, command, message, turn).catch((error) => ({ kind: "failed", detail: messageOf(error) })),
  };
}

async function runOnce(project: string, command: string, message: string, { signal, log, env }: Turn): Promise<Reply> {
  const logFile = writing(log, () => {
    mkdirSync(dirname(join(project, log)), { recursive: true });
    return openSync(join(project, log), "w");
  });
  const ends = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
  const result = await runShell(command, {
    env,
    signal,
    cwd: project,
    input: message,
    onOutput(chunk, stream) {
      writing(log, () => writeFileSync(logFile, chunk));
      ends[stream] = Buffer.concat([ends[stream], chunk]).subarray(-KEPT_BYTES);
    },
  }).finally(() => closeSync(logFile));
  if (result.ending === "aborted") return { kind: "aborted" };
  if (result.exitCode === 0) return { kind: "replied", text: afterEcho(ends.stdout.toString(), message) };
  const how = result.exitCode === null ? `ended with ${result.detail}` : `exited with ${result.exitCode}`;
  const lastWords = (ends.stderr.toString().trim() || ends.stdout.toString().trim()).split("\n").slice(-3).join(" ");
  return {
    kind: "failed",
    detail: `The agent ${how}${lastWords ? `: ${oneLine(lastWords, 300)}` : "."} Its output is in ${log}.`,
  };
}

/** A program that echoes its input would otherwise claim completion with the words of the brief. */
function afterEcho(output: string, message: string): string {
  const echo = message.trim();
  // A message of one line, such as "fix", may well occur inside the reply's own sentences.
  if (echo.includes("\n")) return output.split(echo).at(-1) ?? "";
  const lines = output.split("\n");
  return lines.slice(lines.findIndex((line) => line.trim() === echo) + 1).join("\n");
}

function writing<T>(log: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw new Error(`Cannot write ${log}: ${diskReason(error)}`, { cause: error });
  }
}
