import type { Iteration } from "../core/journal/events.ts";
import { summaryOf } from "../core/rules/summaries.ts";
import { oneLine, someOf } from "../core/text/text.ts";
import type { Run } from "./run.ts";
import { cutOffPaths } from "../history/timeline.ts";

/** Commits what the loop has changed so far. A file that also holds uncommitted work of the user's is left out whole. */
export async function commitWork(run: Run, iteration: Iteration): Promise<string | undefined> {
  const { record, control, settings } = run;
  const { repository } = run.workspace;
  if (!repository) return undefined;
  const theirs = new Set(record.userPaths);
  const kept = [...record.iterations.filter(({ discarded }) => !discarded), iteration];
  const changed = kept.flatMap(({ changes }) => changes);
  // The agent may have committed its tampering, which then stays in history until what was put back is committed too.
  const putBack = kept.flatMap((earlier) => earlier.putBack).filter(({ path }) => !theirs.has(path));
  const ours = new Set([...[...changed, ...putBack].map(({ path }) => path), ...cutOffPaths(record)]);
  const pending = (await repository.uncommittedPaths()).filter((path) => ours.has(path));
  const shared = pending.filter((path) => theirs.has(path));
  if (shared.length > 0) run.warn(`Not committed, because you had uncommitted changes there too: ${someOf(shared)}.`);
  const paths = pending.filter((path) => !theirs.has(path));
  if (paths.length === 0) return undefined;

  const subject = oneLine(iteration.task?.title ?? (summaryOf(iteration) || `Iteration ${iteration.number}`), 72);
  const message = `${subject}\n\nIteration ${iteration.number} of the loop ${record.id}.`;
  run.stale = true;
  const result = await repository.commit(paths, message, { signal: control.signal, timeoutMs: settings.checkTimeout });
  if ("failed" in result) run.warn(`Could not commit: ${oneLine(result.failed, 300)}`);
  return "commit" in result ? result.commit : undefined;
}
