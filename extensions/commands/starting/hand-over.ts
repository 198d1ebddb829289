// Runs a loop in a process of its own: a new Pi, or `ralph` for another agent program.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Refusal } from "../../core/input/refusal.ts";
import { HANDOVER, type Handover } from "../../core/journal/handover.ts";
import { EXIT_REFUSED } from "../../core/journal/outcome.ts";
import { clip } from "../../text/text.ts";
import { orUndefined } from "../../system/errors.ts";
import { readPart } from "../../system/files.ts";
import { findProgram, findShell } from "../../system/process/programs.ts";
import { SIGNALS } from "../headless.ts";

const SIGNAL_EXIT_BASE = 128;
const LOOK_EVERY_MS = 20;
const PARENT_CHECK_MS = 100;
const inPackage = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export interface Launch {
  program: string;
  args: string[];
  env?: Record<string, string>;
  access?: Handover["access"];
}

/** Where a loop is to run, and what with. */
export interface Apart extends Pick<Handover, "request" | "checkout"> {
  project: string;
  env?: Record<string, string>;
}

/** This entry has a command of its own, so it does not clash with a copy of the extension that Pi already loads. */
export const piArguments = (flags: string[]) => [
  "-e",
  inPackage("../../pi/terminal-entry.ts"),
  ...flags,
  "-p",
  `/${HANDOVER.command}`,
];

export const ralphItself = (): Launch => ({
  program: process.execPath,
  args: [inPackage("../../cli/ralph.cjs"), HANDOVER.command],
});

export function piOnPath(model?: string, approve?: boolean): Launch {
  const pi = findProgram("pi");
  if (!pi) throw new Refusal("There is no pi on PATH. Install Pi, or name another agent program with --agent CMD.");
  const args = piArguments([...(model ? ["--model", model] : []), ...(approve ? ["--approve"] : [])]);
  if (process.platform !== "win32") return { program: pi, args };
  // On Windows npm installs pi as a script, which only a shell can start.
  return {
    program: findShell(),
    args: ["-c", 'exec pi "$@"', "pi", ...args],
    env: { MSYS2_ARG_CONV_EXCL: `/${HANDOVER.command}` },
  };
}

function start(
  { program, args, access, ...launch }: Launch,
  { project, env, ...rest }: Apart,
  parent?: number,
  output?: number,
) {
  const file = join(tmpdir(), `ralph-${randomUUID()}.json`);
  writeFileSync(file, JSON.stringify({ ...rest, parent, access } satisfies Handover), { flag: "wx", mode: 0o600 });
  const child = spawn(program, args, {
    cwd: project,
    env: { ...process.env, ...env, ...launch.env, [HANDOVER.variable]: file },
    stdio: ["ignore", output ?? "inherit", output ?? "inherit"],
    detached: output !== undefined,
    windowsHide: output !== undefined,
  });
  const exit = async () => {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    if (code === null) return SIGNAL_EXIT_BASE + constants.signals[signal];
    // The entry removes the file, so this Pi failed to start, or is another program of that name.
    if (existsSync(file) && code < SIGNAL_EXIT_BASE)
      throw new Error(`${program} ended with exit code ${code} before it took the loop.`);
    return code;
  };
  return { child, exited: exit().finally(() => rmSync(file, { force: true })) };
}

/** It shares this terminal. Returns the loop's exit code. */
export async function runAttached(launch: Launch, apart: Apart): Promise<number> {
  const { child, exited } = start(launch, apart, process.pid);
  // On Windows every signal kills at once, and Pi gets a Ctrl+C from the console anyway.
  const forward = (signal: NodeJS.Signals) =>
    (process.platform !== "win32" || signal !== "SIGINT") && child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, forward);
  return exited.finally(() => SIGNALS.forEach((signal) => process.off(signal, forward)));
}

interface Unseen {
  /** Takes all that the process prints. */
  log: string;
  /** It goes on when this process has ended. */
  outlives: boolean;
  hasStarted(): boolean;
}

/** Resolves once the loop can no longer be refused. Otherwise it throws what the process said. */
export async function runUnseen(launch: Launch, apart: Apart, { log, outlives, hasStarted }: Unseen): Promise<void> {
  mkdirSync(dirname(log), { recursive: true });
  const output = openSync(log, "a");
  const earlier = statSync(log).size;
  const { child, exited } = start(launch, apart, outlives ? undefined : process.pid, output);
  closeSync(output);
  const ended = exited.catch((error: Error) => error);
  let end: number | Error | undefined;
  while (!hasStarted()) {
    if (end !== undefined) {
      const said = clip(String(readPart(log, earlier, statSync(log).size - earlier)).trim(), 4000, "end");
      const message =
        [said, end instanceof Error && end.message].filter(Boolean).join("\n") ||
        `The loop's process ended with code ${end}.`;
      throw end === EXIT_REFUSED ? new Refusal(message) : new Error(message);
    }
    end = await Promise.race([ended, sleep(LOOK_EVERY_MS, undefined)]);
  }
  child.unref();
}

export const readHandover = () => JSON.parse(readFileSync(process.env[HANDOVER.variable] ?? "", "utf8")) as Handover;

/** Neither the file nor its name is left for the agent's commands. */
export function takeHandover(): Handover {
  const handover = readHandover();
  rmSync(process.env[HANDOVER.variable]!);
  delete process.env[HANDOVER.variable];
  return handover;
}

/** A loop whose starter was killed must not go on unseen. Returns the function that ends the watch. */
export function watchParent(parent: number | undefined, firstParent: number, onGone: () => boolean): () => void {
  if (parent === undefined) return () => {};
  // A zombie still answers signals, but has lost its children.
  const isThere = () => process.ppid === firstParent && orUndefined(() => process.kill(parent, 0));
  // `onGone` says false while there is no loop to stop yet.
  const timer = setInterval(() => !isThere() && onGone() && clearInterval(timer), PARENT_CHECK_MS);
  return () => clearInterval(timer);
}
