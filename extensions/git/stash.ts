// The stash, which all work trees of a repository share, and the traces that one of its entries leaves in files.
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { compose } from "./compose.ts";
import type { Repo } from "./repo.ts";
import { checkedId } from "./run.ts";
import { listTree } from "./entries.ts";
import { treeOf } from "./history.ts";
import { treeReader } from "./trees.ts";

export interface StashEntry {
  commit: string;
  /** As `git stash list` shows it. */
  message: string;
  /** The branch that it was made on, or "(no branch)". */
  branch: string;
  /** In seconds since 1970. */
  madeAt: number;
  /** The commit that it was made on, and the one that holds its untracked files. */
  base: string;
  untracked?: string;
}

/** The files as they were before and with an entry's changes, untracked ones included. */
export interface StashedChange {
  from: SnapshotId;
  to: SnapshotId;
  paths: string[];
}

/** Newest first. */
export async function stashEntries({ user }: Repo): Promise<StashEntry[]> {
  const format = "--format=%H%x00%gs%x00%s%x00%ct%x00%P";
  const log = ["log", "--walk-reflogs", "--no-show-signature", "--ignore-missing", format, "refs/stash", "--"];
  const lines = (await user.text(log)).split("\n").filter(Boolean);
  return lines.map((line) => {
    const [commit = "", message = "", subject = "", madeAt, parents = ""] = line.split("\0");
    const [base = commit, , untracked] = parents.split(" ");
    const branch = /^(?:WIP on|On) ([^:]*):/.exec(subject)?.[1] ?? "";
    return { commit, message, branch, madeAt: Number(madeAt), base, untracked };
  });
}

/** Puts an entry on top of the stash. */
export async function storeEntry({ user }: Repo, { commit, message }: StashEntry): Promise<void> {
  await user.bytes(["stash", "store", "--quiet", `--message=${message}`, checkedId(commit)]);
}

export async function stashedChange(repo: Repo, { commit, base, untracked }: StashEntry): Promise<StashedChange> {
  const [from, tracked] = await Promise.all([treeOf(repo.user, base), treeOf(repo.user, commit)]);
  const added = untracked && (await treeOf(repo.user, untracked));
  const addedPaths = added ? [...(await listTree(repo.user, added)).keys()] : [];
  const to = await compose(repo, tracked, new Map(addedPaths.map((path) => [path, added!])));
  return { from, to, paths: pathsOf(await treeReader(repo).changes(from, to)) };
}

type Content = Uint8Array | undefined;

/** Trimmed, so that neither line ends nor a formatter's indents hide a line. */
function linesOf(content: Content): Set<string> {
  const text = Buffer.from(content ?? []).toString("latin1");
  return new Set(text.split("\n").flatMap((line) => line.trim() || []));
}

/**
 * What shows that the change from `from` to `to` was made to a file that went from `earlier` to `now`, whatever else was
 * done to it: most of the new lines are there, or, where there are none, all the removed ones are gone.
 */
export function traceOf(file: Record<"from" | "to" | "earlier" | "now", Content>): "added" | "removed" | undefined {
  const [from, to, earlier, now] = [linesOf(file.from), linesOf(file.to), linesOf(file.earlier), linesOf(file.now)];
  const added = [...to].filter((line) => !from.has(line) && !earlier.has(line));
  if (added.length > 0) return added.filter((line) => now.has(line)).length * 2 >= added.length ? "added" : undefined;
  const removed = [...from].filter((line) => !to.has(line) && earlier.has(line));
  return removed.length > 0 && !removed.some((line) => now.has(line)) ? "removed" : undefined;
}
