// What `ralph loop` has Pi load, whether or not the extension is installed there too.
import { readFileSync, rmSync } from "node:fs";
import * as host from "@mariozechner/pi-coding-agent";
import { printError } from "../commands/headless.ts";
import { HANDOVER, type Handover } from "../core/journal/handover.ts";
import { stopped } from "../core/journal/outcome.ts";
import { trustsProject } from "./project-settings.ts";
import { Session } from "./session.ts";

const PARENT_CHECK_MS = 100;
const UNTRUSTED =
  "Pi does not trust this project, so it ignores the settings, extensions and skills in .pi/ and .agents/. --approve trusts them for this run.";

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Neither the file nor its name is left for the agent's commands. */
function takeHandover(): Handover {
  const file = process.env[HANDOVER.variable] ?? "";
  const handover = JSON.parse(readFileSync(file, "utf8")) as Handover;
  delete process.env[HANDOVER.variable];
  rmSync(file);
  return handover;
}

export default function terminalEntry(pi: host.ExtensionAPI): void {
  const session = new Session(pi);
  const firstParent = process.ppid;
  // Pi 0.73.1 trusts every project, and would refuse the flag.
  if (!("ProjectTrustStore" in host)) pi.registerFlag("approve", { type: "boolean" });
  pi.registerCommand(HANDOVER.command, {
    description: "Runs the loop that the ralph command hands over",
    async handler(_line, ctx) {
      const { request, parent } = takeHandover();
      if (!trustsProject(ctx)) printError(UNTRUSTED);
      // A loop whose `ralph` was killed must not go on unseen. A zombie still answers signals, but has lost its children.
      const watch = setInterval(() => {
        const { loop } = session;
        if (!loop || (process.ppid === firstParent && isAlive(parent))) return;
        clearInterval(watch);
        loop.control.interrupt(stopped("The ralph command was killed."));
      }, PARENT_CHECK_MS);
      await session.perform(ctx, (host) => host.startLoop(request));
      clearInterval(watch);
    },
  });
}
