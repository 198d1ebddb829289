import { join } from "node:path";
import type { Work } from "../core/journal/events.ts";
import type { Position } from "../core/journal/position.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { someOf } from "../core/text/text.ts";
import { type CommitOptions, commit } from "../git/commit.ts";
import type { PositionKeeper } from "../git/position.ts";
import { stagedAt, withEntries } from "../git/retrace.ts";
import { uncommittedPaths, usersStatus } from "../git/status.ts";
import { rewind } from "./rewind.ts";
import type { Tree } from "./tree.ts";
import { isAtHome, obstacleAt, stagedByUser } from "./whose-work.ts";

/** Commits what the agent has changed so far. A file that also holds uncommitted work of the user's is left out whole. */
export async function commitAgentsWork(tree: Tree, latest: Work, message: string, options: CommitOptions) {
  const { repo, keeper, journal } = tree;
  const { record } = journal;
  const now = await tree.position();
  if (!repo || !keeper || !now || record.onOtherBranch) return undefined;
  const theirs = new Set([...record.userPaths, ...(latest.usersPaths ?? [])]);
  const kept = [...record.iterations.filter(({ discarded }) => !discarded), latest].filter((run) => isAtHome(run, now));
  // The agent may have committed its tampering, which then stays in history until what was put back is committed too.
  const putBack = pathsOf(kept.flatMap((run) => run.putBack)).filter((path) => !theirs.has(path));
  const cutOff = record.saves.filter(({ kind, run }) => kind === "cut-off" && (!run || isAtHome(run, now)));
  const ours = new Set([
    ...pathsOf(kept.flatMap(({ changes }) => changes)),
    ...putBack,
    ...cutOff.flatMap(({ paths }) => paths),
  ]);
  const pending = (await uncommittedPaths(repo)).filter((path) => ours.has(path));
  const onlyStaged = await versionsOnlyStaged(keeper, now, pending);
  const runs = [...cutOff.flatMap(({ run }) => run ?? []), ...kept];
  for (const path of await stagedByUser(keeper, runs, now, onlyStaged)) theirs.add(path);
  const shared = pending.filter((path) => theirs.has(path));
  if (shared.length > 0)
    journal.warn(`Not committed, because you had uncommitted changes there too: ${someOf(shared)}.`);
  const paths = pending.filter((path) => !theirs.has(path));
  if (paths.length === 0) return undefined;

  const obstacle = obstacleAt(now);
  if (obstacle) return void journal.emit({ type: "commit-refused", reason: `${obstacle}.` });
  const replaced = onlyStaged.filter((path) => !theirs.has(path));
  const after = { ...now, index: await withEntries(keeper, now.index, now.commit, replaced) };
  const why = `committing iteration ${latest.number}`;
  await rewind(tree, { why, targets: new Map(), positions: { before: now, after } });
  const log = journal.newLog("commit");
  const result = await tree.outside(() => commit(repo, paths, message, { ...options, log: join(journal.home, log) }));
  if ("failed" in result) journal.emit({ type: "commit-refused", reason: result.failed, log });
  if (!("commit" in result)) return undefined;
  journal.emit({ type: "commit", commit: result.commit, added: result.added });
  return result.commit;
}

/** Those of `paths` whose staged version is neither HEAD's nor the file's, so that a commit of the file would lose it. */
async function versionsOnlyStaged(keeper: PositionKeeper, now: Position, paths: string[]): Promise<string[]> {
  const asked = new Set(paths);
  if (asked.size === 0 || !(await stagedAt(keeper, now)).some((path) => asked.has(path))) return [];
  const entries = await usersStatus(keeper.repo.user);
  return entries.flatMap(({ code, path }) => (asked.has(path) && /^[^ ?]{2}$/.test(code) ? path : []));
}
