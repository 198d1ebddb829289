import { chmodSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parseLoopArguments } from "../config/loop-line.ts";
import type { LaunchFlags } from "../config/options.ts";
import { Refusal } from "../core/input/refusal.ts";
import { readText, writeWhole } from "../system/files.ts";
import { shellQuote } from "../system/programs.ts";
import { renderTemplate } from "../system/templates.ts";
import type { Host } from "./subcommand.ts";

const MARK = "Written by ralph loop";

// PowerShell takes curly single quotes for quotes too.
const powershellQuote = (word: string) => `'${word.replace(/['‘’‚‛]/g, "$&$&")}'`;

const LAUNCHERS = {
  bash: { file: "ralph-loop.sh", quote: (args: string[]) => args.map(shellQuote).join(" "), start: "" },
  // Without a BOM, Windows PowerShell reads a script in the system's code page.
  powershell: {
    file: "ralph-loop.ps1",
    quote: (args: string[]) => args.map(powershellQuote).join(", "),
    start: "\ufeff",
  },
};

/** The same word may also be part of the prompt. */
function isLauncherFlag(args: readonly string[], index: number): boolean {
  if (args[index] !== "--bash" && args[index] !== "--powershell") return false;
  const other = args[index] === "--bash" ? "--powershell" : "--bash";
  return isDeepStrictEqual(parseLoopArguments(args.with(index, other)).prompt, parseLoopArguments(args).prompt);
}

/** Writes scripts that run `ralph loop` with these arguments. A script that someone else wrote is never replaced. */
export function writeLaunchers(host: Host, args: readonly string[], wanted: LaunchFlags): void {
  const kept = args.filter((_, index) => !isLauncherFlag(args, index));
  const launchers = (["bash", "powershell"] as const).filter((kind) => wanted[kind]).map((kind) => LAUNCHERS[kind]);
  const foreign = launchers.find(({ file }) => readText(join(host.project, file))?.includes(MARK) === false);
  if (foreign) throw new Refusal(`${foreign.file} exists and was not written by this command. Move it away first.`);
  for (const { file, quote, start } of launchers) {
    writeWhole(
      join(host.project, file),
      start + renderTemplate(`launchers/${file}`, { mark: MARK, args: quote(kept) }),
    );
    chmodSync(join(host.project, file), 0o755);
    host.print(`Wrote ${file}.`);
  }
}
