// What the sandbox adds to one command.
import { join } from "node:path";
import { makeCopy } from "../../extensions/copy/make.ts";
import { newCopyFor } from "../../extensions/copy/place.ts";
import { removeCopy } from "../../extensions/copy/remove.ts";
import { confine } from "../../extensions/copy/sandbox/confine.ts";
import { survey } from "../../extensions/copy/survey.ts";
import { runShell } from "../../extensions/system/process/process.ts";
import { openCheckout } from "../../extensions/worktree/create.ts";
import { folder, makeTempDir, removeDir } from "../../test/support/folder.ts";
import { SMALL, median, sourceFiles } from "./measure.ts";

/** The median of each, taken in turns. The home folder and PATH are the real ones, since each toolchain is a mount. */
export async function measureSandbox(runs: number): Promise<{ bare: number; confined: number }> {
  const root = makeTempDir();
  const ownEnv = process.env;
  try {
    process.env = { ...ownEnv, XDG_DATA_HOME: join(root, "data") };
    const project = folder(join(root, "project"), sourceFiles(SMALL), { git: true });
    const { repo, base } = await openCheckout(project.dir);
    const copy = newCopyFor(repo.place, "1", "bench");
    await makeCopy(repo, copy, await survey(repo, []), { commit: base });
    await confine(copy, { checkouts: [project.dir], allow: [], commands: [] });
    const times = { bare: [] as number[], confined: [] as number[] };
    for (let run = 0; run < runs; run++) {
      for (const way of ["bare", "confined"] as const) {
        const startedAt = performance.now();
        const { exitCode } = await runShell("true", {
          cwd: copy.root,
          sandbox: way === "bare" ? "outside" : undefined,
        });
        if (exitCode !== 0) throw new Error(`A ${way} command failed.`);
        times[way].push(performance.now() - startedAt);
      }
    }
    await removeCopy(project.dir, copy);
    return { bare: median(times.bare), confined: median(times.confined) };
  } finally {
    process.env = ownEnv;
    removeDir(root);
  }
}
