import { diskReason } from "../system/errors.ts";
import { type AlsoSaved, alsoSaved } from "./also-save.ts";
import { Capturer } from "./capture.ts";
import { compose } from "./compose.ts";
import { folderWorkspace } from "./folder.ts";
import { nestedStamps } from "./nested.ts";
import { covers } from "./paths.ts";
import { type Place, locate, withGitFolders } from "./place.ts";
import type { Workspace } from "./project-files.ts";
import { putBack } from "./put-back.ts";
import { type Repo, openRepo } from "./repo.ts";
import { allowForHidden } from "./sparse.ts";
import { removeLeftovers, withTemporary } from "./temporary.ts";
import { listTree, setEntries, treeReader } from "./trees.ts";
import { unsavedIn } from "./unsaved.ts";

export { type Place, hideRecords, hideRecordsFromLaterGit, locate, withoutGit } from "./place.ts";
export type { Repo, Workspace };

export interface WorkspaceOptions {
  /** By default where `locate` finds the project. */
  place?: Place;
  /** Outside git: the files whose content is kept, so that they can be read and put back. */
  keepCopies?: (path: string, isSmall: boolean) => boolean;
  /** Files, folders or globs to save though they are ignored. */
  alsoSave?: readonly string[];
  /** Lets go of files that earlier loops saved and that are ignored by now. Not for a resume or an undo, which need them. */
  newLoop?: boolean;
}

export async function openWorkspace(project: string, options: WorkspaceOptions = {}): Promise<Workspace> {
  const { keepCopies = () => false, alsoSave, newLoop = false } = options;
  const place = options.place ?? (await locate(project));
  const named = await alsoSaved(place.root, alsoSave);
  const workspace = await explained("open the snapshots", async () => {
    if (newLoop) removeLeftovers(place.privateDir);
    return place.inGit ? gitWorkspace(place, named, newLoop) : folderWorkspace(place, keepCopies, named, newLoop);
  });
  return {
    ...workspace,
    capture: () => explained("save the files", workspace.capture),
    putBack: (...args) => explained("put the files back", () => workspace.putBack(...args)),
  };
}

async function gitWorkspace(place: Place, named: AlsoSaved, newLoop: boolean): Promise<Workspace> {
  const repo = await openRepo(withGitFolders(place));
  repo.prepare();
  const capturer = new Capturer(repo, named, newLoop);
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
          await repo.exact.bytes(["checkout-index", "--all", `--prefix=${folder.replaceAll("\\", "/")}/`], { index });
        });
      const result = await putBack(place, paths, { target, present, unsavedInTarget, stage });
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
