// The one step of a merge that writes to the user's checkout. It does all of it, or nothing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { diskReason } from "../../system/errors.ts";
import { lstatIfThere, onDisk } from "../../system/file-names.ts";
import { readText } from "../../system/files.ts";
import { findShell } from "../../system/process/programs.ts";
import { checkOutInto, listTree } from "../entries.ts";
import { joinList } from "../paths.ts";
import { waitForIndex } from "../position/position.ts";
import type { Repo } from "../repo.ts";
import { NO_HOOKS, asFlags, withoutInheritedGit } from "../run.ts";
import { withTemporary } from "../temporary.ts";
import { pathsThatDiffer, treeWith } from "./history.ts";

/**
 * Not `git merge`, which obeys mergeOptions and stops half way on a full disk. The dry run refuses to overwrite any work,
 * so that what is put back after a failure is only what this has written.
 */
const SCRIPT = `base=$1 commit=$2 uncommitted=$3 before=$4 folder=$5; shift 5
write() { index=$1 tree=$2; shift 2; GIT_INDEX_FILE=$folder/$index "$@" -c core.sparseCheckout=false read-tree --reset -u "$tree"; }
"$@" update-index -q --refresh
"$@" read-tree -n -m -u "$base" "$commit" || exit
"$@" read-tree -m -u "$base" "$commit" &&
  write uncommitted "$uncommitted" "$@" &&
  "$@" update-ref -m "ralph merge" HEAD "$commit" "$base"
status=$?
if [ $status = 0 ]; then "$@" update-ref --no-deref ORIG_HEAD "$base"; else
  write after "$before" "$@"
  "$@" update-index -z --index-info < "$folder/entries"
fi
[ ! -s "$folder/private" ] || xargs -0 chmod go-rwx < "$folder/private"
exit $status`;

interface Landing {
  /** HEAD goes from the one to the other. */
  base: string;
  commit: string;
  /** Trees with the files as they are on disk, and as they will be. */
  before: string;
  after: string;
  /** Those that change, and stay uncommitted. */
  uncommitted: string[];
}

/** Runs in a session of its own, so that a kill of this process cannot leave it half done. Throws the reason. */
export async function land(repo: Repo, landing: Landing): Promise<void> {
  await waitForIndex(repo);
  await withTemporary(repo.place.privateDir, async (folder) => {
    mkdirSync(folder);
    const words = await prepare(repo, landing, folder).catch((error) => {
      throw new Error(`Nothing was merged, since the files cannot be written: ${diskReason(error)}`);
    });
    const git = ["git", ...asFlags([...NO_HOOKS, ...repo.noHooks, "submodule.recurse=false"])];
    // A pipe would break with this process.
    const output = openSync(join(folder, "log"), "w");
    const shell = spawn(findShell(), ["-c", SCRIPT, "sh", ...words, ...git], {
      cwd: repo.place.root,
      env: { ...process.env, ...withoutInheritedGit() },
      stdio: ["ignore", output, output],
      detached: true,
      windowsHide: true,
    });
    closeSync(output);
    const [code] = await once(shell, "exit");
    if (code !== 0) throw new Error(`Nothing was merged, since git failed: ${readText(join(folder, "log"))?.trim()}`);
  });
}

/** Writes all that the script needs into `folder`, and returns its arguments. */
async function prepare(repo: Repo, { base, commit, before, after, uncommitted }: Landing, folder: string) {
  const { user, place } = repo;
  const touched = await pathsThatDiffer(user, before, after);
  const only = (tree: string, paths: readonly string[]) => treeWith(repo, undefined, tree, paths);
  await user.bytes(["read-tree", await only(before, uncommitted)], { index: join(folder, "uncommitted") });
  await user.bytes(["read-tree", await only(after, touched)], { index: join(folder, "after") });

  const entries = await listTree(user, base, touched);
  const committed = await pathsThatDiffer(user, base, commit);
  const absent = { mode: "0", id: "0".repeat(base.length) };
  const lines = committed.map((path) => {
    const { mode, id } = entries.get(path) ?? absent;
    return `${mode} ${id}\t${path}`;
  });
  writeFileSync(join(folder, "entries"), joinList(lines));
  // Git makes each file anew, with the default permissions.
  const isPrivate = (path: string) => {
    const stats = lstatIfThere(onDisk(place.root, path));
    return stats?.isFile() && (stats.mode & 0o077) === 0;
  };
  writeFileSync(join(folder, "private"), joinList(touched.filter(isPrivate).map((path) => `./${path}`)));

  const words = [base, commit, await only(after, uncommitted), await only(before, touched), folder];
  // A rehearsal shows a full disk, or a filter that fails, while nothing has changed yet.
  const rehearsal = join(folder, "rehearsal");
  await user.bytes(checkOutInto(rehearsal), { index: join(folder, "after") });
  rmSync(rehearsal, { recursive: true, force: true });
  return words;
}
