import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";

/**
 * False when this Pi has loaded this copy already, by its other entry. Pi would number each command, as `/loop:1` and
 * `/loop:2`, and send a plain `/loop` to the model.
 */
export function isFirstLoad(pi: ExtensionAPI): boolean {
  // Another copy does not count: Pi 1.11.0 loads the user's, and drops it unannounced if a trusted project has its own.
  const channel = `pi-ralph-umpire:${realpathSync(fileURLToPath(import.meta.url))}`;
  let isFirst = true;
  pi.events.emit(channel, () => (isFirst = false));
  if (!isFirst) return false;
  const stopAnswering = pi.events.on(channel, (answer) => void (answer as () => void)());
  // Pi 0.73.1 keeps the listeners through a /reload.
  pi.on("session_shutdown", stopAnswering);
  return true;
}
