// Confines a loop's worktree before anything runs there: at the start, and anew for a resume, a merge and a pull request.
import { readConfig } from "../../config/config-file.ts";
import { checkoutsOf } from "../../copy/redirect.ts";
import { confine } from "../../copy/sandbox/confine.ts";
import { type Job, commandsOf, openingsOf } from "../../core/journal/job.ts";
import type { Worktree } from "../../state/worktrees.ts";
import type { Host } from "../subcommand.ts";

/** Throws a Refusal if the sandbox does not hold. */
export function confineLoop(checkout: string, worktree: Worktree, job: Job): Promise<void> {
  const { settings, agentCommand } = job;
  return confine(worktree, {
    checkouts: checkoutsOf(checkout, worktree.prefix, worktree.root),
    allow: settings.sandboxAllow ?? [],
    commands: commandsOf({ ...job, settings: { ...settings, sandboxAllow: [] } }),
    agentCommand,
  });
}

/** With what the user's config opens by now, since that is the remedy that the loop has named. Returns those entries. */
export async function confineAgain(host: Host, checkout: string, worktree: Worktree, job: Job): Promise<string[]> {
  const { sandboxAllow = [] } = readConfig(checkout).settings;
  const settings = { ...job.settings, sandboxAllow };
  await host.confirm?.(openingsOf(settings), []);
  await confineLoop(checkout, worktree, { ...job, settings });
  return sandboxAllow;
}
