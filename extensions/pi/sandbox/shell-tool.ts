import {
  type BashOperations,
  type ExtensionContext,
  createBashToolDefinition,
  createLocalBashOperations,
} from "@mariozechner/pi-coding-agent";
import { MAX_FILE_BYTES, readBytes } from "../../system/files.ts";
import { runProgram } from "../../system/process/process.ts";
import { findShell, shellQuote } from "../../system/process/programs.ts";
import { closedPathsIn, whyClosed } from "../../system/sandbox/closed.ts";
import { wordsToEnter } from "../../system/sandbox/enter.ts";
import { policyAround } from "../../system/sandbox/policy.ts";
import { shellOf } from "../project-settings.ts";

const TAIL_BYTES = 20_000;
/** A device or a pipe may never end. */
const STEP = { maxBytes: 10 * MAX_FILE_BYTES, timeoutMs: 120_000 };

function explained(output: string, cwd: string): string {
  const closed = closedPathsIn(output, cwd);
  return closed.length > 0 ? `\n${whyClosed(closed)}\n` : "";
}

/** What a short script prints in the sandbox around `cwd`. Throws its error, with the cause if that is a closed path. */
export async function runInside(
  cwd: string,
  script: string,
  words: string[],
  input?: string | Buffer,
): Promise<Buffer> {
  const printed = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let bytes = 0;
  const { exitCode, ending, detail } = await runProgram("/bin/sh", ["-c", script, "sh", ...words], {
    cwd,
    input,
    env: { LC_MESSAGES: "C" },
    timeoutMs: STEP.timeoutMs,
    onOutput(chunk, stream) {
      if ((bytes += chunk.length) > STEP.maxBytes)
        throw new Error("That is too large. Read a part of it with the shell.");
      printed[stream].push(chunk);
    },
  });
  if (exitCode === 0) return Buffer.concat(printed.stdout);
  const error = Buffer.concat(printed.stderr).toString().trim() || (detail ?? ending);
  throw new Error(error + explained(error, cwd));
}

/** Pi's `bash`. The user's prefix runs inside too, since it may read files of the project. */
export function shellTool(ctx: ExtensionContext) {
  const { program = findShell(), prefix } = shellOf(ctx);
  const local = createLocalBashOperations({ shellPath: program });
  const exec: BashOperations["exec"] = async (command, cwd, options) => {
    const words = [...(await wordsToEnter(policyAround(ctx.cwd)!, { cwd })), program, "-c", command];
    let tail = Buffer.of();
    const onData = (data: Buffer) => {
      tail = Buffer.concat([tail, data]).subarray(-TAIL_BYTES);
      options.onData(data);
    };
    const result = await local.exec(`exec ${words.map(shellQuote).join(" ")}`, cwd, { ...options, onData });
    options.onData(Buffer.from(explained(tail.toString(), cwd)));
    return result;
  };
  const tool = createBashToolDefinition(ctx.cwd, { operations: { exec }, commandPrefix: prefix });
  // Pi keeps a long output in the machine's temp folder, and tells the agent to read it there.
  const execute: typeof tool.execute = async (id, input, signal, onUpdate, context) => {
    let file: string | undefined;
    const noting: typeof onUpdate = (update) => {
      file = update.details?.fullOutputPath ?? file;
      onUpdate?.(update);
    };
    const bringIn = async () => file && runInside(ctx.cwd, 'cat > "$1"', [file], readBytes(file, STEP.maxBytes));
    return tool.execute(id, input, signal, noting, context).finally(() => bringIn().catch(() => {}));
  };
  return { ...tool, execute };
}
