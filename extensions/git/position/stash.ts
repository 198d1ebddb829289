// The stash, which all work trees of a repository share, and the traces that one of its entries leaves in files.
import { join } from "node:path";
import { type SnapshotId, pathsOf } from "../../core/journal/snapshot.ts";
import { lstatIfThere } from "../../system/file-names.ts";
import { listFolder } from "../../system/files.ts";
import { treeOf } from "../commit/history.ts";
import { listTree } from "../entries.ts";
import type { Repo } from "../repo.ts";
import { checkedId } from "../run.ts";
import { compose } from "../snapshot/compose.ts";
import { treeReader } from "../trees.ts";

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
export const stashEntries = (repo: Repo) => entriesIn(repo, ["--walk-reflogs", "refs/stash"]);

/** Entries that were made after `sinceMs`, whether or not they are still in the stash. Git keeps no log of those that went. */
export async function entriesMadeSince(repo: Repo, sinceMs: number): Promise<StashEntry[]> {
  const objects = join(repo.place.commonDir, "objects");
  const newIn = (folder: string) =>
    listFolder(folder).filter((name) => (lstatIfThere(join(folder, name))?.mtimeMs ?? 0) >= sinceMs);
  const folders = newIn(objects).filter((name) => name.length === 2);
  const ids = folders.flatMap((folder) => newIn(join(objects, folder)).map((rest) => folder + rest));
  const input = ids.flatMap((id) => (/^[0-9a-f]+$/.test(id) ? `${id}\n` : [])).join("");
  // It passes over whatever is no commit.
  const merges = input ? await entriesIn(repo, ["--no-walk", "--merges", "--stdin"], input) : [];
  return merges.filter(({ branch }) => branch !== "");
}

async function entriesIn({ user }: Repo, revisions: string[], input?: string): Promise<StashEntry[]> {
  const format = "--format=%H%x00%gs%x00%s%x00%ct%x00%P";
  const log = ["log", "--no-show-signature", "--ignore-missing", format, ...revisions, "--"];
  const lines = (await user.text(log, { input })).split("\n").filter(Boolean);
  return lines.map((line) => {
    const [commit = "", message = "", subject = "", madeAt, parents = ""] = line.split("\0");
    const [base = commit, , untracked] = parents.split(" ");
    const branch = /^(?:WIP on|On) ([^:]*):/.exec(subject)?.[1] ?? "";
    return { commit, message: message || subject, branch, madeAt: Number(madeAt), base, untracked };
  });
}

/** Puts an entry on top of the stash. */
export async function storeEntry(
  { user }: Repo,
  { commit, message }: Pick<StashEntry, "commit" | "message">,
): Promise<void> {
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
