import type { Caller } from "../worktree/commands.ts";
import type { Host } from "./subcommand.ts";

/** Ctrl+C is taken over only once a command is run. */
export const callerOf = (host: Host, checkout = host.project): Caller => ({
  checkout,
  shell: host.shell?.(),
  say: (text) => host.print(text),
  get signal() {
    return host.signal;
  },
});
