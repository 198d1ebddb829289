// Makes a loop's worktree from the user's files as they are. It writes nothing to their checkout, index or branch.
import { existsSync, mkdirSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { makeCopy } from "../copy/make.ts";
import { copiesThatFit, neededBy, newCopy, refuseListOutside, taskFiles } from "../copy/place.ts";
import { type Survey, survey } from "../copy/survey.ts";
import { Refusal } from "../core/input/refusal.ts";
import type { Job } from "../core/journal/job.ts";
import { branchName } from "../core/journal/position.ts";
import { isLoopsOwn } from "../git/paths.ts";
import { hideRecords, locate } from "../git/place.ts";
import { operationIn } from "../git/position/operation.ts";
import { currentBranch, head, listRefs } from "../git/refs.ts";
import { type Repo, openRepo } from "../git/repo.ts";
import { journalFolders } from "../state/journal-folders.ts";
import { type Worktree, projectIn, saveWorktree, worktreesOf } from "../state/worktrees.ts";
import { findWorkTree } from "../system/work-tree.ts";
import { firstCommits } from "./first-commit.ts";

const FILLER = /^(?:a|an|the|to|of|in|on|for|and|md|json|ya?ml)$/;

/** The user's repository, if a worktree can be made from it. */
export async function openCheckout(project: string): Promise<{ repo: Repo; base: string }> {
  const place = await locate(project);
  if (!place.inGit) throw new Refusal("A worktree needs a git repository. Run git init and make a commit first.");
  const repo = await openRepo(place);
  const base = await head(repo);
  if (!base) throw new Refusal("A worktree starts from a commit, and this branch has none yet. Commit first.");
  const operation = operationIn(repo.place);
  if (operation) throw new Refusal(`A ${operation} is under way in your checkout. Finish or abort it first.`);
  return { repo, base };
}

interface Planned {
  worktree: Worktree;
  files: Survey;
}

/** Refuses what can be known to fail. Nothing is left behind by it but git objects. */
export async function planWorktree(repo: Repo, base: string, id: string, job: Job, words: string): Promise<Planned> {
  const { root: checkout, prefix } = repo.place;
  const copy = newCopy(repo.place, id);
  const inTree = (file: string) => posix.join(prefix, file);
  refuseListOutside(repo.place, job);
  // Ticks must reach the branch even where git ignores the list.
  const lists = taskFiles(job);
  const files = await survey(repo, neededBy(repo.place, job));
  copiesThatFit(copy.root, files.bytes);
  const paths = [...files.uncommitted, ...lists.map(inTree).filter((path) => existsSync(join(checkout, path)))];
  const { first, start } = await firstCommits(
    repo,
    base,
    paths.filter((path) => !isLoopsOwn(path)),
  );
  const [branch, current] = await Promise.all([freeBranch(repo, words), currentBranch(repo)]);
  const background = Boolean(job.settings.background);
  return {
    files,
    worktree: {
      ...copy,
      branch,
      base,
      baseBranch: current ? branchName(current) : undefined,
      first,
      start,
      background,
    },
  };
}

async function freeBranch(repo: Repo, words: string): Promise<string> {
  const parts =
    words
      .normalize("NFKD")
      .toLowerCase()
      .replace(/\p{M}/gu, "")
      .match(/[a-z\d]+/g) ?? [];
  const name =
    parts
      .filter((word) => !FILLER.test(word))
      .slice(0, 4)
      .join("-")
      .slice(0, 40)
      .replace(/-$/, "") || "loop";
  const taken = new Set([
    ...(await listRefs(repo, "refs/heads/")).map(({ ref }) => branchName(ref)),
    // A pull request of an earlier loop may still be open there.
    ...(await listRefs(repo, "refs/remotes/")).map(({ ref }) => ref.split("/").slice(3).join("/")),
    ...worktreesOf(repo.place.root).map(({ branch }) => branch),
  ]);
  // Git cannot have both a branch "ralph" and a folder of that name.
  const stem = `ralph${taken.has("ralph") ? "-" : "/"}${name}`;
  for (let number = 1; ; number++) {
    const branch = number === 1 ? stem : `${stem}-${number}`;
    if (!taken.has(branch)) return branch;
  }
}

export async function makeWorktree(repo: Repo, { worktree, files }: Planned): Promise<void> {
  const { place } = repo;
  const { root, branch, first, start = first } = worktree;
  await hideRecords(place);
  files.warnings.push(...(await makeCopy(repo, worktree, files, { commit: start, branch })));
  mkdirSync(join(findWorkTree(root)!.gitDir, "ralph"), { recursive: true });
  worktree.journals = relative(place.commonDir, journalFolders(projectIn(worktree), { toWrite: true }).records);
  saveWorktree(place.root, worktree);
}
