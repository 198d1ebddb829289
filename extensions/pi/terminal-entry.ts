// What `ralph loop` has Pi load, whether or not the extension is installed there too.
import { readFileSync } from "node:fs";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { HANDOVER, type Handover } from "../core/handover.ts";
import { stopped } from "../core/outcome.ts";
import { Session } from "./session.ts";

const PARENT_CHECK_MS = 500;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export default function terminalEntry(pi: ExtensionAPI): void {
  const session = new Session(pi);
  pi.registerCommand(HANDOVER.command, {
    description: "Runs the loop that the ralph command hands over",
    async handler(_line, ctx) {
      const { request, parent } = JSON.parse(readFileSync(process.env[HANDOVER.variable] ?? "", "utf8")) as Handover;
      delete process.env[HANDOVER.variable];
      // A loop whose `ralph` was killed must not go on unseen.
      const watch = setInterval(
        () => isAlive(parent) || session.loop?.control.interrupt(stopped("The ralph command was killed.")),
        PARENT_CHECK_MS,
      );
      await session.perform(ctx, (host) => host.startLoop(request));
      clearInterval(watch);
    },
  });
}
