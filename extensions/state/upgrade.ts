import type { JournalEntry, Standing } from "../core/journal/events.ts";

// Release 0.1.0 told these cases apart by their wording alone.
const QA_OBJECTION = "QA must pass before the job is done.";
const CUT_OFF = "the cut-off iteration";

function tagObjections(standing: Standing): void {
  standing.objectors ??= standing.objections.includes(QA_OBJECTION) ? ["qa"] : [];
}

/** Fills in the tags that an older release did not write. The journal itself stays as it is. */
export function upgraded(entry: JournalEntry): JournalEntry {
  if (entry.type === "baseline") tagObjections(entry.standing);
  if (entry.type === "iteration") tagObjections(entry.iteration);
  if (entry.type === "saved") entry.save.kind ??= entry.save.why.startsWith(CUT_OFF) ? "cut-off" : "put-back";
  return entry;
}
