import { existsSync } from "node:fs";
import { join } from "node:path";
import { lstatIfThere, onDisk, stamp } from "./paths.ts";
import { gitIn } from "./run.ts";
import { STATUS, parseStatus } from "./status.ts";

/** Differs whenever uncommitted work in these repositories does. A snapshot holds only the commits that they are on. */
export async function nestedStamp(root: string, repositories: readonly string[]): Promise<string> {
  const stamps: string[] = [];
  for (const folder of repositories.map((path) => join(root, path))) {
    if (!existsSync(join(folder, ".git"))) continue;
    for (const { path } of parseStatus((await gitIn(folder).attempt(STATUS)).stdout)) {
      const inner = path.replace(/\/$/, "");
      const stats = lstatIfThere(onDisk(folder, inner));
      stamps.push(path, stats?.isDirectory() ? await nestedStamp(folder, [inner]) : stamp(stats));
    }
  }
  return stamps.join("\0");
}
