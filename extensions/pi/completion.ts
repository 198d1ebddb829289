import type { AutocompleteItem } from "@mariozechner/pi-tui";
import { flagOptions, usageOf } from "../config/options.ts";
import { GUARD_LEVELS } from "../core/journal/settings.ts";
import type { CommandName } from "./command-names.ts";
import { LOOP_ALIASES } from "./slash-commands.ts";

/** Completes the last word. Pi replaces the whole argument with an item's value, so each carries the words before it. */
export async function complete(name: CommandName, typed: string): Promise<AutocompleteItem[] | null> {
  const word = /\S*$/.exec(typed)![0];
  const before = typed.slice(0, typed.length - word.length);
  const items = (await candidates(name, before.split(/\s+/).filter(Boolean), word)).filter(({ value }) =>
    value.startsWith(word),
  );
  // With the list open, Enter would pick an item and not send the line.
  if (items.length === 0 || items.some(({ value }) => value === word)) return null;
  return items.map((item) => ({ ...item, value: before + item.value }));
}

async function candidates(name: CommandName, earlier: string[], word: string): Promise<AutocompleteItem[]> {
  if (earlier.at(-1) === "--guard") return GUARD_LEVELS.map((value) => ({ value, label: value }));
  const wantsFlag =
    word.startsWith("--") && word !== "--" ? !earlier.includes("--") : word === "--" && earlier.length === 0;
  const wantsSubcommand = earlier.length === 0 && (name === "ralph" || (name === "loop" && word.length >= 2));
  if (!wantsFlag && !wantsSubcommand) return [];

  const { SUBCOMMANDS } = await import("../commands/table.ts");
  if (!wantsFlag) {
    const offered = SUBCOMMANDS.filter((command) => name === "ralph" || LOOP_ALIASES.includes(command.name));
    return offered.map((command) => ({ value: command.name, label: command.name, description: command.summary }));
  }
  const target = name === "ralph" ? earlier[0] : name;
  const command = SUBCOMMANDS.find((candidate) => candidate.name === target);
  if (command && !command.ownFlags) {
    return Object.entries(command.options ?? {}).map(([label, description]) => ({
      value: /--[\w-]+/.exec(label)![0],
      label,
      description,
    }));
  }
  const options = flagOptions(false).filter((option) => target !== "resume" || option.onResume);
  return options.map((option) => ({ value: option.flags[0]!, label: usageOf(option), description: option.help }));
}
