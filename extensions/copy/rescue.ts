// What would be lost with a worktree: the files in it that no snapshot holds.
import { cpSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { RECORDS } from "../core/project/own-paths.ts";
import { isLoopsOwn, lstatIfThere } from "../git/paths.ts";
import { gitIn } from "../git/run.ts";
import { STATUS, parseStatus } from "../git/status.ts";
import { isBuildOutput, isPythonEnvironment } from "./kinds.ts";

export const rescueFolder = (id: string) => `${RECORDS.archive}/worktree-${id}`;

/** Copies to `folder` what was made or changed after `readyAt`, and is neither tracked, `saved` nor build output. */
export async function rescueIgnored(root: string, readyAt: number, folder: string, saved?: ReadonlySet<string>) {
  const made = (await madeSince(root, readyAt)).filter((path) => !saved?.has(path));
  for (const path of made) cpSync(join(root, path), join(folder, path), { recursive: true, verbatimSymlinks: true });
  return made;
}

async function madeSince(root: string, readyAt: number): Promise<string[]> {
  const git = gitIn(root);
  const outside = parseStatus(await git.bytes([...STATUS, "--ignored=matching"])).filter(({ code }) =>
    /^[?!]/.test(code),
  );
  const submodules = (await git.text(["ls-files", "-z", "--stage"]))
    .split("\0")
    .flatMap((line) => /^160000 .*?\t(.*)/s.exec(line)?.[1] ?? []);
  const made: string[] = [];
  for (const ahead = [...outside.map(({ path }) => path.replace(/\/$/, "")), ...submodules]; ahead.length > 0;) {
    const path = ahead.pop()!;
    const stats = lstatIfThere(join(root, path));
    const isInstalled = [path, posix.dirname(path)].some(
      (folder) => folder !== "." && isPythonEnvironment(join(root, folder)),
    );
    if (!stats || isInstalled || isLoopsOwn(path) || path.split("/").some(isBuildOutput)) continue;
    if (stats.isDirectory()) for (const name of readdirSync(join(root, path))) ahead.push(`${path}/${name}`);
    else if (stats.ctimeMs > readyAt && (stats.isFile() || stats.isSymbolicLink())) made.push(path);
  }
  return made.sort();
}
