import { relative } from "node:path";
import { isProtected } from "../../checks/protection.ts";
import { oneLine } from "../../core/text/text.ts";
import { load } from "../../system/load.ts";
import type { ToolCall } from "../agent.ts";
import type { Loop } from "../loop.ts";
import { checkoutsBehind } from "../../tree/checkouts.ts";

/** A function that says why a call must not run, if so, and puts each block into the journal. */
export async function loadGuard(loop: Loop): Promise<(call: ToolCall) => string | undefined> {
  const { guard: level = "standard", allow, deny } = loop.settings;
  if (level === "off") return () => undefined;
  const { explain, judgeFileWrite, judgeLine } = await load(() => import("../../guard/guard.ts"));
  const { root } = loop.tree.workspace.place;
  const { rules } = loop.tree;
  const checkouts = checkoutsBehind(loop.tree, loop.coordinator.tree);
  const branch = loop.worker ? undefined : loop.job.worktree?.branch;
  const policy = {
    level,
    allow,
    deny,
    root,
    copyOf: checkouts.length > 0 ? { checkouts, branch } : undefined,
    project: loop.tree.project,
    isProtected: (path: string) => isProtected(rules, relative(root, path).replaceAll("\\", "/")),
  };
  return (call) => {
    const verdict = "shell" in call ? judgeLine(call.shell, policy) : judgeFileWrite(call.write, policy);
    if (verdict.allowed) return undefined;
    loop.journal.emit({
      type: "blocked-call",
      rule: verdict.rule,
      subject: oneLine("shell" in call ? call.shell : call.write, 300),
    });
    return explain(verdict);
  };
}

/** A command that turned up in a project file mid-loop asks nobody: it must pass the guard, like the agent's own. */
export async function newCommandGuard(loop: Loop): Promise<(command: string) => string | undefined> {
  const guard = await loadGuard(loop);
  return (command) => (loop.job.shownCommands.includes(command) ? undefined : guard({ shell: command }));
}
