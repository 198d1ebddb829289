// What `ralph loop` has Pi load, whether or not the extension is installed there too.
import * as host from "@mariozechner/pi-coding-agent";
import { readHandover, takeHandover, watchParent } from "../commands/starting/hand-over.ts";
import { printError } from "../commands/headless.ts";
import { HANDOVER } from "../core/journal/handover.ts";
import { stopped } from "../core/journal/outcome.ts";
import { prepareModel } from "./child/prepare-model.ts";
import { trustsProject } from "./project-settings.ts";
import { Session } from "./session.ts";

const UNTRUSTED =
  "Pi does not trust this project, so it ignores the settings, extensions and skills in .pi/ and .agents/. --approve trusts them for this run.";

type Trust = { trusted: "yes" | "no" | "undecided" };

/** Pi 1.10.0 has these. */
interface WithTrust {
  ProjectTrustStore: new (agentDir: string) => { get(folder: string): boolean | null };
  on(event: "project_trust", handler: () => Trust): void;
}

/** A worktree is trusted as the user's checkout is. */
function sharedTrust(): Trust {
  const { checkout } = readHandover();
  const decision = checkout
    ? new (host as unknown as WithTrust).ProjectTrustStore(host.getAgentDir()).get(checkout)
    : null;
  return { trusted: decision === null ? "undecided" : decision ? "yes" : "no" };
}

export default function terminalEntry(pi: host.ExtensionAPI): void {
  const session = new Session(pi);
  const firstParent = process.ppid;
  // Pi 0.73.1 trusts every project, and would refuse the flag.
  if (!("ProjectTrustStore" in host)) pi.registerFlag("approve", { type: "boolean" });
  else (pi as unknown as WithTrust).on("project_trust", sharedTrust);
  pi.registerCommand(HANDOVER.command, {
    description: "Runs the loop that the ralph command hands over",
    async handler(_line, ctx) {
      const { request, parent, access } = takeHandover();
      if (trustsProject(ctx) === false) printError(UNTRUSTED);
      const stopWatching = watchParent(parent, firstParent, () => {
        session.loop?.control.interrupt(
          stopped(access ? "The Pi that started it was closed." : "The ralph command was killed."),
        );
        return session.loop !== undefined;
      });
      await session.perform(ctx, async ({ startLoop }) => {
        if (access) await prepareModel(ctx, access);
        return startLoop(request);
      });
      stopWatching();
    },
  });
}
