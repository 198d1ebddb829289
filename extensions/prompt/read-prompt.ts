import type { Prompt } from "../core/journal/job.ts";
import { Refusal, orRefuse } from "../core/input/refusal.ts";
import { readText } from "../system/files.ts";
import { fileBehind } from "../system/given-path.ts";

/** The prompt as it stands now. Throws a Refusal that names a missing or empty file. */
export function readPrompt(project: string, prompt: Prompt): string {
  if ("text" in prompt) return prompt.text;
  const text = orRefuse(
    () => readText(fileBehind(project, prompt.file)),
    (cause) => `Cannot read the prompt file ${prompt.file}: ${cause}`,
  );
  if (text === undefined) throw new Refusal(`The prompt file ${prompt.file} does not exist.`);
  if (text.trim() === "") throw new Refusal(`The prompt file ${prompt.file} is empty.`);
  if (text.includes("\0")) throw new Refusal(`The prompt file ${prompt.file} is not text.`);
  return text;
}
