import { flagOptions, usageOf } from "../config/options.ts";
import { aligned } from "../report/table.ts";
import type { Subcommand } from "./subcommand.ts";

const indented = (rows: string[][]) => aligned(rows).map((row) => `  ${row}`);

export function loopHelp(inTerminal: boolean): string {
  return [
    `Usage: ${inTerminal ? "ralph loop" : "/loop"} [flags] <prompt | @file>`,
    `Gives the agent the same job again and again, each time from a clean context. ${inTerminal ? "Ctrl+C" : "/loop again"} stops it.`,
    ...indented(flagOptions(inTerminal).map((option) => [usageOf(option), option.help])),
  ].join("\n");
}

export function commandHelp({ name, args, summary, options = {} }: Subcommand, prefix: string): string {
  if (name === "loop") return loopHelp(!prefix.startsWith("/"));
  const limits = name === "resume" ? flagOptions(!prefix.startsWith("/")).filter((option) => option.onResume) : [];
  const rows = [...Object.entries(options), ...limits.map((option) => [usageOf(option), option.help])];
  return [`Usage: ${[prefix, name, args].filter(Boolean).join(" ")}`, summary, ...indented(rows)].join("\n");
}

export function overview(commands: readonly Subcommand[], prefix: string): string {
  const rows = indented(commands.map(({ name, summary }) => [name, summary]));
  return [`Usage: ${prefix} <subcommand>`, ...rows, `${prefix} help <subcommand> shows its arguments.`].join("\n");
}
