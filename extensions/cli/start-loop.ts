import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { interruptOn, printEnding, printEntry } from "../commands/headless.ts";
import { Refusal } from "../core/input/refusal.ts";
import { HANDOVER, type Handover } from "../core/journal/handover.ts";
import type { LoopRequest } from "../core/journal/job.ts";
import { Control } from "../loop/control.ts";
import { resumable } from "../state/journal.ts";
import { findProgram, findShell } from "../system/programs.ts";
import { budgetWarnings } from "./programs/budgets.ts";
import { externalAgent } from "./programs/external-agent.ts";

const SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];
const SIGNAL_EXIT_BASE = 128;

/** Runs a whole loop from the terminal, and returns its exit code. */
export function startLoop(project: string, request: LoopRequest, model?: string): Promise<number> {
  const job = request.kind === "start" ? request : resumable(project).job;
  const command = job.agentCommand;
  if (command && model) throw new Refusal("--model chooses Pi's model, and this loop runs another agent program.");
  if (command) return withAgent(project, request, command);
  return withPi(project, request.kind === "start" ? { ...request, model } : request, model ?? job.model);
}

async function withAgent(project: string, request: LoopRequest, command: string): Promise<number> {
  const { runLoop } = await import("../loop/driver.ts");
  const control = new Control();
  const giveBack = interruptOn(SIGNALS, control);
  try {
    const record = await runLoop(request, {
      project,
      control,
      agent: externalAgent(project, command),
      vet: (settings) => budgetWarnings(command, settings),
      onEntry: printEntry,
    });
    return printEnding(record);
  } finally {
    giveBack();
  }
}

async function withPi(project: string, request: LoopRequest, model?: string): Promise<number> {
  const pi = findProgram("pi");
  if (!pi) throw new Refusal("There is no pi on PATH. Install Pi, or name another agent program with --agent CMD.");
  const file = join(tmpdir(), `ralph-${randomUUID()}.json`);
  writeFileSync(file, JSON.stringify({ request, parent: process.pid } satisfies Handover), { flag: "wx", mode: 0o600 });
  // This entry has a command of its own, so it does not clash with a copy of the extension that Pi already loads.
  const entry = fileURLToPath(new URL("../pi/terminal-entry.ts", import.meta.url));
  const flags = [...(model ? ["--model", model] : []), ...(request.approve ? ["--approve"] : [])];
  const args = ["-e", entry, ...flags, "-p", `/${HANDOVER.command}`];
  // On Windows npm installs pi as a script, which only a shell can start.
  const [program, ...all] =
    process.platform === "win32" ? [findShell(), "-c", 'exec pi "$@"', "pi", ...args] : [pi, ...args];
  const env = {
    ...process.env,
    [HANDOVER.variable]: file,
    ...(process.platform === "win32" && { MSYS2_ARG_CONV_EXCL: `/${HANDOVER.command}` }),
  };
  const child = spawn(program ?? pi, all, { cwd: project, env, stdio: ["ignore", "inherit", "inherit"] });
  // On Windows every signal kills at once, and Pi gets a Ctrl+C from the console anyway.
  const forward = (signal: NodeJS.Signals) =>
    (process.platform !== "win32" || signal !== "SIGINT") && child.kill(signal);
  for (const signal of SIGNALS) process.on(signal, forward);
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    if (code === null) return SIGNAL_EXIT_BASE + constants.signals[signal];
    // The entry removes the file, so this Pi failed to start, or is another program of that name.
    if (existsSync(file) && code < SIGNAL_EXIT_BASE)
      throw new Error(`${pi} ended with exit code ${code} before it took the loop.`);
    return code;
  } finally {
    for (const signal of SIGNALS) process.off(signal, forward);
    rmSync(file, { force: true });
  }
}
