import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { oneLine } from "../core/text.ts";
import type { Agent } from "../loop/agent.ts";
import { runShell } from "../system/process.ts";

const KEPT_BYTES = 64 * 1024;

/** Any program that takes its job on stdin. A new process is a clean context, and its stdout is its closing words. */
export function externalAgent(project: string, command: string): Agent {
  return {
    reset: async () => {},
    async run(message, { signal, log }) {
      mkdirSync(dirname(join(project, log)), { recursive: true });
      const logFile = openSync(join(project, log), "w");
      const ends = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
      const result = await runShell(command, {
        signal,
        cwd: project,
        input: message,
        onOutput(chunk, stream) {
          writeFileSync(logFile, chunk);
          ends[stream] = Buffer.concat([ends[stream], chunk]).subarray(-KEPT_BYTES);
        },
      }).finally(() => closeSync(logFile));
      if (result.ending === "aborted") return { kind: "aborted" };
      // A program that echoes its input would otherwise claim completion with the words of the brief.
      if (result.exitCode === 0)
        return { kind: "replied", text: ends.stdout.toString().split(message.trim()).at(-1) ?? "" };
      const how = result.exitCode === null ? `ended with ${result.detail}` : `exited with ${result.exitCode}`;
      const lastWords = (ends.stderr.toString().trim() || ends.stdout.toString().trim())
        .split("\n")
        .slice(-3)
        .join(" ");
      return {
        kind: "failed",
        detail: `The agent ${how}${lastWords ? `: ${oneLine(lastWords, 300)}` : "."} Its output is in ${log}.`,
      };
    },
  };
}
