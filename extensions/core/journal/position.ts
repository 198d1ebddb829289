/** Where the user's repository stands. The objects that it names are kept under refs/ralph/. */
export interface Position {
  /** Such as "refs/heads/main". Null when detached. */
  branch: string | null;
  /** Null on a branch with no commit yet. */
  commit: string | null;
  /** The index file as a blob, so that conflicts and flags come back too. Null when there is none. */
  index: { blob: string; tree: string; writtenAt: number } | null;
  /** A blob that names the branches of the time. */
  branches: string;
  /** What git keeps of a merge or the like in progress: a file's blob, or null for a folder. */
  underWay: Record<string, string | null>;
}

/** By what is staged, since `git status` alone rewrites the index file. */
export function isSamePosition(a: Position, b: Position): boolean {
  return a.branch === b.branch && a.commit === b.commit && a.index?.tree === b.index?.tree;
}
