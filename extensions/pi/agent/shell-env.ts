import type { ToolCallEvent } from "@mariozechner/pi-coding-agent";
import { powershellQuote, shellQuote } from "../../system/process/programs.ts";

const inBash = ([name, value]: [string, string]) => `export ${name}=${shellQuote(value)}; `;
const inPowerShell = ([name, value]: [string, string]) => `\${env:${name}} = ${powershellQuote(value)}; `;

/**
 * Gives one call of a shell tool of Pi's more variables. Pi's own environment would hand them to the user's `!` commands too.
 * Pi runs the event's first `input`, and shows the model and the user its own copy. Later extensions get another copy,
 * so that their rules see the command as it was written, and what they change there still takes effect.
 */
export function addToShellEnv(event: ToolCallEvent, env: Record<string, string>): void {
  const setting = event.toolName === "powershell" ? inPowerShell : inBash;
  const settings = Object.entries(env).map(setting).join("");
  if (!settings) return;
  const copy: Record<string, unknown> = { ...event.input };
  Object.defineProperties(event.input, {
    command: { enumerable: true, get: () => `${settings}${copy.command}` },
    timeout: { enumerable: true, get: () => copy.timeout },
  });
  event.input = copy;
}
