// Pi loads this file at every start, so all that a command needs is imported on first use.
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { COMMANDS, type CommandName } from "./command-names.ts";
import type { Session } from "./session.ts";

export function registerCommands(pi: ExtensionAPI): void {
  let session: Promise<Session> | undefined;
  const load = () => (session ??= import("./session.ts").then(({ Session }) => new Session(pi)));
  for (const [name, description] of Object.entries(COMMANDS) as [CommandName, string][]) {
    pi.registerCommand(name, {
      description,
      getArgumentCompletions: async (typed) => (await import("./completion.ts")).complete(name, typed),
      handler: async (line, ctx) => (await load()).handle(name, line, ctx),
    });
  }
}
