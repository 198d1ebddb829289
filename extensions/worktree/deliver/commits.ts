// Makes a commit for each step of the loop's, on another base. Like a rebase that cannot stop, it ends at a given tree.
import { Refusal } from "../../core/input/refusal.ts";
import { linesOfBlobs } from "../../git/blobs.ts";
import {
  CONFLICT_MARKER,
  commitTree,
  hasConflictMarkers,
  pathsThatDiffer,
  treeOf,
  treeWith,
} from "../../git/commit/history.ts";
import { listTree } from "../../git/entries.ts";
import type { Repo } from "../../git/repo.ts";
import { merge } from "../../git/snapshot/merge.ts";
import type { OwnCommit } from "./rounds.ts";

interface Series {
  /** Each with the message that it is to have. */
  steps: readonly (OwnCommit & { message: string })[];
  onto: string;
  /** The tree of the last commit. */
  result: string;
  /** Paths that stay as `onto` has them. */
  leftOut: readonly string[];
  /** A second series gets the same ids, unless it is signed. */
  keepsDates: boolean;
  /** Why `files` may not follow the commit `parent`, if so. `asItWas` is set where they are just that step's change. */
  objection(parent: string, files: string, asItWas?: OwnCommit): Promise<string | undefined>;
}

const REST = "Add the rest of the loop's work";

/** Returns the last commit. Throws a Refusal where an objection stands against the result itself. */
export async function commitSeries(repo: Repo, series: Series): Promise<string> {
  const { user } = repo;
  const { steps, onto, result, leftOut, objection } = series;
  const start = await treeOf(user, onto);
  if (start === result) return onto;
  const isSigned = (await user.lines(["config", "--bool", "commit.gpgSign"]))[0] === "true";
  const versions = new ConflictedVersions(repo, series);
  /** Paths that have their last version already, since an earlier one was objected to. */
  const settled = new Set<string>();
  let tip = { commit: onto, tree: start };

  for (const [at, step] of steps.entries()) {
    const { merged, conflicts } = await merge(user, step.before, tip.tree, step.after);
    const isOpen = (path: string) => !leftOut.includes(path) && !settled.has(path);
    const applied = await withPaths(repo, merged, onto, leftOut);
    const troubled = await versions.after(at, applied, conflicts.filter(isOpen), step.paths.filter(isOpen));
    let files = at === steps.length - 1 ? result : await withPaths(repo, troubled, result, [...settled]);
    // A task whose files a conflict has given to an earlier commit keeps its own.
    if (files === tip.tree && !(await versions.isAbsorbed(step))) continue;

    let reason = await objection(tip.commit, files, files === applied && conflicts.length === 0 ? step : undefined);
    if (reason && files !== result) {
      for (const path of await pathsThatDiffer(user, tip.tree, files)) settled.add(path);
      files = await withPaths(repo, files, result, [...settled]);
      if (files === tip.tree) continue;
      reason = await objection(tip.commit, files);
    }
    if (reason) throw new Refusal(reason);
    tip = { commit: await commitFor(repo, step, tip.commit, files, { ...series, isSigned }), tree: files };
  }
  if (tip.tree === result) return tip.commit;
  const reason = await objection(tip.commit, result);
  if (reason) throw new Refusal(reason);
  return commitTree(user, result, [tip.commit], REST, { isSigned });
}

const withPaths = (repo: Repo, base: string, source: string, paths: readonly string[]) =>
  paths.length > 0 ? treeWith(repo, base, source, paths) : base;

async function commitFor(
  { user }: Repo,
  { commit, message }: Series["steps"][number],
  parent: string,
  files: string,
  { keepsDates, isSigned }: { keepsDates: boolean; isSigned: boolean },
): Promise<string> {
  const { id, parents, tree, author } = commit;
  const hasSignature = async () => /^gpgsig/m.test((await user.text(["cat-file", "commit", id])).split("\n\n")[0]!);
  const isSame = parents.join() === parent && tree === files && message === commit.message;
  if (isSame && (!isSigned || (await hasSignature()))) return id;
  return commitTree(user, files, [parent], message, { author, keepsDate: keepsDates, isSigned });
}

/**
 * Once a step conflicts in a file, that file is worked out from the other end: as in the result, where someone has
 * resolved the conflict, less the steps that are still to come.
 */
class ConflictedVersions {
  private readonly paths = new Set<string>();
  private backwards?: string[];

  constructor(
    private readonly repo: Repo,
    private readonly series: Series,
  ) {}

  /** `applied`, with the right version of each such file after the step `at`. */
  async after(at: number, applied: string, conflicts: string[], changed: string[]): Promise<string> {
    const { repo, series } = this;
    if (conflicts.includes(".")) return series.result;
    for (const path of conflicts) this.paths.add(path);
    const paths = [...new Set([...conflicts, ...changed])].filter((path) => this.paths.has(path));
    if (paths.length === 0) return applied;
    const version = (this.backwards ??= await this.workBackwards())[at]!;
    const unfit: string[] = [];
    for (const path of paths) if (!(await this.holdsOnlyFitLines(version, path))) unfit.push(path);
    return withPaths(repo, await treeWith(repo, applied, version, paths), series.result, unfit);
  }

  async isAbsorbed({ before, paths }: OwnCommit): Promise<boolean> {
    const conflicted = paths.filter((path) => this.paths.has(path));
    // The step that resolved the conflict has nothing left to say.
    return conflicted.length > 0 && (await hasConflictMarkers(this.repo.user, before, conflicted)).length === 0;
  }

  /** For each step, the result without the later ones. */
  private async workBackwards(): Promise<string[]> {
    const { repo, series } = this;
    const trees = [series.result];
    for (const { before, after, paths } of series.steps.slice(1).toReversed()) {
      const { merged, conflicts } = await merge(repo.user, after, trees[0]!, before);
      const earlier = await withPaths(
        repo,
        merged,
        before,
        conflicts.filter((path) => path !== "."),
      );
      trees.unshift(await withPaths(repo, earlier, trees[0]!, await hasConflictMarkers(repo.user, before, paths)));
    }
    return trees;
  }

  /** Going backwards could bring in a line that the user has dropped or never pushed, or one that was undone. */
  private async holdsOnlyFitLines(version: string, path: string): Promise<boolean> {
    const { user } = this.repo;
    const { steps, onto, result } = this.series;
    const linesIn = async (tree: string) => {
      const id = (await listTree(user, tree, [path])).get(path)?.id;
      return (await linesOfBlobs(user, [id])).get(id ?? "") ?? [];
    };
    const fit = new Set(["", ...(await linesIn(onto)), ...(await linesIn(result))]);
    const lines = (await linesIn(version)).filter((line) => !fit.has(line));
    for (const { before, after } of steps.filter(({ paths }) => lines.length > 0 && paths.includes(path))) {
      const old = new Set(await linesIn(before));
      for (const line of await linesIn(after)) if (!old.has(line)) fit.add(line);
    }
    return lines.every((line) => fit.has(line) && !new RegExp(CONFLICT_MARKER).test(line));
  }
}
