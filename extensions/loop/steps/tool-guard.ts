import { relative } from "node:path";
import { isProtected } from "../../checks/tampering/protection.ts";
import { shownPath } from "../../system/given-path.ts";
import { load } from "../../system/load.ts";
import { oneLine } from "../../text/text.ts";
import { checkoutsBehind } from "../../tree/checkouts.ts";
import type { ToolCall } from "../agent.ts";
import type { Lane } from "../lane.ts";

/** A function that says why a call must not run, if so, and puts each block into the journal. */
export async function loadGuard(lane: Lane): Promise<(call: ToolCall) => string | undefined> {
  const { guard: level = "standard", allow, deny } = lane.settings;
  if (level === "off") return () => undefined;
  const { explain, judgeFileWrite, judgeLine, judgePowerShell } = await load(() => import("../../guard/guard.ts"));
  const { root } = lane.tree.workspace.place;
  const { rules } = lane.tree;
  const checkouts = checkoutsBehind(lane.tree, lane.main.tree);
  const branch = lane.worker ? undefined : lane.job.worktree?.branch;
  const policy = {
    level,
    allow,
    deny,
    root,
    copyOf: checkouts.length > 0 ? { checkouts, branch } : undefined,
    project: lane.tree.project,
    isProtected: (path: string) => isProtected(rules, relative(root, path).replaceAll("\\", "/")),
  };
  function judge(call: ToolCall) {
    if ("shell" in call) return { subject: call.shell, verdict: judgeLine(call.shell, policy) };
    if ("powershell" in call) return { subject: call.powershell, verdict: judgePowerShell(policy) };
    return { subject: shownPath(call.write, policy.project), verdict: judgeFileWrite(call.write, policy) };
  }
  return (call) => {
    const { subject, verdict } = judge(call);
    if (verdict.allowed) return undefined;
    lane.journal.emit({ type: "blocked-call", rule: verdict.rule, subject: oneLine(subject, 300) });
    return explain(verdict);
  };
}

/** A command that turned up in a project file mid-loop asks nobody: it must pass the guard, like the agent's own. */
export async function newCommandGuard(lane: Lane): Promise<(command: string) => string | undefined> {
  const guard = await loadGuard(lane);
  return (command) => (lane.job.shownCommands.includes(command) ? undefined : guard({ shell: command }));
}
