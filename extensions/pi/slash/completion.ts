import type { AutocompleteItem } from "@mariozechner/pi-tui";
import { type Suggestion, loopNames, tasksToSteer, tasksWorkedOn } from "../../commands/suggestions.ts";
import { SUBCOMMANDS } from "../../commands/table.ts";
import { flagOptions, flagUsage } from "../../config/options.ts";
import { GUARD_LEVELS } from "../../core/journal/settings.ts";
import type { CommandName } from "./command-names.ts";
import { LOOP_ALIASES, ON_A_WORKTREE } from "./slash-commands.ts";

type Candidate = Suggestion & { label?: string };

/** Completes the last word. Pi replaces the whole argument with an item's value, so each carries the words before it. */
export async function complete(name: CommandName, typed: string, project: string): Promise<AutocompleteItem[] | null> {
  const word = /\S*$/.exec(typed)![0];
  const before = typed.slice(0, typed.length - word.length);
  // A list or a journal that cannot be read is for the command itself to report.
  const all = await candidates(name, before.split(/\s+/).filter(Boolean), word, project).catch(() => []);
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
  const follows = (flag: string) => args.at(-1) === flag && flags.some(({ value }) => value === flag);
  const loop = args.find((_, at) => args[at - 1] === "--loop");
  const isSteering = target === "note" || target === "skip";

  if (args.at(-1) === "--guard") return GUARD_LEVELS.map((value) => ({ value }));
  if (follows("--loop")) return loopNames(project, !ON_A_WORKTREE.includes(target ?? ""));
  if (follows("--task") && target !== "progress") return (isSteering ? tasksToSteer : tasksWorkedOn)(project, loop);
  if (word.startsWith("--")) {
    if (command && !command.ownFlags) return flags;
    // In a prompt, two dashes alone end the flags.
    if (args.includes("--") || (word === "--" && args.length > 0)) return [];
    const options = flagOptions(false).filter((option) => target !== "resume" || option.onResume);
    return [...options.map((it) => ({ value: it.flags[0]!, label: flagUsage(it), description: it.help })), ...flags];
  }
  if (target === "skip" && args.length === (loop ? 2 : 0)) return tasksToSteer(project, loop, false);
  const wantsSubcommand =
    name === "ralph"
      ? !target || (target === "help" && word !== "" && args.length === 0)
      : name === "loop" && earlier.length === 0 && word.length >= 2;
  const offered = SUBCOMMANDS.filter((known) => name === "ralph" || LOOP_ALIASES.includes(known.name));
  return wantsSubcommand ? offered.map((known) => ({ value: known.name, description: known.summary })) : [];
}
