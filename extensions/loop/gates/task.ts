// What a task asks of itself.
import type { CheckResult } from "../../core/journal/check.ts";
import { checkCommands } from "../../core/journal/job.ts";
import type { Task } from "../../core/project/task.ts";
import { acceptances } from "../../core/rules/results.ts";
import { missingFields } from "../../tasks/contract.ts";
import { taskName } from "../../tasks/pick.ts";
import { someOf } from "../../text/text.ts";
import type { Lane } from "../lane.ts";
import { newCommandGuard } from "../steps/tool-guard.ts";
import { type Gate, verdict } from "./gate.ts";

export const verificationGate = (lane: Lane, { verification: { command } }: Task): Gate => ({
  name: "verification",
  when: "claimed",
  async judge() {
    if (!command) return { status: "passed" };
    const blocked = (await newCommandGuard(lane))(command);
    if (blocked) return verdict(`its verification may not run, and only a person may change it. ${blocked}`);
    const verification = await lane.command(command, "verify");
    return verdict(!verification.passed && "its verification fails.", { evidence: { verification } });
  },
});

/** A command that passes before the task says nothing about it. Of one that is a check too, that is known already. */
export async function ownCommandBefore(
  lane: Lane,
  { verification: { command } }: Task,
): Promise<CheckResult | undefined> {
  if (!command || checkCommands(lane.settings).includes(command) || (await newCommandGuard(lane))(command))
    return undefined;
  const result = await lane.checking(() => lane.command(command, "before"));
  return result.ending === "aborted" ? undefined : result;
}

/** With no check to judge the files as a whole, a worker must not break a task that landed while it worked. */
export const siblingsGate = (lane: Lane): Gate => ({
  name: "siblings",
  when: "claimed",
  onlyIf: ({ checks }) => lane.worker !== undefined && !checks.some(({ passed }) => passed),
  async judge(_candidate, { verification }) {
    const { task } = lane.state;
    const { reopened = [] } = lane.record;
    const passing = new Set([verification?.command]);
    for (const { number, task: other } of acceptances(lane.record)) {
      const command = other?.verification?.command;
      if (!command || passing.has(command) || number < task!.firstIteration || reopened.includes(other.key)) continue;
      const result = await lane.command(command, "verify");
      if (!result.passed)
        return verdict(`it breaks the task ${taskName(other)}, which has landed.`, {
          evidence: { verification: result },
        });
      passing.add(command);
    }
    return { status: "passed" };
  },
});

export const contractGate = ({ tree }: Lane, task: Task): Gate => ({
  name: "contract",
  when: "claimed",
  async judge() {
    const missing = missingFields(tree.project, task, []);
    return verdict(missing.length > 0 && `the contract requires fields that the code lacks: ${someOf(missing, 30)}.`);
  },
});
