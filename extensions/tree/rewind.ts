import { join } from "node:path";
import type { Save, Step } from "../core/journal/events.ts";
import type { SnapshotId } from "../core/journal/snapshot.ts";
import { someOf } from "../core/text/text.ts";
import { writeWhole } from "../system/files.ts";
import type { Tree } from "./tree.ts";

/** For each path, the snapshot that it should match, or the very bytes. */
export type Targets = Map<string, SnapshotId | Uint8Array>;

export interface Rewound {
  /** Unset when the files were already as wanted. */
  save?: Save;
  restored: string[];
  leftAlone: string[];
}

export function allFrom(snapshot: SnapshotId, paths: Iterable<string>): Targets {
  return new Map([...paths].map((path) => [path, snapshot]));
}

/** Each path that the iterations changed, as it was before the first that changed it. So edits between them survive. */
export function asBefore(iterations: readonly Step[]): Targets {
  return new Map(
    iterations.toReversed().flatMap(({ before, changes }) => changes.map(({ path }) => [path, before] as const)),
  );
}

/** Gives a snapshot an id that `log` lists and `restore` takes. */
export async function addSave({ repository, journal }: Tree, state: Omit<Save, "id">): Promise<Save> {
  const save = { id: `s${journal.record.saves.length + 1}`, ...state };
  await repository?.keep(journal.record.id, save.id, save.snapshot);
  journal.emit({ type: "saved", save });
  return save;
}

/** The one way that files are put back, so that nothing is ever put back before it is saved. */
export async function rewind(tree: Tree, targets: Targets, why: string, byHand = false): Promise<Rewound> {
  const { workspace } = tree;
  const rewound: Rewound = { restored: [], leftAlone: [] };
  if (targets.size === 0) return rewound;
  const present = (await workspace.capture()).id;
  const steps: { target: SnapshotId | Uint8Array; paths: string[] }[] = [];
  for (const target of new Set(targets.values())) {
    const candidates =
      typeof target === "string"
        ? (await workspace.changes(present, target)).map(({ path }) => path)
        : [...targets.keys()];
    const paths = candidates.filter((path) => targets.get(path) === target);
    if (paths.length > 0) steps.push({ target, paths });
  }
  if (steps.length === 0) return rewound;

  const save = await addSave(tree, {
    kind: "put-back",
    snapshot: present,
    paths: steps.flatMap((step) => step.paths),
    why,
    byHand,
  });
  for (const { target, paths } of steps) {
    if (typeof target !== "string") for (const path of paths) writeWhole(join(workspace.place.root, path), target);
    const result =
      typeof target === "string" ? await workspace.putBack(target, paths, present) : { restored: paths, leftAlone: [] };
    rewound.restored = rewound.restored.concat(result.restored);
    rewound.leftAlone = rewound.leftAlone.concat(result.leftAlone);
  }
  return { ...rewound, save };
}

export function warnLeftAlone({ journal }: Tree, { leftAlone }: Rewound): void {
  if (leftAlone.length > 0)
    journal.warn(`Left as they are, because no snapshot could hold them: ${someOf(leftAlone)}.`);
}
