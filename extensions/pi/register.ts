// Pi loads this file at every start, so all that a command needs is imported on first use.
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import type { Session } from "./session.ts";

export const COMMANDS = {
  loop: "Repeat a job from a clean context until it is done; /loop again stops it",
  ralph: "Status, log, undo, resume and the rest; /ralph help lists them",
  ralph_mode: "Work through the project's task list, one verified task at a time",
  spec: "Turn a goal into a contract and a task list",
  ux: "Write the UI spec and the brand book",
  ux_validation: "Report where the UI spec, brand book, contract and app disagree",
  strike: "Give the loop a strike",
  unstrike: "Clear the strikes",
  reset: "Hard reset: a new run from a blank context",
};
export type CommandName = keyof typeof COMMANDS;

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
