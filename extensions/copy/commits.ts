// Commits that only a copy's HEAD, its log or its index lead to. They would go with the copy.
import { commitTree } from "../git/commit/history.ts";
import { LOOPS_COMMIT, isMade, reflogOf } from "../git/position/reflog.ts";
import { refName } from "../git/refs.ts";
import { type Git, gitIn } from "../git/run.ts";
import { STATUS, parseStatus } from "../git/status.ts";
import type { Copy } from "../state/worktrees.ts";
import { count } from "../text/text.ts";
import { nameOfCopy } from "./rescue.ts";

const COMMITS_NAMED = 3;

const refsOf = ({ id, loop }: Copy) => refName(loop ?? id, "left", id);

/** Gives each such commit a ref, unless it leads to one of `keptAnyway`. */
export async function keepCommits(copy: Copy, keptAnyway: readonly string[] = []): Promise<void> {
  const git = gitIn(copy.root);
  const [head, log, staged] = await Promise.all([
    git.lines(["rev-parse", "--verify", "-q", "HEAD"]),
    reflogOf(git, "HEAD"),
    hasStagedOnly(git),
  ]);
  const tree = staged ? (await git.lines(["write-tree", "--missing-ok"]))[0] : undefined;
  const index = tree && head[0] ? [await commitTree(git, tree, head, "What was staged in the worktree")] : [];
  const beyond = async (commits: string[], refs: string[]) => {
    const input = [...commits, ...keptAnyway.map((commit) => `^${commit}`), ""].join("\n");
    return commits.length > 0 ? git.lines(["rev-list", "--parents", "--stdin", "--not", ...refs], { input }) : [];
  };
  const made = log.flatMap((entry) => (isMade(entry) && entry.action !== LOOPS_COMMIT ? entry.id : []));
  const lines = [
    ...(await beyond([...head, ...index], ["--branches", "--tags", "--remotes"])),
    // The loop has a ref for each commit that it took back itself, and has named it.
    ...(await beyond(made, ["--glob=refs/*"])),
  ];
  const parents = new Set(lines.flatMap((line) => line.split(" ").slice(1)));
  const tips = new Set(lines.map((line) => line.split(" ")[0]!).filter((commit) => !parents.has(commit)));
  const input = Array.from(tips, (commit) => `update ${refsOf(copy)}/${commit.slice(0, 12)} ${commit}\n`).join("");
  if (input) await git.bytes(["update-ref", "--stdin"], { input });
}

/** Some file was staged, and has changed again since. */
async function hasStagedOnly(git: Git): Promise<boolean> {
  const { stdout } = await git.exec([...STATUS, "--untracked-files=no", "--ignore-submodules=all"]);
  return parseStatus(stdout).some(({ code }) => /^[AMT][MDT]$/.test(code));
}

/** A sentence on all that `keepCommits` has kept of this copy, if anything. */
export async function keptCommits(checkout: string, copy: Copy): Promise<string[]> {
  const format = ["--sort=-committerdate", '--format=%(objectname:short=12) "%(subject)"'];
  const kept = await gitIn(checkout).lines(["for-each-ref", ...format, `${refsOf(copy)}/`]);
  if (kept.length === 0) return [];
  const more = kept.length > COMMITS_NAMED ? `, and ${count(kept.length - COMMITS_NAMED, "other")}` : "";
  return [
    `Commits in ${nameOfCopy(copy)} that are on no branch are kept under ${refsOf(copy)}/: ${kept.slice(0, COMMITS_NAMED).join(", ")}${more}. To get one back: git branch NAME ${kept[0]!.split(" ")[0]}`,
  ];
}
