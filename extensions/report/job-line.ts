import type { Job } from "../core/journal/job.ts";
import { oneLine } from "../core/text/text.ts";

/** What the user asked for, on one line. */
export function jobLine({ plan, prompt }: Job): string {
  if (plan) return `/${plan.kind} ${oneLine(plan.text, 90)}`;
  return "file" in prompt ? `@${prompt.file}` : oneLine(prompt.text, 100);
}
