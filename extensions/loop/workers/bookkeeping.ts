// The task list and the state files are the coordinator's. What a worker wrote there reaches them whether or not it lands.
import { join } from "node:path";
import { type SnapshotId, pathsOf } from "../../core/journal/snapshot.ts";
import { AGENT_FILES } from "../../core/project/qa.ts";
import { someOf } from "../../core/text/text.ts";
import { merge } from "../../git/merge.ts";
import { writeWhole } from "../../system/files.ts";
import { addSave, allFrom } from "../../tree/rewind.ts";
import type { Loop } from "../loop.ts";

/** Brings home what the worker changed in them between these two snapshots. */
export async function carryBookkeeping(loop: Loop, before: SnapshotId, after: SnapshotId): Promise<void> {
  const home = loop.coordinator.tree;
  const { workspace } = home;
  const isCarried = (path: string) => home.isBookkeeping(path) && home.inProject(path) !== AGENT_FILES.scoreboard;
  const paths = pathsOf(await home.changes(before, after)).filter(isCarried);
  if (paths.length === 0) return;
  const { snapshot: present } = await home.capture();
  const version = (snapshot: SnapshotId) => workspace.compose(present, allFrom(snapshot, paths));
  const { merged, conflicts } = await merge(home.repo!, await version(before), present, await version(after));

  const notTaken: string[] = [];
  await home.own(async () => {
    await workspace.putBack(
      merged,
      paths.filter((path) => !conflicts.includes(path)),
      present,
    );
    for (const path of conflicts) {
      const [old, ours, theirs] = await Promise.all([before, present, after].map((id) => workspace.read(id, path)));
      const added = theirs && addedAtEnd(old ?? Buffer.of(), theirs);
      // Logs conflict all the time, since everyone writes at their end. Two JSON documents are not one.
      if (ours && added && !path.endsWith(".json"))
        writeWhole(join(workspace.place.root, path), Buffer.concat([ours, added]));
      else notTaken.push(path);
    }
  });
  if (notTaken.length === 0) return;
  const why = `leaving out worker ${loop.worker}'s edits to ${someOf(notTaken)}, which changed meanwhile`;
  await addSave(loop.tree, { kind: "put-back", snapshot: after, paths: notTaken, why, byHand: false });
}

function addedAtEnd(old: Uint8Array, edited: Uint8Array): Uint8Array | undefined {
  return Buffer.compare(old, edited.subarray(0, old.length)) === 0 ? edited.subarray(old.length) : undefined;
}
