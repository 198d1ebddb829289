import { Refusal } from "../core/input/refusal.ts";
import { type Task, isUiTask } from "../core/project/task.ts";
import { clip, fenced, joinParts, oneLine } from "../core/text/text.ts";
import { uiBrief } from "../planning/ui-brief.ts";
import { contractBinds, readContract } from "../tasks/contract.ts";
import { section, wording } from "./parts.ts";

const DETAILS_BYTES = 12_000;

/** The task itself, and the documents that it must keep to. */
export function taskBrief(project: string, task: Task, list?: string): { task: string; background: string } {
  const { command, expected } = task.verification;
  const fields = Object.entries(task.requiredFields).map(([model, names]) => `- ${model}: ${names.join(", ")}`);
  return {
    background: joinParts([
      contractBinds(project, list) && section("Contract", contractFor(project, task)),
      isUiTask(task) && uiBrief(project),
    ]),
    task: section(
      "Your task",
      joinParts([
        `${task.id === null ? "" : `${task.id}: `}${task.title}`,
        task.headings?.length ? `Under: ${oneLine(task.headings.join(" > "), 300)}` : "",
        clip(task.details, DETAILS_BYTES),
        fields.length > 0 && `The code must have these fields:\n${fields.join("\n")}`,
        command && `The loop verifies it with:\n${fenced(command)}`,
        expected && `Expected: ${expected}`,
      ]),
    ),
  };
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
