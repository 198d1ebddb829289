import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Prompt } from "../core/journal/job.ts";
import { Refusal, orRefuse } from "../core/input/refusal.ts";
import { readText } from "../system/files.ts";

/** The prompt as it stands now. Throws a Refusal that names a missing or empty file. */
export function readPrompt(project: string, prompt: Prompt): string {
  if ("text" in prompt) return prompt.text;
  const path = resolve(project, prompt.file.replace(/^~(?=[\\/])/, homedir));
  const text = orRefuse(
    () => readText(path),
    (cause) => `Cannot read the prompt file ${prompt.file}: ${cause}`,
  );
  if (text === undefined) throw new Refusal(`The prompt file ${prompt.file} does not exist.`);
  if (text.trim() === "") throw new Refusal(`The prompt file ${prompt.file} is empty.`);
  if (text.includes("\0")) throw new Refusal(`The prompt file ${prompt.file} is not text.`);
  return text;
}
