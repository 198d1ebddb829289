// Node starts a program by forking its whole process, which in Pi takes longer than a git command runs. A small shell
// that stays open forks in a fraction of that time: from a process of 200 MB, a short git command takes 4 ms, not 8.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Readable } from "node:stream";
import type { ProcessResult } from "./process.ts";
import { shellQuote } from "./programs.ts";

export interface ShellJob {
  words: readonly string[];
  /** A shell line to run instead, in which "$@" stands for the words. */
  script?: string;
  cwd: string;
  /** Added to the shell's environment. The names must be ones that a shell can set. */
  env: Record<string, string | undefined>;
  input?: string | Uint8Array;
}

/** As in any shell, a program that a signal ends has an exit code above 128. "killed" means the shell itself. */
interface ShellResult extends Omit<ProcessResult, "durationMs"> {
  stdout: Buffer;
  stderr: Buffer;
}

const MAX_INPUT_BYTES = 8192;
const CODE_DIGITS = 3;

/** Runs short programs that end by themselves, one at a time. It ends with this process, since its stdin closes. */
export class ResidentShell {
  private shell?: ChildProcessWithoutNullStreams;
  private busy = false;

  /** Where there is no /bin/sh, as on Windows, it never takes a job. */
  start(env: NodeJS.ProcessEnv): void {
    if (process.platform === "win32" || this.shell) return;
    const shell = (this.shell = spawn("/bin/sh", [], { cwd: "/", env, detached: true }));
    const forget = () => {
      if (this.shell === shell) this.shell = undefined;
    };
    shell.on("error", forget).on("exit", forget);
    shell.stdin?.on("error", forget);
  }

  stop(): void {
    this.shell?.stdin?.end();
    this.shell = undefined;
  }

  /** Undefined when it cannot take the job now; the caller then starts the program itself. Never rejects. */
  run(job: ShellJob): Promise<ShellResult> | undefined {
    const { shell } = this;
    const input = Buffer.from(job.input ?? "");
    if (!shell?.pid || this.busy || input.length > MAX_INPUT_BYTES) return undefined;
    if ([job.cwd, ...job.words, ...Object.values(job.env)].some((word) => word?.includes("\0"))) return undefined;
    this.busy = true;
    const end = randomUUID();
    shell.stdin.write(`${lineFor(job, input)}; printf '${end}%0${CODE_DIGITS}d' $?; printf ${end} >&2\n`);
    return Promise.all([readUntil(shell.stdout, end, CODE_DIGITS), readUntil(shell.stderr, end, 0)]).then(
      ([stdout, stderr]) => {
        this.busy = false;
        const output = { stdout: stdout.before, stderr: stderr.before };
        if (stdout.after !== undefined) return { ...output, ending: "exited", exitCode: Number(stdout.after) };
        this.stop();
        return { ...output, ending: "killed", exitCode: null, detail: "it was killed" };
      },
    );
  }
}

function lineFor({ words, script = 'exec "$@"', cwd, env }: ShellJob, input: Buffer): string {
  const settings = Object.entries(env).map(([name, value]) =>
    value === undefined ? `unset ${name}` : `export ${name}=${shellQuote(value)}`,
  );
  const program = `(${[`cd -P ${shellQuote(cwd)}`, ...settings, `set -- ${words.map(shellQuote).join(" ")}`, `eval ${shellQuote(script)}`].join(" && ")})`;
  const octal = Array.from(input, (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  return input.length > 0 ? `printf '${octal}' | ${program}` : `${program} </dev/null`;
}

/** Reads up to the mark and `extra` more bytes. `after` is missing when the stream closed first. */
function readUntil(stream: Readable, mark: string, extra: number): Promise<{ before: Buffer; after?: string }> {
  const endLength = mark.length + extra;
  const chunks: Buffer[] = [];
  let tail = "";
  return new Promise((resolve) => {
    const finish = (after?: string) => {
      stream.off("data", onData).off("close", onClose);
      const all = Buffer.concat(chunks);
      resolve({ before: after === undefined ? all : all.subarray(0, -endLength), after });
    };
    const onClose = () => finish();
    const onData = (chunk: Buffer) => {
      chunks.push(chunk);
      tail = (tail + chunk.subarray(-endLength).toString("latin1")).slice(-endLength);
      if (tail.length === endLength && tail.startsWith(mark)) finish(tail.slice(mark.length));
    };
    if (stream.closed) onClose();
    else stream.on("data", onData).on("close", onClose);
  });
}
