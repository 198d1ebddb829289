import type { SnapshotId } from "./snapshot.ts";

/** A reason to doubt that passing checks mean what they did. */
export interface Dispute {
  kind: "fails" | "fewer-tests" | "no-change" | "suppressed" | "unsaved";
  /** Unset when it is about them all. */
  command?: string;
  /** One sentence, which names the command and the files. */
  text: string;
  /** Relative to the top of the work tree. */
  paths: string[];
}

/** What the reviewer made of one state of the files. */
export interface Review {
  verdict: "PASS" | "FAIL" | "UNSURE";
  /** Its own words, without the verdict's tag; or why it gave none. */
  reason: string;
  /** Set on an UNSURE that is the reviewer's own. Any other stands for a failed call, or a reply with no verdict. */
  answered?: true;
  snapshot: SnapshotId;
}

/** While the original yardstick lies over the agent's work. */
export interface Overlay {
  /** The agent's version. */
  snapshot: SnapshotId;
  paths: string[];
  /** The files once they were all swapped. */
  laid?: SnapshotId;
  /** The date that the swap gave each of `paths`, or null for one that it removed. Git gives another to what it resets. */
  dates?: (number | null)[];
  /** The position's `home` at the time. Unset where no one can change branch. */
  home?: string | null;
  /** HEAD at the time. */
  commit?: string | null;
}
