import { Refusal } from "../core/input/refusal.ts";
import { attempt } from "../system/errors.ts";
import type { TaskDocument } from "./document.ts";
import { taskName } from "./pick.ts";
import { type Findings, planRepairs } from "./repairs.ts";

/** Adds what an agent may not do to the file's other lists, such as Task Master's other tags. Throws if it broke one. */
export function withOtherParts(findings: Findings, before: TaskDocument, after: TaskDocument): Findings {
  if (before.part && after.part !== before.part && after.otherParts?.has(before.part))
    throw new Refusal(`the new list "${after.part}" would be read in place of "${before.part}".`);
  const found = [...(before.otherParts ?? [])].flatMap(([name, part]) => {
    const now = after.otherParts?.get(name);
    const earlier = now?.source === part.source ? undefined : attempt(part.read);
    if (!earlier) return [];
    const { offences, edits } = planRepairs(earlier, now?.read() ?? { ...earlier, entries: [] }, undefined);
    // Every tag has a task 1.
    const named = offences.map((one) => ({ ...one, task: { ...one.task, id: `${taskName(one.task)} of "${name}"` } }));
    return [{ offences: named, edits }];
  });
  const all = [findings, ...found];
  return { ...findings, offences: all.flatMap(({ offences }) => offences), edits: all.flatMap(({ edits }) => edits) };
}
