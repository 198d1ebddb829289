// What a task asks of itself.
import type { Task } from "../../core/project/task.ts";
import { someOf } from "../../core/text/text.ts";
import { missingFields } from "../../tasks/contract.ts";
import type { Loop } from "../loop.ts";
import { newCommandGuard } from "../steps/tool-guard.ts";
import { type Gate, verdict } from "./gate.ts";

export const verificationGate = (loop: Loop, { verification: { command } }: Task): Gate => ({
  name: "verification",
  when: "claimed",
  async judge() {
    if (!command) return { status: "passed" };
    const blocked = (await newCommandGuard(loop))(command);
    if (blocked) return verdict(`its verification may not run, and only a person may change it. ${blocked}`);
    const verification = await loop.command(command, "verify");
    return verdict(!verification.passed && "its verification fails.", { evidence: { verification } });
  },
});

export const contractGate = ({ tree }: Loop, task: Task): Gate => ({
  name: "contract",
  when: "claimed",
  async judge() {
    const missing = missingFields(tree.project, task, []);
    return verdict(missing.length > 0 && `the contract requires fields that the code lacks: ${someOf(missing, 30)}.`);
  },
});
