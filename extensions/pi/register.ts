// Pi loads this file at every start, so all that a command needs is imported on first use.
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { load } from "../system/load.ts";
import { COMMANDS, type CommandName } from "./command-names.ts";
import type { Session } from "./session.ts";

export function registerCommands(pi: ExtensionAPI): void {
  let session: Promise<Session> | undefined;
  const open = () => (session ??= load(() => import("./session.ts")).then(({ Session }) => new Session(pi)));
  let project = process.cwd();
  pi.on("session_start", (_event, { cwd }) => void (project = cwd));
  for (const [name, description] of Object.entries(COMMANDS) as [CommandName, string][]) {
    pi.registerCommand(name, {
      description,
      getArgumentCompletions: async (typed) =>
        (await load(() => import("./completion.ts"))).complete(name, typed, project),
      handler: async (line, ctx) => (await open()).handle(name, line, ctx),
    });
  }
}
