import type { ToolCallEvent } from "@mariozechner/pi-coding-agent";
import { shellQuote } from "../../system/process/programs.ts";

/**
 * Gives one call of Pi's shell tool more variables. Pi's own environment would hand them to the user's `!` commands too.
 * Pi runs the event's first `input`, and shows the model and the user its own copy. Later extensions get another copy,
 * so that their rules see the command as it was written, and what they change there still takes effect.
 */
export function addToShellEnv(event: ToolCallEvent, env: Record<string, string>): void {
  const settings = Object.entries(env).map(([name, value]) => `${name}=${shellQuote(value)}`);
  // A bare `export` would print every variable.
  if (settings.length === 0) return;
  const copy: Record<string, unknown> = { ...event.input };
  Object.defineProperties(event.input, {
    command: { enumerable: true, get: () => `export ${settings.join(" ")}; ${copy.command}` },
    timeout: { enumerable: true, get: () => copy.timeout },
  });
  event.input = copy;
}
