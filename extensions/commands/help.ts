import { OPTION_GROUPS, type Option, flagOptions, flagUsage } from "../config/options.ts";
import { aligned } from "../report/text/lines.ts";
import { type Subcommand, isInPi } from "./subcommand.ts";

const EXAMPLE = '--until "npm test" --max-cost 5 Fix the failing tests';

const indented = (rows: string[][]) => aligned(rows).map((row) => `  ${row}`);
const flagRows = (options: readonly Option[]) => options.map((option) => [flagUsage(option), option.help]);
const group = (title: string, rows: string[][]) => ["", `${title}:`, ...indented(rows)];

/** With `onlyMostUsed`, it fits a small window. */
export function loopHelp(inTerminal: boolean, { onlyMostUsed = false } = {}): string {
  const command = inTerminal ? "ralph loop" : "/loop";
  const [mostUsed = [], ...others] = Object.entries(OPTION_GROUPS).map(([title, options]) =>
    group(title, flagRows(flagOptions(inTerminal, options))),
  );
  return [
    `Usage: ${command} [flags] <prompt | @file>`,
    "Gives the agent the same job again and again, each time from a clean context.",
    `${inTerminal ? "Ctrl+C" : "/loop again"} stops it.`,
    "",
    `  ${command} ${EXAMPLE}`,
    ...mostUsed,
    ...(onlyMostUsed ? ["", `${command} help shows the other flags.`] : others.flat()),
  ].join("\n");
}

export function commandHelp({ name, args, summary, options = {} }: Subcommand, prefix: string): string {
  const inTerminal = !isInPi({ prefix });
  if (name === "loop") return loopHelp(inTerminal);
  const limits = name === "resume" ? flagOptions(inTerminal).filter((option) => option.onResume) : [];
  const rows = [...Object.entries(options), ...flagRows(limits)];
  const further = name === "night" ? [`It takes a loop's flags too, which ${prefix} help loop lists.`] : [];
  return [`Usage: ${[prefix, name, args].filter(Boolean).join(" ")}`, summary, ...indented(rows), ...further].join(
    "\n",
  );
}

const summaryRows = (commands: readonly Subcommand[]) =>
  commands.map(({ name, summary }) => [name.padEnd("validate".length), summary]);

/** Short enough to be seen whole above Pi's editor and footer, in a window of 24 rows. */
export function overview(commands: readonly Subcommand[], prefix: string): string {
  return [
    `Usage: ${prefix} <subcommand>, as in: ${prefix} night Add a CSV export`,
    "",
    ...indented(summaryRows(commands)),
    "",
    `${prefix} help --all lists the rest, and ${prefix} help NAME explains one.`,
  ].join("\n");
}

export function everyCommand(groups: Record<string, readonly Subcommand[]>, prefix: string): string {
  return [
    `Usage: ${prefix} <subcommand>`,
    "",
    `  ${isInPi({ prefix }) ? "/loop" : "ralph loop"} ${EXAMPLE}`,
    ...Object.entries(groups).flatMap(([title, commands]) => group(title, summaryRows(commands))),
    "",
    `${prefix} help NAME explains one.`,
  ].join("\n");
}
