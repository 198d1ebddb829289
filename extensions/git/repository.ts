import type { SnapshotId } from "../core/journal/snapshot.ts";
import { type CommitOptions, type CommitResult, commit } from "./commit.ts";
import { type Pair, diffEach } from "./compose.ts";
import { type Merged, merge } from "./merge.ts";
import { isLoopsOwn } from "./paths.ts";
import { PositionKeeper, operationIn } from "./position.ts";
import { forget, head, listRefs, refName, setRef } from "./refs.ts";
import { withoutInheritedGit } from "./run.ts";
import { usersStatus } from "./status.ts";
import type { Store } from "./store.ts";
import { patch } from "./trees.ts";

/** What only git can do. Every method throws when git or the disk fails. Only `commit` runs hooks or needs an identity. */
export interface Repository {
  /** Makes snapshots faster, through a shell that stays open until the returned function is called. */
  keepWarm(): () => void;
  /** Shields a snapshot from gc, as refs/ralph/<loopId>/<name>. The name "held" is taken. */
  keep(loopId: string, name: string, snapshot: SnapshotId): Promise<void>;
  /** False once the loop's snapshots have been forgotten. */
  keepsAny(loopId: string): Promise<boolean>;
  /** A unified diff of what `changes` lists. Past `maxBytes` it is cut, and ends with an ellipsis. */
  patch(from: SnapshotId, to: SnapshotId, paths?: readonly string[], maxBytes?: number): Promise<string>;
  head(): Promise<string | null>;
  /** "merge", "rebase" or the like, if one is under way. */
  operation(): string | undefined;
  merge(base: SnapshotId, ours: SnapshotId, theirs: SnapshotId): Promise<Merged>;
  positions(loopId: string, options?: { withStash: boolean }): PositionKeeper;
  /** For each pair of snapshots, the paths that differ. One run of git, however many there are. */
  pathsBetweenEach(pairs: readonly Pair[]): Promise<string[][]>;
  /** Newest first, as "abc1234 subject". */
  recentCommits(limit: number): Promise<string[]>;
  statusText(): Promise<string>;
  /** Staged, unstaged and untracked; both sides of a rename. */
  uncommittedPaths(): Promise<string[]>;
  /** Commits only these paths (never ignored ones), with the user's hooks and identity. Whatever else is staged stays staged. */
  commit(paths: readonly string[], message: string, options?: CommitOptions): Promise<CommitResult>;
  /** Deletes the refs of these loops. */
  forget(loopIds: readonly string[]): Promise<void>;
}

export function repositoryOf(store: Store): Repository {
  const { user } = store;
  let recent: { key: string; commits: string[] } | undefined;
  return {
    keepWarm() {
      store.shell.start({ ...process.env, ...withoutInheritedGit() });
      return () => store.shell.stop();
    },
    // The ref names the tree itself, so `git log --all` shows nothing of it.
    keep: async (loopId, name, snapshot) => setRef(store, refName(loopId, name), snapshot),
    keepsAny: async (loopId) => (await listRefs(store, `${refName(loopId)}/`)).length > 0,
    patch: (from, to, paths, maxBytes) => patch(store, from, to, paths, maxBytes),
    head: () => head(store),
    operation: () => operationIn(store.place),
    merge: (base, ours, theirs) => merge(store, base, ours, theirs),
    positions: (loopId, options) => new PositionKeeper(store, loopId, options?.withStash),
    pathsBetweenEach: async (pairs) => (await diffEach(store, pairs)).map((entries) => [...entries.keys()]),
    async recentCommits(limit) {
      const tip = await head(store);
      if (!tip) return [];
      const key = `${limit} ${tip}`;
      if (recent?.key !== key) {
        const format = ["--no-commit-header", "--format=%h %s", "--encoding=UTF-8"];
        const listed = await user.text(["rev-list", `--max-count=${limit}`, ...format, tip, "--"]);
        recent = { key, commits: listed.split("\n").filter(Boolean) };
      }
      return recent.commits;
    },
    statusText: () => user.text(["status", "--porcelain", "--untracked-files=normal"]),
    async uncommittedPaths() {
      const paths = (await usersStatus(user)).map(({ path }) => path.replace(/\/$/, ""));
      return [...new Set(paths)].filter((path) => !isLoopsOwn(path));
    },
    commit: (paths, message, options) => commit(store, paths, message, options),
    forget: (loopIds) => forget(store, loopIds),
  };
}
