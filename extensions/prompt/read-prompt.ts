import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Prompt } from "../core/journal/job.ts";
import { Refusal, messageOf } from "../core/input/refusal.ts";
import { readText } from "../system/files.ts";

/** The prompt as it stands now. Throws a Refusal that names a missing or empty file. */
export function readPrompt(project: string, prompt: Prompt): string {
  if ("text" in prompt) return prompt.text;
  let text: string | undefined;
  try {
    text = readText(
      resolve(
        project,
        prompt.file.replace(/^~(?=[\\/])/, () => homedir()),
      ),
    );
  } catch (error) {
    throw new Refusal(`Cannot read the prompt file ${prompt.file}: ${messageOf(error)}`);
  }
  if (text === undefined) throw new Refusal(`The prompt file ${prompt.file} does not exist.`);
  if (text.trim() === "") throw new Refusal(`The prompt file ${prompt.file} is empty.`);
  if (text.includes("\0")) throw new Refusal(`The prompt file ${prompt.file} is not text.`);
  return text;
}
