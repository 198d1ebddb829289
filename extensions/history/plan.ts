import type { Save } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import type { Targets } from "../tree/rewind.ts";
import type { Tree } from "../tree/tree.ts";
import type { Timeline } from "./timeline.ts";

export interface Planned {
  targets: Targets;
  why: string;
  /** The one that is being restored. */
  save?: Save;
  /** The targets already hold the user's later edits. */
  remark?: string | false;
  keepsEdits?: boolean;
}

/** Works out where an undo or a restore takes the files. It changes nothing. */
export type Plan = (timeline: Timeline, record: LoopRecord, tree: Tree) => Planned | Promise<Planned>;
