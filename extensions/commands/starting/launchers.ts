import { chmodSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parseLoopArguments } from "../../config/loop-line.ts";
import type { LaunchFlags } from "../../config/options.ts";
import { Refusal } from "../../core/input/refusal.ts";
import { readText, writeWhole } from "../../system/files.ts";
import { powershellQuote, shellQuote } from "../../system/process/programs.ts";
import { renderTemplate } from "../../system/templates.ts";
import type { Host } from "../subcommand.ts";

const MARK = "Written by ralph loop";

const LAUNCHERS = [
  { flag: "bash", file: "ralph-loop.sh", quote: shellQuote, between: " ", start: "" },
  // Without a BOM, Windows PowerShell reads a script in the system's code page.
  { flag: "powershell", file: "ralph-loop.ps1", quote: powershellQuote, between: ", ", start: "\ufeff" },
] as const;

/** The same word may also be part of the prompt. */
function isLauncherFlag(args: readonly string[], index: number): boolean {
  if (args[index] !== "--bash" && args[index] !== "--powershell") return false;
  const other = args[index] === "--bash" ? "--powershell" : "--bash";
  return isDeepStrictEqual(parseLoopArguments(args.with(index, other)).prompt, parseLoopArguments(args).prompt);
}

/** Writes scripts that run `ralph loop` with these arguments. A script that someone else wrote is never replaced. */
export function writeLaunchers(host: Host, args: readonly string[], wanted: LaunchFlags): void {
  const kept = args.filter((_, index) => !isLauncherFlag(args, index));
  const launchers = LAUNCHERS.filter(({ flag }) => wanted[flag]);
  const foreign = launchers.find(({ file }) => readText(join(host.project, file))?.includes(MARK) === false);
  if (foreign) throw new Refusal(`${foreign.file} exists and was not written by this command. Move it away first.`);
  for (const { file, quote, between, start } of launchers) {
    const path = join(host.project, file);
    writeWhole(path, start + renderTemplate(`launchers/${file}`, { mark: MARK, args: kept.map(quote).join(between) }));
    chmodSync(path, 0o755);
    host.print(`Wrote ${file}.`);
  }
}
