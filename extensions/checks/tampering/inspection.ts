import type { Originals } from "../../core/journal/originals.ts";

export interface PutBack {
  path: string;
  /** Short: "deleted", "emptied", "protected", 'its "test" script was rewritten'. */
  reason: string;
  /** Write this. Without it, the file goes back to how it was before the iteration, which may be absent. */
  content?: Uint8Array;
}

export interface Inspection {
  /** For the next iteration: it follows the tests that moved. */
  originals: Originals;
  putBack: PutBack[];
  /** Existing tests that were changed in ways that are allowed. */
  editedTests: string[];
  /** Those that were changed back to what they were, or have only gained tests. */
  restoredTests?: string[];
}
