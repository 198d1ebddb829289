import { diskReason } from "../system/errors.ts";
import { checkOutInto, listTree, setEntries } from "./entries.ts";
import { covers } from "./paths.ts";
import { type Place, locate } from "./place.ts";
import { type Repo, openRepo } from "./repo.ts";
import { type AlsoSaved, alsoSaved } from "./snapshot/also-save.ts";
import { Capturer } from "./snapshot/capture.ts";
import { compose } from "./snapshot/compose.ts";
import { folderWorkspace } from "./snapshot/folder.ts";
import { nestedStamps } from "./snapshot/nested.ts";
import { PrivateModes } from "./snapshot/private-modes.ts";
import { putBack } from "./snapshot/put-back.ts";
import type { Choice, Snapshots, Workspace } from "./snapshot/snapshots.ts";
import { allowForHidden } from "./snapshot/sparse.ts";
import { unsavedIn } from "./snapshot/unsaved.ts";
import { removeLeftovers, withTemporary } from "./temporary.ts";
import { treeReader } from "./trees.ts";

export { type Place, hideRecords, hideRecordsFromLaterGit, locate, withoutGit } from "./place.ts";
export type { Choice, Repo, Workspace };

export interface WorkspaceOptions extends Choice {
  /** By default where `locate` finds the project. */
  place?: Place;
  /** Lets go of files that earlier loops saved and that are ignored by now. Not for a resume or an undo, which need them. */
  newLoop?: boolean;
}

export async function openWorkspace(project: string, options: WorkspaceOptions = {}): Promise<Workspace> {
  const { newLoop = false } = options;
  const place = options.place ?? (await locate(project));
  const prepared = async ({ keepCopies, alsoSave }: Choice) => ({
    keepCopies,
    named: await alsoSaved(place.root, alsoSave),
  });
  let chosen = await prepared(options);
  const named: AlsoSaved = (leftOut) => chosen.named(leftOut);
  const keepCopies = (path: string, isSmall: boolean) => chosen.keepCopies?.(path, isSmall) ?? false;
  const privateModes = new PrivateModes(place);
  const workspace = await explained("open the snapshots", async () => {
    if (newLoop) removeLeftovers(place.privateDir);
    return place.inGit
      ? gitWorkspace(place, named, privateModes, newLoop)
      : folderWorkspace(place, keepCopies, named, privateModes, newLoop);
  });
  return {
    ...workspace,
    privateModes,
    async choose(choice) {
      chosen = await prepared(choice);
    },
    capture: () => explained("save the files", workspace.capture),
    putBack: (...args) => explained("put the files back", () => workspace.putBack(...args)),
  };
}

async function gitWorkspace(
  place: Place,
  named: AlsoSaved,
  privateModes: PrivateModes,
  newLoop: boolean,
): Promise<Snapshots> {
  const repo = await openRepo(place);
  repo.prepare();
  const capturer = new Capturer(repo, named, privateModes, newLoop);
  return {
    place,
    ...treeReader(repo),
    repo,
    capture: () => capturer.capture(),
    compose: (present, targets) => compose(repo, present, targets),
    nestedStamps: () => nestedStamps(place.root, capturer.nestedRepositories()),
    async putBack(targetId, paths, presentId) {
      if (paths.length === 0) return { restored: [], leftAlone: [] };
      const [target, present] = await Promise.all([listTree(repo.exact, targetId), listTree(repo.exact, presentId)]);
      await allowForHidden(repo, paths, [targetId, target], [presentId, present]);
      const unsavedInTarget = unsavedIn(place, targetId);
      const stage = (files: readonly string[], folder: string) =>
        withTemporary(place.privateDir, async (index) => {
          await setEntries(repo.exact, files, target, index);
          await repo.exact.bytes(checkOutInto(folder), { index });
        });
      const result = await putBack(place, paths, { target, present, unsavedInTarget, privateModes, stage });
      const revealed = [...present.keys()].filter((path) => !target.has(path) && covers(unsavedInTarget, path));
      await capturer.adjust(
        result.restored.filter((path) => target.has(path)),
        revealed,
      );
      return result;
    },
  };
}

async function explained<T>(job: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw new Error(`Could not ${job}: ${diskReason(error)}`, { cause: error });
  }
}
