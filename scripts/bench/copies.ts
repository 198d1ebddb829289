// What it costs to make a copy of a project, take the last look at it and remove it.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { makeCopy, markReady } from "../../extensions/copy/make.ts";
import { newCopyFor } from "../../extensions/copy/place.ts";
import { lastLook, removeCopy } from "../../extensions/copy/remove.ts";
import { survey } from "../../extensions/copy/survey.ts";
import { openCheckout } from "../../extensions/worktree/create.ts";
import { folder, makeTempDir, removeDir } from "../../test/support/folder.ts";
import { privateHome } from "../../test/support/private-home.ts";
import { SMALL, median, sourceFiles, writePackages } from "./measure.ts";

const MS_PER_TICK = 10;

interface Cost {
  wall: number;
  cpu: number;
}

/** Of this process and its children that have ended: fields 14 to 17 in proc(5). Only Linux tells. */
export function cpuMs(): number {
  if (process.platform !== "linux") return NaN;
  const fields = readFileSync("/proc/self/stat", "utf8").split(") ").at(-1)!.split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * MS_PER_TICK, 0);
}

async function costOf(work: () => unknown): Promise<Cost> {
  const [wall, cpu] = [performance.now(), cpuMs()];
  await work();
  return { wall: performance.now() - wall, cpu: cpuMs() - cpu };
}

async function makeAndRemove(project: string): Promise<void> {
  const { repo, base } = await openCheckout(project);
  const copy = newCopyFor(repo.place, "1", "bench");
  await makeCopy(repo, copy, await survey(repo, []), { commit: base });
  markReady(project, copy);
  await lastLook(project, copy);
  await removeCopy(project, copy);
}

/** The median of each, taken in turns. Each goes first in every other round, since a disk is slower after many deletions. */
export async function measureCopy(ignoredFiles: number, rounds: number): Promise<{ ours: Cost; plain: Cost }> {
  const root = makeTempDir();
  const ownEnv = process.env;
  try {
    const { env } = privateHome(root);
    process.env = { ...env, XDG_DATA_HOME: join(root, "data") };
    const files = { ...sourceFiles(SMALL), ".gitignore": "node_modules/\n" };
    const project = folder(join(root, "project"), files, { git: true, env });
    writePackages(project, ignoredFiles);
    const ways = {
      ours: () => makeAndRemove(project.dir),
      plain() {
        execFileSync("cp", ["-a", project.path("node_modules"), join(root, "copy")]);
        execFileSync("rm", ["-r", join(root, "copy")]);
      },
    };
    const costs = { ours: [] as Cost[], plain: [] as Cost[] };
    for (let round = 0; round < rounds; round++)
      for (const way of round % 2 ? (["ours", "plain"] as const) : (["plain", "ours"] as const))
        costs[way].push(await costOf(ways[way]));
    const usual = (all: Cost[]) => ({
      wall: median(all.map(({ wall }) => wall)),
      cpu: median(all.map(({ cpu }) => cpu)),
    });
    return { ours: usual(costs.ours), plain: usual(costs.plain) };
  } finally {
    process.env = ownEnv;
    removeDir(root);
  }
}
