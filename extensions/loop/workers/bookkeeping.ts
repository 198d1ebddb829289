// The task list and the state files are lane 0's. What a worker wrote there reaches them whether or not it lands.
import { join } from "node:path";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { AGENT_FILES } from "../../core/project/qa.ts";
import { writeWhole } from "../../system/files.ts";
import { someOf } from "../../text/text.ts";
import type { Lane } from "../lane.ts";

/** Carries over what the worker changed in them between these two snapshots. */
export async function carryBookkeeping(lane: Lane, before: SnapshotId, after: SnapshotId): Promise<void> {
  const main = lane.main.tree;
  const { workspace } = main;
  const isCarried = (path: string) => main.isBookkeeping(path) && main.inProject(path) !== AGENT_FILES.scoreboard;
  const paths = (await main.pathsBetween(before, after)).filter(isCarried);
  if (paths.length === 0) return;
  const { snapshot: present } = await main.lookAfresh();
  const version = (snapshot: SnapshotId) => main.mix(present, snapshot, paths);
  const { merged, conflicts } = await main.apply(
    { before: await version(before), after: await version(after) },
    present,
  );

  const notTaken: string[] = [];
  await main.own(async () => {
    const clean = paths.filter((path) => !conflicts.includes(path));
    await main.write(merged, clean, present);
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
  const why = `leaving out worker ${lane.worker}'s edits to ${someOf(notTaken)}, which changed meanwhile`;
  await lane.tree.save({ snapshot: after, paths: notTaken, why });
}

function addedAtEnd(old: Uint8Array, edited: Uint8Array): Uint8Array | undefined {
  return Buffer.compare(old, edited.subarray(0, old.length)) === 0 ? edited.subarray(old.length) : undefined;
}
