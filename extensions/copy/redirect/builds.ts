// Build folders outside the project. One that a copy shared with the checkout would give it the checkout's results.
import { cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, parse, resolve, sep } from "node:path";
import { parse as parseToml } from "smol-toml";
import { orUndefined } from "../../system/errors.ts";
import { pathsInside, readText } from "../../system/files.ts";
import { parentFolders } from "../../system/folders.ts";
import { fileBehind, isWithin, linkTarget } from "../../system/given-path.ts";
import { walk } from "../../system/walk.ts";
import { redirectFiles } from "./copied.ts";
import { type Relocation, Spellings } from "./spellings.ts";
import { OWN_FOLDER, folderOf } from "./surroundings.ts";

/** Caches that go by content, such as Go's and ccache's, are safe to share. */
const CACHE_VARIABLES =
  "CARGO_TARGET_DIR|CARGO_BUILD_TARGET_DIR|CARGO_BUILD_BUILD_DIR|UV_PROJECT_ENVIRONMENT|MIX_BUILD_PATH|MIX_BUILD_ROOT|DUNE_BUILD_DIR|TOX_WORK_DIR|MYPY_CACHE_DIR";
const CACHE_VARIABLE = new RegExp(`^(?:${CACHE_VARIABLES})$`);
const CACHE_IN_COMMAND = new RegExp(
  String.raw`(?:\b(?:${CACHE_VARIABLES})=|--target-dir[= ])("[^"]*"|'[^']*'|[^\s;&|]+)`,
  "g",
);
const CARGO_KEYS = { "target-dir": "CARGO_TARGET_DIR", "build-dir": "CARGO_BUILD_BUILD_DIR" };
/** Each names the folder of the source that it builds. */
const BUILD_RECORDS = ["CMakeCache.txt", "meson-info/meson-info.json"];
const PARTED = `${sep}${OWN_FOLDER}${sep}parted${sep}`;

/** The copy's own version of a folder outside the project. It goes when the copy does. */
export function partedPlace(root: string, folder: string): string {
  return join(folderOf(root), PARTED, folder.slice(parse(folder).root.length));
}

/** The folder that was parted, where a loop's own process has the variable redirected already. */
export function unparted(folder: string): string {
  return folder.includes(PARTED) ? resolve(sep, folder.split(PARTED).at(-1)!) : folder;
}

/** The caches that builds in the user's `project` use, by the variable that would choose another. */
export function cachesOf(project: string): Map<string, string> {
  const caches = new Map(cargoCaches(project));
  for (const [name, value] of Object.entries(process.env))
    if (value && CACHE_VARIABLE.test(name)) caches.set(name, unparted(fileBehind(project, value)));
  if (process.env.CARGO_BUILD_TARGET_DIR && !process.env.CARGO_TARGET_DIR) caches.delete("CARGO_TARGET_DIR");
  return caches;
}

/** The nearest config comes last. One in a subfolder counts, for a project that is only partly Rust. */
function cargoCaches(project: string): [string, string][] {
  const folders = [...parentFolders(project).reverse(), project, ...pathsInside(project)];
  const homes = [process.env.CARGO_HOME ?? join(homedir(), ".cargo"), ...folders.map((at) => join(at, ".cargo"))];
  return homes.flatMap((home) => {
    const file = ["config", "config.toml"].map((name) => join(home, name)).find(existsSync);
    const build = file && orUndefined(() => parseToml(readText(file)!).build as Record<string, unknown>);
    return Object.entries(CARGO_KEYS).flatMap(([key, variable]): [string, string][] => {
      const value = build && build[key];
      // With a {template}, Cargo parts it by itself.
      return typeof value === "string" && !value.includes("{") ? [[variable, fileBehind(dirname(home), value)]] : [];
    });
  });
}

export function cachesIn(command: string, project: string): string[] {
  return [...command.matchAll(CACHE_IN_COMMAND)].flatMap(([, value]) => pathsIn(value!, project));
}

/** The whole paths among the words of a command or a variable. */
export function pathsIn(text: string, project: string): string[] {
  const words = text
    .replace(/\$\{?HOME\}?"?/g, "~")
    .matchAll(/"([~/][^"]*)"|'(\/[^']*)'|(?:^|[\s=:"]|-B)([~/][^\s;&|:"')]*)/g);
  return [...words].map((word) => fileBehind(project, word[1] ?? word[2] ?? word[3]!));
}

/** Whether CMake or Meson has set this folder up for the source that has moved. */
export function isBuildOf(folder: string, move: Relocation): boolean {
  return BUILD_RECORDS.some((name) => {
    const record = existsSync(join(folder, name)) ? orUndefined(() => readText(join(folder, name))) : undefined;
    const source = record && /^(?:CMAKE_HOME_DIRECTORY:\w+=| *"source": ")([^"\r\n]+)/m.exec(record)?.[1];
    return Boolean(source && !isWithin(move.from, folder) && new Spellings([move]).path(source));
  });
}

/** The builds of the checkout that lie beside it, as `../build` does, with their places beside the copy. */
export function buildsBeside(source: Relocation): Relocation[] {
  const builds = pathsInside(dirname(source.from)).filter((folder) => isBuildOf(folder, source));
  return builds.map((from) => ({ from, to: join(dirname(source.to), basename(from)) }));
}

/** Gives the copy its own, once. */
export function copyBuild({ from, to }: Relocation, moves: Relocation[]): void {
  if (linkTarget(to) !== undefined) rmSync(to);
  if (existsSync(to)) return;
  const draft = join(dirname(to), `.${basename(to)}.draft`);
  rmSync(draft, { recursive: true, force: true });
  cpSync(fileBehind("", from), draft, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
  redirectFiles(draft, walk(draft, ""), moves);
  renameSync(draft, to);
}
