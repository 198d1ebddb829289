// The loops' worktrees of one checkout, each from before it is made until after it is removed.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { WorktreeEnd } from "../core/journal/events.ts";
import { attempt } from "../system/errors.ts";
import { listFolder, readBytes, writeWhole } from "../system/files.ts";
import { findWorkTree } from "../system/work-tree.ts";

export interface Worktree {
  /** Its loop's. */
  id: string;
  branch: string;
  /** The top of the worktree. */
  root: string;
  /** The project below that: "" or "sub/". */
  prefix: string;
  /** The user's commit that the branch stands on, and the branch that it was on. */
  base: string;
  baseBranch?: string;
  /** `base` with the user's uncommitted files, as the copy got them. Files that they never added are on no branch. */
  first: string;
  /** Where the branch starts: `first` without the files that the user never added. Where it is unset, at `first`. */
  start?: string;
  background: boolean;
  /** The folder of its journal, relative to the git folder that worktrees share. */
  journals?: string;
  /** When the copy was complete. An ignored file that is newer is the loop's. */
  readyAt?: number;
  /** The files that any merge has left in conflict. */
  conflicted?: string[];
  /** A merge that did not land has moved the branch to `tip`, from where it stood `before`. */
  moved?: {
    tip: string;
    before: Pick<Worktree, "base" | "baseBranch" | "first" | "conflicted" | "moved"> & { tip: string };
  };
  /** Each commit that `pr` has pushed, or was about to. */
  pushed?: string[];
  /** Set while the files are not those of this commit, and nothing in them is worth keeping. */
  resetTo?: string;
  /** Set while it is being removed. */
  ending?: WorktreeEnd;
}

/** Undefined outside git. Beside each entry are its lock and Pi's note that the ending was shown. */
function worktreesFolder(project: string): string | undefined {
  const tree = findWorkTree(project);
  return tree && join(tree.gitDir, "ralph", "worktrees");
}

export const besideEntry = (project: string, id: string, kind: "json" | "lock" | "shown") =>
  join(worktreesFolder(project)!, `${id}.${kind}`);

export const projectIn = ({ root, prefix }: Worktree) => join(root, prefix.slice(0, -1));

/** Oldest first. */
export function worktreesOf(project: string): Worktree[] {
  const folder = worktreesFolder(project);
  const names = folder ? listFolder(folder).filter((name) => name.endsWith(".json")) : [];
  return names.flatMap((name) => attempt(() => JSON.parse(String(readBytes(join(folder!, name)))) as Worktree) ?? []);
}

export function saveWorktree(project: string, worktree: Worktree): void {
  writeWhole(besideEntry(project, worktree.id, "json"), JSON.stringify(worktree));
}

export function forgetWorktree(project: string, id: string): void {
  for (const kind of ["shown", "json"] as const) rmSync(besideEntry(project, id, kind), { force: true });
}
