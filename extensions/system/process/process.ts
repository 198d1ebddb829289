import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { orUndefined } from "../errors.ts";
import { wordsToEnter } from "../sandbox/enter.ts";
import { policyAround } from "../sandbox/policy.ts";
import { startTimer } from "../timer.ts";
import { lineToEnd, marking, newMark } from "./mark.ts";
import { endMarked } from "./marked.js";
import { findShell, isWindows } from "./programs.ts";
import { watchdog } from "./watchdog.ts";

export interface ProcessOptions {
  cwd: string;
  /** Added to this process's environment. */
  env?: Record<string, string | undefined>;
  /** Written to stdin. Without it the program has no stdin. */
  input?: string | Uint8Array;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** What may go on once it has exited by itself. By default daemons, which are what has left its process group. */
  mayLeave?: "nothing" | "daemons" | "anything";
  /** In a confined copy a program runs in the sandbox, unless this says "outside". An "agent" gets its login there. */
  sandbox?: "outside" | "agent";
  /** Gets the id of the process, which is also that of its group. */
  onStart?: (pid: number) => void;
  /** Opens Node's IPC channel to the program, and gets the process to talk to. */
  onChannel?: (child: ChildProcess) => void;
  /** Output is not kept: this is the only place that sees it. If it throws, the program is ended and the run rejects. */
  onOutput?: (chunk: Buffer, stream: "stdout" | "stderr") => void;
}

export interface ProcessResult {
  ending: "exited" | "timeout" | "killed" | "aborted" | "not-started";
  /** Null unless it exited by itself. */
  exitCode: number | null;
  /** The signal's name, or why it did not start. */
  detail?: string;
  durationMs: number;
}

const GRACE_MS = 1000;
const liveGroups = new Set<number>();

function killGroup(pid: number, signal: NodeJS.Signals): void {
  if (isWindows) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore" });
  // The group may be gone already.
  else orUndefined(() => process.kill(-pid, signal));
}

function killLiveGroups(): void {
  for (const pid of liveGroups) killGroup(pid, "SIGKILL");
}

function track(pid: number): () => void {
  if (liveGroups.size === 0) process.on("exit", killLiveGroups);
  liveGroups.add(pid);
  return () => {
    liveGroups.delete(pid);
    if (liveGroups.size === 0) process.off("exit", killLiveGroups);
  };
}

/** Runs a program in its own process group. When it ends, so does that group, unless `mayLeave` says otherwise. */
export function runProgram(program: string, args: readonly string[], options: ProcessOptions): Promise<ProcessResult> {
  const { cwd, env, sandbox } = options;
  const policy = sandbox === "outside" ? undefined : policyAround(cwd);
  if (!policy) return runAsGiven(program, args, options);
  return wordsToEnter(policy, { cwd, env, asAgent: sandbox === "agent" }).then(
    ([first, ...words]) => runAsGiven(first!, [...words, program, ...args], { ...options, env: {}, isWrapped: true }),
    (error: Error) => ({
      ending: "not-started",
      exitCode: null,
      detail: `the sandbox: ${error.message}`,
      durationMs: 0,
    }),
  );
}

/** With `isWrapped`, the program is bubblewrap, which ends at a signal before what it runs has had time to. */
function runAsGiven(
  program: string,
  args: readonly string[],
  options: ProcessOptions & { isWrapped?: boolean },
): Promise<ProcessResult> {
  const startedAt = performance.now();
  const result = (ending: ProcessResult["ending"], exitCode: number | null, detail?: string): ProcessResult => ({
    ending,
    exitCode,
    detail,
    durationMs: Math.round(performance.now() - startedAt),
  });
  if (options.signal?.aborted) return Promise.resolve(result("aborted", null));

  return new Promise((resolve, reject) => {
    const notStarted = (error: Error) => resolve(result("not-started", null, error.message));
    let child: ChildProcess;
    try {
      child = spawn(program, args, {
        cwd: options.cwd,
        env: { ...process.env, ...options.env },
        stdio: [
          options.input === undefined ? "ignore" : "pipe",
          "pipe",
          "pipe",
          ...(options.onChannel ? ["ipc" as const] : []),
        ],
        detached: !isWindows,
        windowsHide: true,
      });
    } catch (error) {
      // Node throws some failures (E2BIG, ENOTDIR) and emits the others.
      return notStarted(error as Error);
    }
    child.on("error", notStarted);
    const { pid } = child;
    if (pid === undefined) return;

    options.onStart?.(pid);
    options.onChannel?.(child);
    const untrack = track(pid);
    const timers: NodeJS.Timeout[] = [];
    let cutShort: "timeout" | "aborted" | undefined;
    let outputError: unknown;
    let exited = false;
    const stop = (reason: "timeout" | "aborted") => {
      if (cutShort || exited) return;
      cutShort = reason;
      killGroup(pid, "SIGTERM");
      timers.push(setTimeout(() => killGroup(pid, "SIGKILL"), GRACE_MS));
    };
    const abort = () => stop("aborted");
    options.signal?.addEventListener("abort", abort);
    const { timeoutMs } = options;
    const cancelTimeout = timeoutMs === undefined ? undefined : startTimer(timeoutMs, () => stop("timeout"));

    // A program may exit without reading its input.
    child.stdin?.on("error", () => {}).end(options.input);
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream]?.on("data", (chunk: Buffer) => {
        try {
          if (!outputError) options.onOutput?.(chunk, stream);
        } catch (error) {
          outputError = error;
          abort();
        }
      });
    }
    child.on("exit", (code) => {
      exited = true;
      const spared = cutShort ? options.isWrapped : options.mayLeave === "anything" && code !== null;
      if (!isWindows && !spared) killGroup(pid, "SIGKILL");
      // A daemon that left the group can hold the pipes open for ever.
      timers.push(setTimeout(() => [child.stdout, child.stderr].forEach((pipe) => pipe?.destroy()), GRACE_MS));
    });
    child.on("close", (code, signal) => {
      timers.forEach(clearTimeout);
      if (cutShort && options.isWrapped) killGroup(pid, "SIGKILL");
      cancelTimeout?.();
      options.signal?.removeEventListener("abort", abort);
      untrack();
      if (outputError) reject(outputError);
      else if (cutShort) resolve(result(cutShort, null));
      else resolve(signal ? result("killed", null, signal) : result("exited", code));
    });
  });
}

interface WatchedOptions extends Omit<ProcessOptions, "onStart"> {
  /** What its group gets at once, should this process die first. By default KILL. */
  deathSignal?: "KILL" | "TERM";
}

/**
 * Runs what may run a user's code. It does not outlive this process even after `kill -9`, so it cannot change files under
 * the next. When it is cut short, all that it started ends too, in whatever group.
 */
export async function runWatched(
  program: string,
  args: readonly string[],
  options: WatchedOptions,
): Promise<ProcessResult> {
  const mark = newMark();
  const onDeath = watchdog(`{ kill -s ${options.deathSignal ?? "KILL"} -- "-$subject"; ${lineToEnd(mark)}; }`);
  const env = { ...options.env, ...marking(mark) };
  let result: ProcessResult | undefined;
  try {
    return (result = await runProgram(program, args, { ...options, env, onStart: (pid) => onDeath.arm(String(pid)) }));
  } finally {
    if (result?.ending !== "exited" || options.mayLeave === "nothing") await endMarked(mark);
    onDeath.dismiss();
  }
}

export interface Shell {
  program?: string;
  /** Lines that run before every command. */
  prefix?: string;
}

export function runShell(
  command: string,
  { shell, ...options }: WatchedOptions & { shell?: Shell },
): Promise<ProcessResult> {
  const script = shell?.prefix ? `${shell.prefix}\n${command}` : command;
  return runWatched(shell?.program || findShell(), ["-c", script], options);
}
