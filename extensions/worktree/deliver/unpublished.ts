// What the user has written, in commits, the stash or uncommitted edits, that a remote lacks.
import { isMarkedBy } from "../../core/journal/commit-mark.ts";
import { branchName } from "../../core/journal/position.ts";
import { commitsIn } from "../../git/commit/history.ts";
import { branchedSince, reflogOf, switchIn } from "../../git/position/reflog.ts";
import { type StashEntry, stashEntries } from "../../git/position/stash.ts";
import { listRefs } from "../../git/refs.ts";
import { gitIn } from "../../git/run.ts";
import { decodeName } from "../../system/file-names.ts";
import { type Marks, marksOfFile } from "../../tree/private/marks.ts";
import { beginningsOf } from "../first-commit.ts";
import type { Held } from "../open.ts";
import type { LoopsWork } from "./work.ts";

const MAX_PATCH_BYTES = 30_000_000;

/** The lines that each such commit adds to each file. `published` are the commits that the remote has. */
export async function unpublishedSources(held: Held, work: LoopsWork, published: readonly string[]): Promise<Marks[]> {
  const { worktree, repo, tree } = held;
  const { user } = repo;
  const tips = await usersBranchTips(held);
  // The user may have amended away what the worktree started from.
  tips.push(...beginningsOf(worktree).map(({ start }) => start));
  const unpushed = await commitsIn(user, [...tips, held.tip], published);
  const commits = unpushed.filter(({ id, message }) => !work.own.has(id) && !isMarkedBy(worktree.id, message));
  const isUsers = (entry: StashEntry) => ![worktree.branch, "(no branch)"].includes(entry.branch);
  const stashed = (await stashEntries(repo)).filter(isUsers);
  // Given a second commit on a line, git takes that for the parent.
  const lines = [
    ...stashed.flatMap(({ commit, base, untracked }) => [`${commit} ${base}`, ...(untracked ? [untracked] : [])]),
    ...commits.map(({ id }) => id).toReversed(),
  ];
  if (lines.length === 0) return [];

  const flags = ["--stdin", "--root", "-r", "-p", "-U0", "--text", "--no-renames", "--no-prefix", "--diff-filter=d"];
  const input = `${lines.join("\n")}\n`;
  const options = { input, maxBytes: MAX_PATCH_BYTES, env: { GIT_NO_LAZY_FETCH: "1" } };
  const patches = (await user.exec(["diff-tree", ...flags], options)).stdout.toString("latin1");
  return patches.split(/^diff --git .*\n/m).flatMap((patch) => {
    const [name, ...added] = Array.from(patch.matchAll(/^\+(.*)/gm), ([, line = ""]) => line);
    const path = decodeName(Buffer.from(name?.slice("++ ".length).trimEnd() ?? "", "latin1"));
    return name && !tree.isBookkeeping(path) ? [marksOfFile(path, added)] : [];
  });
}

/** Not those of loops, nor one that was made during this loop and that the user has never been on: that is an agent's. */
async function usersBranchTips({ repo, tree, checkout }: Held): Promise<string[]> {
  const moves = await reflogOf(gitIn(checkout), "HEAD");
  const visited = new Set(moves.flatMap((move) => Object.values(switchIn(move) ?? {})));
  const startedAt = Date.parse(tree.journal.record.startedAt);
  const tips: string[] = [];
  for (const { id, ref } of await listRefs(repo, "refs/heads/")) {
    if (/^ralph[/-]/.test(branchName(ref))) continue;
    if (visited.has(branchName(ref)) || !(await branchedSince(repo.user, ref, startedAt))) tips.push(id);
  }
  return tips;
}
