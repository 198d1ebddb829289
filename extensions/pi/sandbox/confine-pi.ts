// Pi stays outside the sandbox, with its login. In a confined copy its tools are replaced by ones that work inside.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI, ExtensionContext, ToolDefinition } from "@mariozechner/pi-coding-agent";
import { Refusal } from "../../core/input/refusal.ts";
import { listFolder } from "../../system/files.ts";
import { parentFolders } from "../../system/folders.ts";
import { fileBehind } from "../../system/given-path.ts";
import { demandOpen } from "../../system/sandbox/closed.ts";
import { holds, policyAround } from "../../system/sandbox/policy.ts";
import { oneLine, someOf } from "../../text/text.ts";
import { fileTools } from "./file-tools.ts";
import { searchTools } from "./search-tools.ts";
import { shellTool } from "./shell-tool.ts";

const OUR_FOLDER = fileBehind("/", fileURLToPath(new URL("../..", import.meta.url)));
/** Pi has read these into its system prompt, through whatever link. */
const CONTEXT_FILE = /^(?:AGENTS|CLAUDE)[\w.]*\.md$/i;

/**
 * Call it before every run. It does nothing outside a confined copy, where a loop has its Pi to itself. Returns a sentence
 * on what stays outside, and throws if the sandbox cannot hold.
 */
export function confinePi(pi: ExtensionAPI, ctx: ExtensionContext): string[] {
  const policy = policyAround(ctx.cwd);
  if (!policy) return [];
  for (const folder of [ctx.cwd, ...parentFolders(ctx.cwd)].filter((at) => holds(policy.root, at)))
    for (const name of listFolder(folder)) if (CONTEXT_FILE.test(name)) demandOpen(join(folder, name), "read");

  const ours = [shellTool(ctx), ...fileTools(ctx.cwd), ...searchTools(ctx.cwd)] as unknown as ToolDefinition[];
  const active = pi.getActiveTools();
  const unconfined = othersTools(pi);
  for (const tool of ours) if (unconfined.includes(tool.name)) pi.registerTool(tool);
  pi.setActiveTools(active);

  const others = othersTools(pi);
  const taken = others.filter((name) => ours.some((tool) => tool.name === name));
  if (taken.length > 0)
    throw new Refusal(`Another extension has replaced Pi's ${someOf(taken)}, so the sandbox cannot hold. Turn it off.`);
  const outside = others.filter((name) => active.includes(name));
  return outside.length > 0
    ? [`Tools of other extensions run outside the sandbox: ${oneLine(someOf(outside, 20))}.`]
    : [];
}

function othersTools(pi: ExtensionAPI): string[] {
  const isOurs = (path: string) => path.startsWith("/") && holds(OUR_FOLDER, fileBehind("/", path));
  return pi.getAllTools().flatMap(({ name, sourceInfo }) => (isOurs(sourceInfo.path) ? [] : name));
}
