import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join, resolve } from "node:path";
import { Refusal, messageOf } from "../core/input/refusal.ts";
import { GUARD_LEVELS, type GuardLevel } from "../core/journal/settings.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { hideRecords, locate } from "../git/workspace.ts";
import { load } from "../system/load.ts";
import { type ProcessOptions, type ProcessResult, runProgram, runShell } from "../system/process/process.ts";
import { findProgram, findShell, shellQuote } from "../system/process/programs.ts";
import { wholeCommand } from "../text/text.ts";
import { type Host, type Input, type Subcommand, isInPi, settingsIn } from "./subcommand.ts";

/** A line for a shell to read, or a program and its arguments. */
type Command = string | string[];

const OPTIONS = { "--guard <level>": "standard, strict (the default) or off" };

export const validate: Subcommand = {
  name: "validate",
  summary: "Say whether the guard allows a command, without running it",
  args: "<command...>",
  options: OPTIONS,
  passThrough: true,
  async run(input, host) {
    const words = wordsOf(input, `${host.prefix} validate`);
    const level = levelOf(input);
    const command = words.length === 1 ? words[0]! : isInPi(host) ? input.text : words;
    const objection = await objectionTo(command, level, host);
    host.print(objection ?? `Allowed (guard: ${level}).`);
    return objection ? 1 : 0;
  },
};

export const run: Subcommand = {
  name: "run",
  summary: "Run a command if the guard allows it, and keep its output in a log",
  args: "[command...]",
  options: OPTIONS,
  passThrough: true,
  async run(input, host) {
    const words = wordsOf(input, `${host.prefix} run`);
    const command = isLine(words, host.project) ? words[0]! : words;
    const objection = await objectionTo(command, levelOf(input), host);
    const shown = typeof command === "string" ? command : command.map(shellQuote).join(" ");
    const operator = isInPi(host) && / (\|\|?|&&|>>?|<) /.exec(input.text.replace(/"[^"]*"|'[^']*'/g, "_"))?.[1];
    if (operator)
      host.warn(`${operator} is handed on as a plain argument. To have a shell read the line, quote all of it.`);

    const log = await openLog(host.project);
    try {
      writeFileSync(log, `$ ${wholeCommand(shown)}\n`);
      if (objection) {
        writeFileSync(log, `${objection}\n`);
        host.warn(objection);
        return 1;
      }
      const result = await start(command, {
        cwd: host.project,
        signal: host.signal,
        onOutput(chunk, stream) {
          writeFileSync(log, chunk);
          host.stream(chunk, stream);
        },
      });
      const code = exitCodeOf(result);
      const failure =
        result.ending === "not-started" ? `${words[0]}: ${code === 127 ? "command not found" : result.detail}` : "";
      if (failure) host.warn(failure);
      writeFileSync(log, `${failure}\n[exit ${code}]\n`);
      return code;
    } finally {
      closeSync(log);
    }
  },
};

function wordsOf({ args }: Input, usage: string): string[] {
  if (!args[0]?.trim()) throw new Refusal(`Give a command, as in: ${usage} npm test`);
  return args;
}

/** The config's `guard` is the level of a loop, and does not loosen these commands. */
function levelOf({ options: { guard = "strict" } }: Input): GuardLevel {
  const level = GUARD_LEVELS.find((known) => known === guard);
  if (!level) throw new Refusal(`--guard must be standard, strict or off, not "${guard}".`);
  return level;
}

/** `ralph run "npm test | tail"`: a lone word with shell syntax in it is a line that no shell has read yet. */
function isLine([word = "", ...rest]: string[], project: string): boolean {
  return rest.length === 0 && shellQuote(word) !== word && !(/[\\/]/.test(word) && findProgram(resolve(project, word)));
}

async function objectionTo(command: Command, level: GuardLevel, host: Host): Promise<string | undefined> {
  const { explain, judgeLine } = await load(() => import("../guard/guard.ts"));
  const { allow, deny } = settingsIn(host);
  const { root } = await locate(host.project);
  const policy = { level, project: host.project, root, allow, deny };
  const verdict = judgeLine(command, policy);
  return verdict.allowed ? undefined : explain(verdict);
}

async function openLog(project: string): Promise<number> {
  await hideRecords(await locate(project));
  const folder = join(project, RECORDS.logs);
  try {
    mkdirSync(folder, { recursive: true });
    return openSync(join(folder, `run-${new Date().toISOString().replace(/[:.]/g, "-")}-${process.pid}.log`), "a");
  } catch (error) {
    throw new Refusal(`Cannot write a log in ${RECORDS.logs}, so nothing was run: ${messageOf(error)}`);
  }
}

function start(command: Command, options: ProcessOptions): Promise<ProcessResult> {
  if (typeof command === "string") return runShell(command, options);
  // Node cannot start npm.cmd and its kind by itself. "$@" hands the words on without reading them.
  if (process.platform === "win32") return runProgram(findShell(), ["-c", 'exec "$@"', "ralph", ...command], options);
  return runProgram(command[0]!, command.slice(1), options);
}

/** As a shell would report it. */
function exitCodeOf({ ending, exitCode, detail = "" }: ProcessResult): number {
  if (ending === "not-started") return detail.includes("ENOENT") ? 127 : 126;
  if (ending === "killed") return 128 + constants.signals[detail as NodeJS.Signals];
  return exitCode ?? 128 + constants.signals.SIGINT;
}
