import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../../system/errors.ts";
import { decodeName, lstatIfThere, onDisk } from "../../system/file-names.ts";
import { entriesOf } from "../../system/walk.ts";
import { holdsNoWork, holdsOutput } from "../../text/file-kinds.ts";
import { isLoopsOwn, parentsOf, stamp } from "../paths.ts";
import { type Git, gitIn } from "../run.ts";

const STATUS = [
  ...["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"],
  ...["--untracked-files=all", "--ignored=matching"],
];
/** A changed, unmerged, untracked or ignored path, after the fields that git-status(1) lists for its kind. */
const ENTRY = /\0(1(?: [^\0 ]+){7}|u(?: [^\0 ]+){9}|[?!]) ([^\0]+)/g;
const AT_ONCE = 8;

const MAX_DEPTH = 4;
const MAX_SEARCHED = 500;
const MAX_WATCHED = 20;

/** By absolute folder. A search stands until one of the folders that it watches gains or loses an entry. */
const searches = new Map<string, { found: string[]; watched: string[]; stamps: string }>();
const headTrees = new Map<string, { commit: string; tree: string }>();

/** For each repository, what differs whenever the work in it does, committed or not. No snapshot holds their files. */
export async function nestedStamps(root: string, repositories: readonly string[]): Promise<Map<string, string>> {
  const stamps = new Map<string, string>();
  for (let at = 0; at < repositories.length; at += AT_ONCE)
    await Promise.all(
      repositories.slice(at, at + AT_ONCE).map(async (path) => stamps.set(path, await stampOf(join(root, path)))),
    );
  return new Map([...stamps].sort(([a], [b]) => (a < b ? -1 : 1)));
}

async function stampOf(folder: string): Promise<string> {
  if (!existsSync(join(folder, ".git"))) return "";
  // Past a damaged .git, git would answer for the repository above.
  const git = gitIn(folder, { env: { GIT_CEILING_DIRECTORIES: dirname(folder) } });
  const status = `\0${decodeName((await git.exec(STATUS)).stdout)}`;
  const stamps = [await headTree(git, folder, /\0# branch\.oid (\w+)/.exec(status)?.[1])];
  const ignored: string[] = [];
  for (const [, kind, path = ""] of status.matchAll(ENTRY)) {
    if (isLoopsOwn(path)) continue;
    if (kind === "!") ignored.push(path);
    else {
      const stats = lstatIfThere(onDisk(folder, path));
      stamps.push(path, stats?.isDirectory() ? await stampOf(join(folder, path)) : stamp(stats));
    }
  }
  const inner = await nestedStamps(folder, repositoriesIn(folder, ignored));
  return [...stamps, ...[...inner.values()].sort()].filter(Boolean).join("\0");
}

/** The tree and not the commit, since an empty commit is no work. */
async function headTree(git: Git, folder: string, commit?: string): Promise<string> {
  if (!commit) return "";
  if (headTrees.get(folder)?.commit !== commit)
    headTrees.set(folder, { commit, tree: (await git.exec(["rev-parse", `${commit}^{tree}`])).stdout.toString() });
  return headTrees.get(folder)!.tree;
}

/** The repositories at or below those of `leftOut` that are folders, which end with a slash. */
export function repositoriesIn(root: string, leftOut: Iterable<string>): string[] {
  return [...leftOut]
    .filter((path) => path.endsWith("/") && !path.split("/").some(holdsNoWork))
    .flatMap((path) => {
      const folder = join(root, path);
      let search = searches.get(folder);
      if (!search || search.stamps !== stampsOf(folder, search.watched)) {
        const { found, watched } = searchBelow(root, path);
        searches.set(folder, (search = { found, watched, stamps: stampsOf(folder, watched) }));
      }
      return search.found.map((below) => (path + below).slice(0, -1));
    });
}

/** Nearest first. The results are relative to `start`, and are "" or end with a slash. */
function searchBelow(root: string, start: string): { found: string[]; watched: string[] } {
  const found: string[] = [];
  const queue = [""];
  for (const below of queue) {
    const path = start + below;
    if (existsSync(join(root, path, ".git"))) found.push(below);
    else if (parentsOf(below).length < MAX_DEPTH && !path.split("/").some(holdsOutput)) {
      const room = MAX_SEARCHED - queue.length;
      if (room > 0) queue.push(...foldersIn(join(root, path), room).map((name) => `${below}${name}/`));
    }
  }
  return { found, watched: [...new Set([...queue.slice(0, MAX_WATCHED), ...found.flatMap(parentsOf)])] };
}

/** None if it is gone, or not ours to read. */
function foldersIn(folder: string, limit: number): string[] {
  const entries = orUndefined(() => entriesOf(folder, "")) ?? [];
  return entries.flatMap(({ name, isFolder }) => (isFolder && !holdsNoWork(name) ? name : [])).slice(0, limit);
}

function stampsOf(folder: string, watched: readonly string[]): string {
  return orUndefined(() => watched.map((below) => stamp(lstatIfThere(join(folder, below)))).join()) ?? "unreadable";
}
