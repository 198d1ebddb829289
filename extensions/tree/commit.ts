import { join } from "node:path";
import type { Work } from "../core/journal/events.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { someOf } from "../core/text/text.ts";
import type { CommitOptions } from "../git/commit.ts";
import type { Tree } from "./tree.ts";
import { isAtHome, obstacleAt } from "./whose-work.ts";

/** Commits what the agent has changed so far. A file that also holds uncommitted work of the user's is left out whole. */
export async function commitAgentsWork(tree: Tree, latest: Work, message: string, options: CommitOptions) {
  const { repository, journal } = tree;
  const { record } = journal;
  const now = await tree.position();
  if (!repository || record.landed) return undefined;
  const theirs = new Set([...record.userPaths, ...(latest.usersPaths ?? [])]);
  const kept = [...record.iterations.filter(({ discarded }) => !discarded), latest].filter((run) => isAtHome(run, now));
  // The agent may have committed its tampering, which then stays in history until what was put back is committed too.
  const putBack = pathsOf(kept.flatMap((run) => run.putBack)).filter((path) => !theirs.has(path));
  const cutOff = record.saves.flatMap(({ kind, paths, run }) =>
    kind === "cut-off" && (!run || isAtHome(run, now)) ? paths : [],
  );
  const ours = new Set([...pathsOf(kept.flatMap(({ changes }) => changes)), ...putBack, ...cutOff]);
  const pending = (await repository.uncommittedPaths()).filter((path) => ours.has(path));
  const shared = pending.filter((path) => theirs.has(path));
  if (shared.length > 0)
    journal.warn(`Not committed, because you had uncommitted changes there too: ${someOf(shared)}.`);
  const paths = pending.filter((path) => !theirs.has(path));
  if (paths.length === 0) return undefined;

  const obstacle = obstacleAt(now);
  if (obstacle) return void journal.emit({ type: "commit-refused", reason: `${obstacle}.` });
  const log = journal.newLog("commit");
  const result = await tree.outside(() =>
    repository.commit(paths, message, { ...options, log: join(journal.home, log) }),
  );
  if ("failed" in result) journal.emit({ type: "commit-refused", reason: result.failed, log });
  if (!("commit" in result)) return undefined;
  journal.emit({ type: "commit", commit: result.commit, added: result.added });
  return result.commit;
}
