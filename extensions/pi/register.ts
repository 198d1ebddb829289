// Pi loads this file at every start, so all that a command needs is imported on first use.
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import type { AutocompleteProvider } from "@mariozechner/pi-tui";
import { load } from "../system/load.ts";
import { inTerminal } from "./in-terminal.ts";
import type { Session } from "./session.ts";
import { COMMANDS, type CommandName } from "./slash/command-names.ts";

export function registerCommands(pi: ExtensionAPI): void {
  let session: Promise<Session> | undefined;
  const open = () => (session ??= load(() => import("./session.ts")).then(({ Session }) => new Session(pi)));
  let project = process.cwd();
  pi.on("session_start", (_event, { cwd, ui }) => {
    project = cwd;
    ui.addAutocompleteProvider(argumentsBeforeFiles);
  });
  let earlier: Promise<void> = Promise.resolve();
  for (const [name, description] of Object.entries(COMMANDS) as [CommandName, string][]) {
    pi.registerCommand(name, {
      description,
      getArgumentCompletions: async (typed) =>
        (await load(() => import("./slash/completion.ts"))).complete(name, typed, project),
      async handler(line, ctx) {
        const handle = async () => (await open()).handle(name, line, ctx);
        if (!inTerminal(ctx)) return handle();
        // Read now, since the context throws once its session has been replaced.
        const { ui } = ctx;
        // Pi 0.73.1 drops a line that is sent while a handler is pending, so ours wait their turn here.
        earlier = earlier.then(handle).catch((error: Error) => ui.notify(error.message, "error"));
      },
    });
  }
}

/** With no list open, Pi's Tab offers only files. */
function argumentsBeforeFiles(current: AutocompleteProvider): AutocompleteProvider {
  return {
    applyCompletion: (...args) => current.applyCompletion(...args),
    shouldTriggerFileCompletion: (...args) => current.shouldTriggerFileCompletion?.(...args) ?? true,
    async getSuggestions(lines, row, column, options) {
      const isOurs = options.force && Object.keys(COMMANDS).some((name) => lines[row]?.startsWith(`/${name} `));
      const found = isOurs && (await current.getSuggestions(lines, row, column, { ...options, force: false }));
      return found || current.getSuggestions(lines, row, column, options);
    },
  };
}
