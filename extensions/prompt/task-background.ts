import { Refusal } from "../core/input/refusal.ts";
import { type Task, isUiTask } from "../core/project/task.ts";
import { uiBrief } from "../planning/ui-brief.ts";
import { contractBinds, readContract } from "../tasks/contract.ts";
import { joinParts } from "../text/text.ts";
import { section, wording } from "./parts.ts";

/** The documents that the task must keep to. */
export function taskBackground(project: string, task: Task, list?: string): string {
  const contract = contractBinds(project, list) && section("Contract", contractFor(project, task));
  return joinParts([contract, isUiTask(task) && uiBrief(project)]);
}

/** A contract that broke during the loop is the agent's to mend, and no reason to end it. */
function contractFor(project: string, task: Task): string | undefined {
  try {
    const contract = readContract(project, task);
    return contract && `${wording("contract")}\n\n${contract}`;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return `It cannot be read, so mend it first: ${error.message}`;
  }
}
