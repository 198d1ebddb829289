import type { SnapshotId } from "./snapshot.ts";

/** A reason to doubt that passing checks mean what they did. */
export interface Dispute {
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
  snapshot: SnapshotId;
}
