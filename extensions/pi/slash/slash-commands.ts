import { openLoops } from "../../commands/finding/open-loops.ts";
import { loopHelp } from "../../commands/help.ts";
import { invoke } from "../../commands/invoke.ts";
import { beginLoop, planCommand, wantsWorktree } from "../../commands/starting/start.ts";
import type { Host } from "../../commands/subcommand.ts";
import { parseLoopLine } from "../../config/loop-line.ts";
import { Refusal, messageOf } from "../../core/input/refusal.ts";
import { locate } from "../../git/workspace.ts";
import { accountOf } from "../../report/account.ts";
import { nextSteps } from "../../report/text/summary.ts";
import { readLastLoop } from "../../state/journal.ts";
import { worktreesOf } from "../../state/worktrees.ts";
import { orUndefined } from "../../system/errors.ts";
import { load } from "../../system/load.ts";
import { count, oneLine } from "../../text/text.ts";
import { runningLoop } from "../../tree/lock.ts";
import type { ActiveLoop } from "../active-loop.ts";
import type { CommandName } from "./command-names.ts";

/** When one of these is the whole argument of /loop, it means that subcommand. */
export const LOOP_ALIASES = ["stop", "pause", "resume", "status", "log", "undo", "help"];

export const ON_A_WORKTREE = ["merge", "pr", "discard"];

/** Nothing is awaited before a loop starts, so that a second /loop always finds the first. */
export async function runSlashCommand(
  name: CommandName,
  line: string,
  host: Host,
  active?: ActiveLoop,
): Promise<number> {
  switch (name) {
    case "loop":
      return loopCommand(line.trim(), host, active);
    case "ralph": {
      const [, subcommand, rest = ""] = /^\s*(\S*)\s*(.*)$/s.exec(line) ?? [];
      return runSubcommand(subcommand || "help", rest, host);
    }
    case "ralph_mode": {
      const { flags, prompt } = parseLoopLine(line);
      return beginLoop(host, { kind: "start", prompt, flags: { tasks: true, ...flags } });
    }
    case "spec":
    case "ux":
    case "ux_validation":
      return invoke(planCommand(name, `Writes the ${name} files in .agent/`), line, host);
    default:
      return runSubcommand(name, line, host);
  }
}

async function runSubcommand(name: string, line: string, host: Host): Promise<number> {
  const { subcommandNamed } = await load(() => import("../../commands/table.ts"));
  return invoke(subcommandNamed(name), line, host);
}

async function loopCommand(line: string, host: Host, active?: ActiveLoop): Promise<number> {
  const [word = "", ...rest] = line.split(/\s+/);
  const isAlias =
    LOOP_ALIASES.includes(word) &&
    (rest.length === 0 || (word === "undo" && rest.length === 1 && /^\d+$/.test(rest[0]!)));
  // "/loop resume --max 20" is surely no prompt.
  const resumesWithFlags = word === "resume" && rest[0]?.startsWith("--");
  if (line === "help" || line === "--help" || line === "-h") host.print(loopHelp(false));
  else if (active && !resumesWithFlags && wantsWorktree(orUndefined(() => parseLoopLine(line).flags) ?? {}))
    return beginLoop(host, { kind: "start", ...parseLoopLine(line) });
  else if (active && (line === "stop" || !(isAlias || resumesWithFlags))) {
    active.control.stop("Stopped by /loop.");
    active.display?.refresh();
    const ignored =
      line && line !== "stop" ? " The text after /loop started nothing; send it again once the loop has stopped." : "";
    host.print(`The loop will stop after the current iteration; Esc interrupts it.${ignored}`);
  } else if (isAlias || resumesWithFlags) return runSubcommand(word, line.slice(word.length), host);
  else if (ON_A_WORKTREE.includes(line) && worktreesOf(host.project).length > 0)
    throw new Refusal(
      `Did you mean ${host.prefix} ${line}? To start a loop with that word as its prompt, put it in quotes.`,
    );
  else if (line === "") return bareLoop(host);
  else return beginLoop(host, { kind: "start", ...parseLoopLine(line) });
  return 0;
}

/** With no loop in this session's checkout. */
async function bareLoop(host: Host): Promise<number> {
  const open = await openLoops(host.project);
  const own = open.find(({ running, worktree }) => running && worktree.id === host.attached?.id);
  if (own) return runSubcommand("stop", `--loop ${own.worktree.id}`, host);
  const elsewhere =
    open.length > 0 &&
    `\n${count(open.length, "loop has", "loops have")} a worktree; ${host.prefix} status shows more.`;
  host.print(`${loopHelp(false, { onlyMostUsed: true })}\n${elsewhere || (await lastLoop(host))}`);
  return 0;
}

async function lastLoop({ project, prefix }: Host): Promise<string> {
  try {
    if (runningLoop(await locate(project))) return `\nA loop is running in another process; ${prefix} stop ends it.`;
    const record = readLastLoop(project);
    if (!record) return "";
    const account = accountOf(record, { prefix });
    return `\nLast loop: ${account.headline}\n  ${oneLine(account.reason)}\n  ${nextSteps(account)}`;
  } catch (error) {
    return `\n${messageOf(error)}`;
  }
}
