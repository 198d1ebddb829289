// Apart from the other rules, so that a loop's start can ask without loading the Bash parser.
import type { Settings } from "../core/journal/settings.ts";

export const POWERSHELL_TOOL = {
  name: "powershell-tool",
  reason: "is closed during this loop, since the guard reads only Bash",
  instead: "Use the bash tool.",
};

export function refusesPowerShell({ guard, allow, deny }: Pick<Settings, "guard" | "allow" | "deny">): boolean {
  const { name } = POWERSHELL_TOOL;
  return guard !== "off" && (deny.includes(name) || !allow.includes(name));
}
