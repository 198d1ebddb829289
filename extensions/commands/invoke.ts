import { Command, CommanderError } from "commander";
import { EXIT_CODES, EXIT_REFUSED } from "../core/journal/outcome.ts";
import { Refusal } from "../core/input/refusal.ts";
import { splitWords, typedText } from "../config/words.ts";
import { commandHelp } from "./help.ts";
import type { Host, Input, Subcommand } from "./subcommand.ts";

const asksForHelp = (word?: string) => word === "--help" || word === "-h";

/** Runs a subcommand on what follows its name: a line typed in Pi, or the words that a shell has split. */
export async function invoke(command: Subcommand, given: string | string[], host: Host): Promise<number> {
  const line = typeof given === "string" ? given : undefined;
  const typed = splitWords(line ?? "");
  const words = typeof given === "string" ? typed.map((word) => word.text) : given;
  // Further on, the word may belong to a prompt, a note or another program.
  if ((command.ownFlags || command.passThrough ? words.slice(0, 1) : words).some(asksForHelp)) {
    host.print(commandHelp(command, host.prefix));
    return 0;
  }
  const { args, options } = command.ownFlags ? { args: words, options: {} } : parseOptions(command, words, host.prefix);
  // When the arguments stand together in the line, their own spacing and quotes are kept.
  const start = [words.length - args.length, 0].find((index) =>
    args.every((arg, offset) => arg === words[index + offset]),
  );
  const text =
    line === undefined || start === undefined
      ? args.join(" ")
      : typedText(line, typed.slice(start, start + args.length));
  return (await command.run({ args, options, text, line }, host)) ?? 0;
}

function parseOptions(command: Subcommand, words: string[], prefix: string): Pick<Input, "args" | "options"> {
  const parser = new Command(command.name)
    .helpOption(false)
    .exitOverride()
    .configureOutput({ outputError() {} });
  if (command.args) parser.arguments(command.args);
  for (const [flags, description] of Object.entries(command.options ?? {})) parser.option(flags, description);
  if (command.passThrough) parser.passThroughOptions();
  try {
    parser.parse(words, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    throw new Refusal(`${command.name}: ${error.message.replace(/^error: /, "")}\n${commandHelp(command, prefix)}`);
  }
  return { args: parser.args, options: parser.opts() };
}

export function exitCodeFor(error: unknown): number {
  return error instanceof Refusal ? EXIT_REFUSED : EXIT_CODES.error;
}
