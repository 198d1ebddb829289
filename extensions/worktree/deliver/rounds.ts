// A task that had several rounds has a commit for each on the loop's branch, and leaves it as one.
import { iterationMarkedIn } from "../../core/journal/commit-mark.ts";
import { isUndone } from "../../core/journal/runs.ts";
import { firstKeyOf } from "../../core/rules/rounds.ts";
import { type Commit, treeWith } from "../../git/commit/history.ts";
import { merge } from "../../git/snapshot/merge.ts";
import type { Held } from "../open.ts";

/** One commit of the loop's. */
export interface OwnCommit {
  commit: Commit;
  before: string;
  after: string;
  paths: string[];
}

/** A later round joins the first, with its own message, which speaks for both. One that builds on work in between stays apart. */
export async function withRoundsJoined({ repo, tree }: Held, steps: readonly OwnCommit[]): Promise<OwnCommit[]> {
  const { record } = tree.journal;
  const taskOf = ({ commit }: OwnCommit) => {
    const number = iterationMarkedIn(commit.message) ?? 0;
    const task = record.iterations[number - 1]?.task;
    // A round that was undone joins none that stays.
    return task && `${isUndone(record, number)} ${firstKeyOf(record, task.key)}`;
  };
  const joined: OwnCommit[] = [];
  const places = new Map<string | undefined, number>();
  for (const step of steps) {
    const key = taskOf(step);
    const at = key === undefined ? undefined : places.get(key);
    const first = at === undefined ? undefined : joined[at];
    // The ticks stay in the order in which they were made.
    const bookkeeping = step.paths.filter((path) => tree.isBookkeeping(path));
    const work = first && (await treeWith(repo, step.after, step.before, bookkeeping));
    const result = work && (await merge(repo.exact, step.before, first.after, work));
    if (!result || result.conflicts.length > 0) {
      places.set(key, joined.push(step) - 1);
      continue;
    }
    const paths = [...new Set([...first.paths, ...step.paths])];
    // With no id, it is no commit that the user's hook has seen.
    joined[at!] = { ...first, commit: { ...step.commit, id: "", parents: [] }, after: result.merged, paths };
  }
  return joined;
}
