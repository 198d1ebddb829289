import type { Job } from "../core/journal/job.ts";
import { oneLine } from "../core/text/text.ts";

/** What the user asked for. */
export function promptOf({ plan, prompt }: Job): string {
  if (plan) return `/${plan.kind} ${plan.text}`.trim();
  return "file" in prompt ? `@${prompt.file}` : prompt.text;
}

export const jobLine = (job: Job) => oneLine(promptOf(job), 100);
