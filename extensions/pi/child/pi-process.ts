// Starts a child Pi, and keeps the next one ready where runs follow each other in one folder.
import type { ChildProcess } from "node:child_process";
import { freemem } from "node:os";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { isMark } from "../../system/process/mark.ts";
import { type ProcessResult, runWatched } from "../../system/process/process.ts";

/** A waiting Pi holds about 100 MB, which the work may need more. */
const SPARE_BYTES = 2 * 1024 ** 3;

interface PiCommand {
  program: string;
  /** Pi's own script, where `program` is Node. */
  script?: string;
  args: string[];
  folder: string;
  env: Record<string, string>;
}

interface PiProcess {
  /** Unset if it could not be started. */
  channel?: ChildProcess;
  onStderr?(chunk: Buffer): void;
  stop(): void;
  exit: Promise<ProcessResult>;
}

/** By folder. */
const standbys = new Map<string, { pi: PiProcess; setting: unknown }>();

function spawnPi({ program, folder, env }: PiCommand, args: string[]): PiProcess {
  const stop = new AbortController();
  const pi: Omit<PiProcess, "exit"> = { stop: () => stop.abort() };
  const exit = runWatched(program, args, {
    cwd: folder,
    // It needs its login. Its tools go into the sandbox.
    sandbox: "outside",
    env,
    signal: stop.signal,
    onChannel: (child) => (pi.channel = child),
    // Its stdout only repeats the last reply.
    onOutput: (chunk, stream) => stream === "stderr" && pi.onStderr?.(chunk),
  });
  return Object.assign(pi, { exit });
}

/** What a process cannot be given once it runs. A run's marks would have it ended with that run. */
function settingOf({ program, script, env }: PiCommand) {
  return { program, script, env: Object.fromEntries(Object.entries(env).filter(([name]) => !isMark(name))) };
}

export function startPi(command: PiCommand): PiProcess {
  const { script, args, env, folder } = command;
  const ready = standbys.get(folder);
  standbys.delete(folder);
  if (ready?.pi.channel?.connected && isDeepStrictEqual(ready.setting, settingOf(command))) {
    ready.pi.channel.send({ args, env, folder }, () => {});
    return ready.pi;
  }
  ready?.pi.stop();
  return spawnPi(command, script ? [script, ...args] : args);
}

/** Gets a process ready for the next `startPi` in this folder. Unless it is taken, it ends when `wanted` aborts. */
export function keepPiReady(command: PiCommand, wanted: AbortSignal): void {
  const { script, folder } = command;
  if (!script || wanted.aborted || standbys.has(folder) || freemem() < SPARE_BYTES) return;
  const setting = settingOf(command);
  const entry = fileURLToPath(new URL("standby-entry.js", import.meta.url));
  const pi = spawnPi({ ...command, env: setting.env }, [entry, script]);
  standbys.set(folder, { pi, setting });
  const forget = () => {
    wanted.removeEventListener("abort", pi.stop);
    if (standbys.get(folder)?.pi === pi) standbys.delete(folder);
  };
  wanted.addEventListener("abort", pi.stop);
  pi.exit.then(forget, forget);
}
