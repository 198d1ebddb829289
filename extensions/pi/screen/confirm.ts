import { join } from "node:path";
import { type ExtensionContext, getAgentDir } from "@mariozechner/pi-coding-agent";
import { Refusal } from "../../core/input/refusal.ts";
import { isTrusted, trust } from "../../state/trust.ts";
import { wholeCommand } from "../../text/text.ts";

/** Throws a Refusal unless the user accepts the commands from project files. `typed` are their own. */
export async function confirmCommands(
  { cwd, ui }: ExtensionContext,
  fromFiles: string[],
  typed: string[],
  signal: AbortSignal,
): Promise<void> {
  const file = join(getAgentDir(), "ralph-trusted-commands");
  const question = "This project's files name commands that the loop will run. Allow them?";
  const list = fromFiles.map((command) => `$ ${wholeCommand(command)}`).join("\n");
  if (!isTrusted(file, cwd, fromFiles) && !(await ui.confirm(question, list, { signal }))) {
    throw new Refusal("The project's commands were not allowed, so nothing was started.");
  }
  trust(file, cwd, [...fromFiles, ...typed]);
}
