import { join } from "node:path";
import type { Work } from "../core/journal/iteration.ts";
import type { Position } from "../core/journal/position.ts";
import { agentsRuns, keptRuns } from "../core/journal/runs.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { type CommitOptions, commit } from "../git/commit/commit.ts";
import { SKIPPED_HOOK, SKIPPED_HOOK_LABEL, hasSkippedHook, preCommitLine } from "../git/commit/confined-hooks.ts";
import { treeWithFiles } from "../git/commit/history.ts";
import { pathsOfCommit } from "../git/commit/users-index.ts";
import type { PositionKeeper } from "../git/position/position.ts";
import { indexWith, stagedAt } from "../git/position/retrace.ts";
import { head } from "../git/refs.ts";
import { uncommittedPaths, usersStatus } from "../git/status.ts";
import { withTemporary } from "../git/temporary.ts";
import { oneLine, someOf } from "../text/text.ts";
import { commitUnhooked, isOnOwnBranch } from "./branch.ts";
import { withReasons, withheldAmong } from "./private/withheld.ts";
import type { Tree } from "./tree.ts";
import { isOnItsBranch, obstacleAt, stagedByUser } from "./whose-work.ts";

/** Commits what the agent has changed so far. A file that also holds uncommitted work of the user's is left out whole. */
export async function commitAgentsWork(tree: Tree, latest: Work, message: string, options: CommitOptions) {
  const { repo, keeper, journal } = tree;
  const { record } = journal;
  const now = await tree.position();
  if (!repo || !keeper || !now || tree.journal.lane.onOtherBranch) return undefined;
  if (record.job.worktree && !obstacleAt(now) && !(await isOnOwnBranch(tree))) return undefined;
  const theirs = new Set([...record.userPaths, ...(latest.usersPaths ?? [])]);
  const kept = keptRuns(record).filter(({ work }) => !work || isOnItsBranch(work, now));
  const own = isOnItsBranch(latest, now) ? [latest] : [];
  const runs = [...agentsRuns(kept), ...own];
  // The agent may have committed its tampering, which then stays in history until what was put back is committed too.
  const putBack = runs.flatMap((run) => pathsOf(run.putBack)).filter((path) => !theirs.has(path));
  const ours = new Set([...kept.flatMap(({ paths }) => paths), ...pathsOf(own[0]?.changes), ...putBack]);
  const pending = (await uncommittedPaths(repo)).filter((path) => ours.has(path));
  const onlyStaged = await versionsOnlyStaged(keeper, now, pending);
  for (const path of await stagedByUser(keeper, runs, now, onlyStaged)) theirs.add(path);
  const shared = pending.filter((path) => theirs.has(path));
  if (shared.length > 0)
    journal.warn(`Not committed, because you had uncommitted changes there too: ${someOf(shared)}.`);
  const agents = pending.filter((path) => !theirs.has(path));
  const withheld = agents.length > 0 ? await withheldAmong(tree, agents, shared) : new Map<string, string>();
  for (const path of withheld.keys()) if (tree.isBookkeeping(path)) theirs.add(path);
  const named = new Map([...withheld].filter(([path]) => !theirs.has(path)));
  if (named.size > 0) journal.warn(`Not committed: ${withReasons(named)}.`);
  const paths = agents.filter((path) => !withheld.has(path));
  if (paths.length === 0) {
    // Should the user commit those files later, `merge` finds the task's place among the commits by this one.
    const isPlaceKept = record.job.worktree && latest.changes.some(({ path }) => named.has(path));
    return isPlaceKept && !obstacleAt(now) ? commitUnhooked(tree, [], message) : undefined;
  }

  const obstacle = obstacleAt(now);
  if (obstacle) return void journal.emit({ type: "commit-refused", reason: `${obstacle}.` });
  const replaced = onlyStaged.filter((path) => !theirs.has(path));
  const after = { ...now, index: await indexWith(keeper, now.index, now.commit, replaced) };
  const why = `committing iteration ${latest.number}`;
  await tree.move({ why, targets: new Map(), positions: { before: now, after } });
  const log = journal.newLog("commit");
  const told = { log: join(journal.home, log), onSkippedHook: () => noteSkippedHook(tree) };
  const result = await tree.outside(() => commit(repo, paths, message, { ...options, ...told }));
  if ("failed" in result && record.job.worktree) {
    if (options.signal?.aborted) return commitUnhooked(tree, paths, message);
    return commitAnyway(tree, paths, message, { reason: result.failed, log }, options);
  }
  if ("failed" in result) journal.emit({ type: "commit-refused", reason: result.failed, log });
  if (!("commit" in result)) return undefined;
  journal.emit({ type: "commit", commit: result.commit, added: result.added });
  return result.commit;
}

function noteSkippedHook({ journal }: Tree): void {
  const listed = { label: SKIPPED_HOOK_LABEL, names: ["a commit hook of yours"] };
  if (!hasSkippedHook(journal.record)) journal.emit({ type: "warning", text: SKIPPED_HOOK, listed });
}

/**
 * On the loop's own branch each task gets its commit, whatever kept git from making it. If that was the content,
 * `merge` and `pr` ask the hook again.
 */
async function commitAnyway(
  tree: Tree,
  paths: string[],
  message: string,
  refusal: { reason: string; log: string },
  { timeoutMs = Infinity, ...options }: CommitOptions,
) {
  const { journal } = tree;
  const repo = tree.repo!;
  const { exitCode } = await withTemporary(repo.place.privateDir, async (index) => {
    await repo.user.bytes(["read-tree", await treeWithFiles(repo, (await head(repo))!, paths)], { index });
    const env = { ...options.env, GIT_INDEX_FILE: index };
    return tree.run(preCommitLine(repo.place.root), { ...options, env, timeoutMs, log: journal.newLog("commit") });
  });
  const commit = await commitUnhooked(tree, paths, message);
  if (exitCode !== 0) journal.emit({ type: "commit-refused", ...refusal });
  else if (commit) {
    journal.emit({ type: "commit", commit, added: await pathsOfCommit(repo, commit, "--diff-filter=A") });
    const cause = oneLine(refusal.reason.split("\n").at(-1)!, 200);
    journal.warn(
      `git commit failed, though no hook objects to the content, so the loop made the commit itself: ${cause}`,
    );
  }
  return commit;
}

/** Those of `paths` whose staged version is neither HEAD's nor the file's, so that a commit of the file would lose it. */
async function versionsOnlyStaged(keeper: PositionKeeper, now: Position, paths: string[]): Promise<string[]> {
  const asked = new Set(paths);
  if (asked.size === 0 || !(await stagedAt(keeper, now)).some((path) => asked.has(path))) return [];
  const entries = await usersStatus(keeper.repo.user);
  return entries.flatMap(({ code, path }) => (asked.has(path) && /^[^ ?]{2}$/.test(code) ? path : []));
}
