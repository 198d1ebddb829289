/** Where the user's repository stands. The objects that it names are kept under refs/ralph/. */
export interface Position {
  /** Such as "refs/heads/main". Null when detached. */
  branch: string | null;
  /** Null on a branch with no commit yet. */
  commit: string | null;
  /** The branch that the loop began on, or last went to. Work done under another home is never put back or committed. */
  home?: string | null;
  /** Just after a switch: the commit of the branch that was left. In a save: of the branch that the put-back went to. */
  leftTip?: string | null;
  /** A blob that names the branches of the time. */
  branches: string;
  /** The files that git keeps of a merge or the like, as blobs. Release 0.1.0 wrote null for a whole folder. */
  underWay: Record<string, string | null>;
  /** Null when there is none, and in a loop that neither commits nor rewinds. */
  index: SavedIndex | null;
  /** A blob with one line for each stash entry. Unset where `index` is not saved. */
  stash?: string;
}

export interface SavedIndex {
  /** The file itself, so that conflicts and flags come back too. */
  blob: string;
  tree: string;
  writtenAt: number;
  /** A hash of the entries, since `git status` alone rewrites the file. */
  entries?: string;
}

/** Around a run of the agent, or a put-back. */
export interface Positions {
  before?: Position;
  after?: Position;
}

/** By the file or folder in the git folder that shows it. A rebase comes first, since it may be picking or merging. */
export const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick",
  BISECT_START: "bisect",
};

/** "merge", "rebase" or the like, if one is under way. */
export function operationAt(position?: Pick<Position, "underWay">): string | undefined {
  const present = Object.keys(position?.underWay ?? {}).map((path) => path.split("/")[0]);
  return Object.entries(OPERATIONS).find(([name]) => present.includes(name))?.[1];
}

export function isSameHistory(a: Position, b: Position): boolean {
  return a.branch === b.branch && a.commit === b.commit && JSON.stringify(a.underWay) === JSON.stringify(b.underWay);
}

export function isSameIndex({ index: a }: Position, { index: b }: Position): boolean {
  return a?.entries && b?.entries ? a.entries === b.entries : a?.tree === b?.tree;
}

export function isSamePosition(a: Position, b: Position): boolean {
  return isSameHistory(a, b) && isSameIndex(a, b) && a.stash === b.stash;
}

export const branchName = (ref: string) => ref.replace(/^refs\/heads\//, "");
