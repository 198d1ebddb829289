// New files of the loop's that git ignores. No commit carries them, so the checks must say whether the work needs them.
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { dependencyFolder } from "../../copy/dependency-folder.ts";
import { copyInto, deleteAll } from "../../copy/files.ts";
import { rescue } from "../../copy/rescue.ts";
import { isSameIn } from "../../copy/unsaved.ts";
import { isLoopsOwn } from "../../git/paths.ts";
import type { Place } from "../../git/place.ts";
import type { Repo } from "../../git/repo.ts";
import { isReachable } from "../../git/snapshot/also-save.ts";
import { ignoredTops } from "../../git/status.ts";
import { withTemporary } from "../../git/temporary.ts";
import { lstatIfThere, onDisk } from "../../system/file-names.ts";
import { type Found, bytesOf, walk } from "../../system/walk.ts";
import { isCache } from "../../text/file-kinds.ts";
import type { Opened } from "../show.ts";

/** An ignored folder with more than this is a build, which the checks would have to make again. */
const MOST_FILES = 200;
const MOST_BYTES = 200_000_000;

const HIDING_PLACE = "left-behind";
const hidingPlace = ({ privateDir }: Place) => join(privateDir, HIDING_PLACE);

export const hasHidden = (place: Place) => lstatIfThere(hidingPlace(place)) !== undefined;

/** Those that the user's checkout lacks. `checkout` is its top. */
export async function leftBehind({ user, place: { root } }: Repo, checkout: string): Promise<Found[]> {
  const fits = (path: string) => !isLoopsOwn(path) && !isCache(`${path}/`) && !isCache(path) && !path.endsWith("/.git");
  return (await ignoredTops(user)).flatMap((top) => {
    if (dependencyFolder(root, top)) return [];
    const found = walk(root, top, { fits, maxBytes: MOST_BYTES });
    const made = found.filter(({ path, stats }) => stats.isFile() && !lstatIfThere(onDisk(checkout, path)));
    return made.length <= MOST_FILES && bytesOf(found) <= MOST_BYTES ? made : [];
  });
}

/** Until `bringBackHidden`, which the next command calls after a crash. */
export async function hide(repo: Repo, files: readonly Found[]): Promise<void> {
  if (files.length === 0) return;
  const { root, privateDir } = repo.place;
  await withTemporary(privateDir, async (draft) => {
    mkdirSync(draft, { mode: 0o700 });
    const { unreadable } = await copyInto(root, draft, files);
    renameSync(draft, hidingPlace(repo.place));
    for (const { path } of files) if (!unreadable.includes(path)) deleteAll(root, path);
  });
}

/** What a check or a person has put in their place goes to the archive. Returns what to say of that. */
export async function bringBackHidden({ checkout, worktree, repo: { place } }: Opened): Promise<string[]> {
  if (!hasHidden(place)) return [];
  const folder = hidingPlace(place);
  const hidden = walk(folder, "").filter(({ stats }) => stats.isFile());
  const inTheWay = hidden.flatMap(({ path }) => walk(place.root, path));
  const others = inTheWay.filter((file) => !isSameIn(folder, place.root, file));
  const sentences = await rescue(checkout, worktree, place.root, others, "-replaced");
  for (const { path } of hidden) if (isReachable(place.root, path)) deleteAll(place.root, path);
  await copyInto(folder, place.root, hidden);
  deleteAll(place.privateDir, HIDING_PLACE);
  return sentences;
}
