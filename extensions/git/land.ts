// The one step of a merge that writes to the user's checkout.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { readText } from "../system/files.ts";
import { findShell } from "../system/programs.ts";
import { treeWith } from "./history.ts";
import { waitForIndex } from "./position.ts";
import { NO_HOOKS, withoutInheritedGit } from "./run.ts";
import type { Repo } from "./repo.ts";
import { withTemporary } from "./temporary.ts";

/** Git refuses the first command, and changes nothing, if it would overwrite any work. */
const SCRIPT = `commit=$1 index=$2 files=$3; shift 3
"$@" merge --quiet --ff-only --no-autostash --no-overwrite-ignore --no-verify-signatures "$commit" &&
GIT_INDEX_FILE=$index "$@" -c core.sparseCheckout=false read-tree --reset -u "$files"`;

interface Landing {
  commit: string;
  /** Files that change but stay uncommitted, with the trees that hold them before and after. */
  uncommitted: { paths: string[]; before: string; after: string };
}

/** Runs in a session of its own, so that a kill of this process cannot leave it half done. Throws git's reason. */
export async function land(repo: Repo, { commit, uncommitted: { paths, before, after } }: Landing): Promise<void> {
  const { user, place } = repo;
  const [old, fresh] = [await treeWith(repo, undefined, before, paths), await treeWith(repo, undefined, after, paths)];
  await waitForIndex(repo);
  await withTemporary(place.privateDir, (index) =>
    withTemporary(place.privateDir, async (log) => {
      await user.bytes(["read-tree", old], { index });
      const git = ["git", ...[...NO_HOOKS, "maintenance.auto=false"].flatMap((setting) => ["-c", setting])];
      // A pipe would break with this process.
      const output = openSync(log, "w");
      const shell = spawn(findShell(), ["-c", SCRIPT, "sh", commit, index, fresh, ...git], {
        cwd: place.root,
        env: { ...process.env, ...withoutInheritedGit(), GIT_REFLOG_ACTION: "ralph merge" },
        stdio: ["ignore", output, output],
        detached: true,
        windowsHide: true,
      });
      closeSync(output);
      const [code] = await once(shell, "exit");
      if (code !== 0) throw new Error(`Git did not take the merge: ${readText(log)?.trim()}`);
    }),
  );
}
