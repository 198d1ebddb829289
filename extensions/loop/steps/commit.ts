import type { Settled } from "../../core/journal/events.ts";
import { summaryOf } from "../../core/rules/summaries.ts";
import { oneLine, someOf } from "../../core/text/text.ts";
import type { Loop } from "../loop.ts";

/** Commits what the loop has changed so far. A file that also holds uncommitted work of the user's is left out whole. */
export async function commitWork(loop: Loop, iteration: Settled): Promise<string | undefined> {
  const { record, control, settings } = loop;
  const { repository } = loop.tree.workspace;
  if (!repository) return undefined;
  const theirs = new Set(record.userPaths);
  const kept = [...record.iterations.filter(({ discarded }) => !discarded), iteration];
  const changed = kept.flatMap(({ changes }) => changes);
  // The agent may have committed its tampering, which then stays in history until what was put back is committed too.
  const putBack = kept.flatMap((earlier) => earlier.putBack).filter(({ path }) => !theirs.has(path));
  const cutOff = record.saves.flatMap(({ kind, paths }) => (kind === "cut-off" ? paths : []));
  const ours = new Set([...[...changed, ...putBack].map(({ path }) => path), ...cutOff]);
  const pending = (await repository.uncommittedPaths()).filter((path) => ours.has(path));
  const shared = pending.filter((path) => theirs.has(path));
  if (shared.length > 0)
    loop.journal.warn(`Not committed, because you had uncommitted changes there too: ${someOf(shared)}.`);
  const paths = pending.filter((path) => !theirs.has(path));
  if (paths.length === 0) return undefined;

  const subject = oneLine(iteration.task?.title ?? (summaryOf(iteration) || `Iteration ${iteration.number}`), 72);
  const message = `${subject}\n\nIteration ${iteration.number} of the loop ${record.id}.`;
  const options = { signal: control.signal, timeoutMs: settings.checkTimeout, env: loop.processes.env };
  const result = await loop.tree.outside(() => repository.commit(paths, message, options));
  if ("failed" in result) loop.journal.warn(`Could not commit: ${oneLine(result.failed, 300)}`);
  return "commit" in result ? result.commit : undefined;
}
