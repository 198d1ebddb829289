import type { Save } from "../core/journal/events.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import type { Run } from "../core/journal/runs.ts";
import type { Targets } from "../tree/rewind.ts";
import type { Tree } from "../tree/tree.ts";
import type { EnvTargets } from "./env-moves.ts";
import type { InPlace } from "./in-place.ts";
import type { Timeline } from "./timeline.ts";

export interface Planned {
  targets: Targets;
  env?: EnvTargets;
  /** Whose work each file holds afterwards. */
  holders: Save["holders"];
  /** The runs that it takes back. What they opened to others is made private again. */
  undone?: readonly Run[];
  /** A target given as bytes, which the user has linked to a file elsewhere. */
  usersLink?: string;
  why: string;
  /** The one that is being restored. */
  save?: Save;
  /** The targets already hold the user's later edits. */
  remark?: string | false;
  keepsEdits?: boolean;
}

/** Works out where an undo or a restore takes the files. It changes nothing. */
export type Plan = (
  timeline: Timeline & { inPlace: InPlace },
  record: LoopRecord,
  tree: Tree,
) => Planned | Promise<Planned>;
