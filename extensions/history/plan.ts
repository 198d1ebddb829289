import type { Save } from "../core/journal/save.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import type { Run } from "../core/journal/runs.ts";
import type { MoveRequest, Tree } from "../tree/tree.ts";
import type { InPlace } from "./in-place.ts";
import type { Timeline } from "./timeline.ts";

export interface Planned extends Pick<MoveRequest, "why" | "targets" | "env" | "holders" | "usersLink"> {
  /** The runs that it takes back. What they opened to others is made private again. */
  undone?: readonly Run[];
  /** The one that is being restored. */
  save?: Save;
  remark?: string | false;
  /** The targets already hold the user's later edits. */
  keepsEdits?: boolean;
}

/** Works out where an undo or a restore takes the files. It changes nothing. */
export type MovePlan = (
  timeline: Timeline & { inPlace: InPlace },
  record: LoopRecord,
  tree: Tree,
) => Planned | Promise<Planned>;
