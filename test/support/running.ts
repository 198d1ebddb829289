import { spawn } from "node:child_process";
import { clip } from "../../extensions/text/text.ts";
import { matches, watcher } from "./waiting.ts";

export interface StartOptions {
  cwd?: string;
  /** Added to the stage's environment; `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** The time limit, after which the process is killed. */
  timeoutMs?: number;
  /** Leaves stdin open. Otherwise it is closed at once, since `pi -p` reads it to the end first. */
  keepStdin?: boolean;
}

interface Finished {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export type Running = ReturnType<typeof startProcess>;

const TIME_LIMIT_MS = 100_000;
export const GRACE_MS = 2000;

/** Starts a program in a process group of its own, with a time limit. */
export function startProcess(program: string, args: string[], options: StartOptions) {
  const { cwd, env, timeoutMs = TIME_LIMIT_MS, keepStdin } = options;
  const child = spawn(program, args, { cwd, env, detached: process.platform !== "win32" });
  const output = { stdout: "", stderr: "" };
  const describe = () =>
    `$ ${[program, ...args].join(" ")}\nstdout: ${clip(output.stdout, 3000, "end")}\nstderr: ${clip(output.stderr, 3000, "end")}`;
  const watch = watcher(describe);
  let failure: string | undefined;
  let over = false;

  function signalGroup(signal: NodeJS.Signals): void {
    if (over || child.pid === undefined) return;
    try {
      process.kill(-child.pid, signal);
    } catch {
      child.kill(signal); // Windows has no groups.
    }
  }

  /** Asks first: Pi and the loop then end the commands that they started in other groups. */
  async function stop(): Promise<void> {
    signalGroup("SIGTERM");
    const force = setTimeout(() => signalGroup("SIGKILL"), GRACE_MS);
    await closed;
    clearTimeout(force);
  }

  const limit = setTimeout(() => {
    failure = `Still running after ${timeoutMs} ms`;
    void stop();
  }, timeoutMs);
  child.on("error", (error) => (failure = error.message));
  child.stdin.on("error", () => {});
  if (!keepStdin) child.stdin.end();
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      output[stream] += text;
      watch.changed();
    });
  }
  // What a killed process left behind can hold its pipes open.
  child.on("exit", () =>
    setTimeout(() => [child.stdout, child.stderr].forEach((pipe) => pipe.destroy()), GRACE_MS).unref(),
  );
  const closed = new Promise<Finished>((resolve) => {
    child.on("close", (code, signal) => {
      signalGroup("SIGKILL");
      over = true;
      clearTimeout(limit);
      watch.end(failure ?? `The process ended (${signal ?? code})`);
      resolve({ code, signal, ...output });
    });
  });

  return {
    child,
    /** What it has printed so far. */
    output,
    describe,
    stop,
    closed,
    /** Signals the process alone, as `kill` does. */
    kill: (signal: NodeJS.Signals) => void child.kill(signal),
    /** Signals its whole group, as Ctrl+C in a terminal does. */
    signalGroup,
    /** Waits until stdout or stderr holds the text. */
    printed: (pattern: string | RegExp, waitMs?: number) =>
      watch.until(() => matches(output.stdout, pattern) || matches(output.stderr, pattern), waitMs, String(pattern)),
    /** Waits for its end. Rejects if it could not start or ran into its time limit. */
    async finished(): Promise<Finished> {
      const result = await closed;
      if (failure) throw new Error(`${failure}\n${describe()}`);
      return result;
    },
  };
}
