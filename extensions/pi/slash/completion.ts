import type { AutocompleteItem } from "@mariozechner/pi-tui";
import {
  type Suggestion,
  loopNames,
  restorable,
  tasksToSteer,
  tasksWorkedOn,
  transcribed,
} from "../../commands/suggestions.ts";
import { SUBCOMMANDS } from "../../commands/table.ts";
import { flagOptions, flagUsage } from "../../config/options.ts";
import { splitWords } from "../../config/words.ts";
import { GUARD_LEVELS } from "../../core/journal/settings.ts";
import { load } from "../../system/load.ts";
import type { CommandName } from "./command-names.ts";
import { LOOP_ALIASES, ON_A_WORKTREE } from "./slash-commands.ts";

type Candidate = Suggestion & { label?: string };
type Source = (project: string, loop?: string) => Promise<Suggestion[]>;

/** What can follow `--task`, by subcommand. */
const TASKS = new Map<string | undefined, Source>([
  ["note", tasksToSteer],
  ["diff", tasksWorkedOn],
  ["undo", tasksWorkedOn],
  ["transcript", async (project, loop) => (await transcribed(project, loop)).tasks],
]);

const FIRST_ARGUMENT = new Map<string | undefined, Source>([
  ["skip", (project, loop) => tasksToSteer(project, loop, false)],
  ["restore", restorable],
  ["transcript", async (project, loop) => (await transcribed(project, loop)).iterations],
]);

/** Completes the last word. Pi replaces the whole argument with an item's value, so each carries the words before it. */
export async function complete(name: CommandName, typed: string, project: string): Promise<AutocompleteItem[] | null> {
  const word = /\S*$/.exec(typed)![0];
  const before = typed.slice(0, typed.length - word.length);
  const earlier = splitWords(before).map(({ text }) => text);
  // A list or a journal that cannot be read is for the command itself to report.
  const all = await candidates(name, earlier, word, project).catch(() => []);
  const start = (text: string) => text.replace(/^"/, "").toLowerCase();
  const items = all.filter(({ value }) => start(value).startsWith(start(word)));
  // With the list open, Enter would pick an item and not send the line.
  if (items.length === 0 || items.some(({ value }) => value === word)) return null;
  return items.map(({ value, label = value, description }) => ({ value: `${before}${value} `, label, description }));
}

async function candidates(name: CommandName, earlier: string[], word: string, project: string): Promise<Candidate[]> {
  const isAliased = name === "ralph" || (name === "loop" && LOOP_ALIASES.includes(earlier[0] ?? ""));
  const [target, ...args] = isAliased ? earlier : [name, ...earlier];
  const command = SUBCOMMANDS.find((known) => known.name === target);
  const flags = Object.entries(command?.options ?? {}).map(([label, description]) => ({
    value: /--[\w-]+/.exec(label)![0],
    label,
    description,
  }));
  const valued = flags.filter(({ label }) => label.includes("<")).map(({ value }) => value);
  const hasArgument = args.some((arg, at) => !arg.startsWith("--") && !valued.includes(args[at - 1] ?? ""));
  // The rest is the user's own text.
  if (command?.passThrough && (hasArgument || args.includes("--"))) return [];
  const follows = (flag: string) => args.at(-1) === flag && valued.includes(flag);
  const loop = args.find((_, at) => args[at - 1] === "--loop");

  if (args.at(-1) === "--guard") return GUARD_LEVELS.map((value) => ({ value }));
  if (follows("--loop")) return loopNames(project, !ON_A_WORKTREE.includes(target ?? ""));
  if (follows("--task")) return TASKS.get(target)?.(project, loop) ?? [];
  if (word.startsWith("--")) {
    if (command && !command.ownFlags) return flags;
    // In a prompt, two dashes alone end the flags.
    if (args.includes("--") || (word === "--" && args.length > 0)) return [];
    return [...(await loopFlags(target)), ...flags];
  }
  const firstArgument = FIRST_ARGUMENT.get(target);
  if (firstArgument) return hasArgument || args.includes("--task") ? [] : firstArgument(project, loop);
  const wantsSubcommand =
    name === "ralph"
      ? !target || (target === "help" && word !== "" && args.length === 0)
      : name === "loop" && earlier.length === 0 && word.length >= 2;
  const offered = SUBCOMMANDS.filter((known) => name === "ralph" || LOOP_ALIASES.includes(known.name));
  return wantsSubcommand ? offered.map((known) => ({ value: known.name, description: known.summary })) : [];
}

/** Those of a loop's flags that the command takes. */
async function loopFlags(command?: string): Promise<Candidate[]> {
  const unfit =
    command === "night" ? (await load(() => import("../../commands/starting/night/night.ts"))).NOT_FOR_NIGHTS : [];
  return flagOptions(false)
    .filter(({ key, onResume }) => !unfit.includes(key) && (command !== "resume" || onResume))
    .map((option) => ({ value: option.flags[0]!, label: flagUsage(option), description: option.help }));
}
