// A commit is made in an index of its own, so the user's index must follow it, even when a kill comes between the two.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { readText, writeWhole } from "../../system/files.ts";
import { listTree, setEntries } from "../entries.ts";
import type { Place } from "../place.ts";
import { waitForIndex } from "../position/position.ts";
import { head } from "../refs.ts";
import { type Repo, openRepo } from "../repo.ts";
import { emptyTree } from "./history.ts";

const noteFile = ({ privateDir }: Place) => join(privateDir, "committing");

/** Notes that a commit is about to be made on `parent`. Call the result once the user's index needs nothing more. */
export function noteCommit(place: Place, parent: string | null): () => void {
  writeWhole(noteFile(place), parent ?? "");
  return () => rmSync(noteFile(place), { force: true });
}

export async function pathsOfCommit({ user }: Repo, commit: string, ...filter: string[]): Promise<string[]> {
  const flags = ["-r", "-z", "--root", "--no-commit-id", "--no-renames", "--name-only", ...filter];
  return user.list(["diff-tree", ...flags, commit]);
}

export async function bringIndexUpTo(repo: Repo, commit: string, paths: readonly string[]): Promise<void> {
  const { user } = repo;
  const tree = await listTree(user, commit, paths);
  await waitForIndex(repo);
  await setEntries(user, paths, tree);
  await user.exec(["update-index", "-q", "--unmerged", "--refresh"]);
}

/** After a kill, the index may stage the reverse of a commit. This mends that, and leaves whatever else is staged. */
export async function finishCutOffCommit(place: Place): Promise<void> {
  const parent = readText(noteFile(place));
  if (parent === undefined) return;
  const repo = await openRepo(place);
  const tip = await head(repo);
  const reversed = tip ? await stagedInReverse(repo, parent, tip) : [];
  if (tip && reversed.length > 0) await bringIndexUpTo(repo, tip, reversed);
  rmSync(noteFile(place), { force: true });
}

async function stagedInReverse(repo: Repo, parent: string, tip: string): Promise<string[]> {
  const { user } = repo;
  const range = parent ? [tip, `^${parent}`] : [tip];
  const [next = ""] = await user.lines(["rev-list", "--first-parent", "--parents", "--reverse", ...range, "--"]);
  const [made, itsParent = ""] = next.split(" ");
  if (!made || itsParent !== parent) return [];
  const differFrom = async (tree: string) =>
    new Set(await user.list(["diff-index", "--cached", "-z", "--name-only", tree, "--"]));
  const sinceParent = await differFrom(parent || (await emptyTree(user)));
  const sinceTip = await differFrom(tip);
  return (await pathsOfCommit(repo, made)).filter((path) => sinceTip.has(path) && !sinceParent.has(path));
}
