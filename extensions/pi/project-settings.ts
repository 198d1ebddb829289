import { type ExtensionContext, SettingsManager, getAgentDir } from "@mariozechner/pi-coding-agent";
import type { Shell } from "../system/process/process.ts";

type CreateSettings = (cwd: string, agentDir: string, options: { projectTrusted: boolean }) => SettingsManager;

/** Whether Pi reads the project's `.pi/`. Undefined on Pi 0.73.1, which has no trust and always does. */
export const trustsProject = (ctx: ExtensionContext) => (ctx as { isProjectTrusted?(): boolean }).isProjectTrusted?.();

/** How Pi's own shell tool runs a command. */
export function shellOf(ctx: ExtensionContext): Shell {
  // Without the third argument, Pi 1.10.0 would read the prefix of a project that is not trusted.
  const create: CreateSettings = SettingsManager.create.bind(SettingsManager);
  const settings = create(ctx.cwd, getAgentDir(), { projectTrusted: trustsProject(ctx) ?? true });
  return { program: settings.getShellPath(), prefix: settings.getShellCommandPrefix() };
}
