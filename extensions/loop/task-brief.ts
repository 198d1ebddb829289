import { type Task, isUiTask } from "../core/task.ts";
import { clip, fenced } from "../core/text.ts";
import { uiBrief } from "../planning/ui-brief.ts";
import { readContract } from "../tasks/contract.ts";
import { joinParts, section, wording } from "./brief.ts";

const DETAILS_BYTES = 12_000;

/** The task itself, and the documents that it must keep to. */
export function taskBrief(project: string, task: Task): { task: string; background: string } {
  const contract = readContract(project, task);
  const { command, expected } = task.verification;
  const fields = Object.entries(task.requiredFields).map(([model, names]) => `- ${model}: ${names.join(", ")}`);
  return {
    background: joinParts([
      section("Contract", contract && `${wording("contract")}\n\n${contract}`),
      isUiTask(task) && uiBrief(project),
    ]),
    task: section(
      "Your task",
      joinParts([
        `${task.id === null ? "" : `${task.id}: `}${task.title}`,
        clip(task.details, DETAILS_BYTES),
        fields.length > 0 && `The code must have these fields:\n${fields.join("\n")}`,
        command && `The loop verifies it with:\n${fenced(command)}`,
        expected && `Expected: ${expected}`,
      ]),
    ),
  };
}
