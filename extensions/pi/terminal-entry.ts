// What `ralph loop` has Pi load, whether or not the extension is installed there too.
import { readFileSync, rmSync } from "node:fs";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { HANDOVER, type Handover } from "../core/journal/handover.ts";
import { stopped } from "../core/journal/outcome.ts";
import { Session } from "./session.ts";

const PARENT_CHECK_MS = 100;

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

export default function terminalEntry(pi: ExtensionAPI): void {
  const session = new Session(pi);
  const firstParent = process.ppid;
  pi.registerCommand(HANDOVER.command, {
    description: "Runs the loop that the ralph command hands over",
    async handler(_line, ctx) {
      const { request, parent } = takeHandover();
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
