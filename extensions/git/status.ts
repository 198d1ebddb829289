import { decodeName } from "../system/file-names.ts";
import { isLoopsOwn, splitList } from "./paths.ts";
import type { Repo } from "./repo.ts";
import type { Git } from "./run.ts";

export const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];

export interface StatusEntry {
  /** Git's two letters: the index against HEAD, then the file against the index. */
  code: string;
  /** A nested repository or an ignored folder ends with a slash. */
  path: string;
}

const ANY = /\0([^\0]{2}) ([^\0]+)/g;
/** Passes over entries that are only staged, which for a snapshot's index is every file. */
export const UNSTAGED = /\0([^\0][^\0 ]) ([^\0]+)/g;

export function parseStatus(output: Buffer, entries = ANY): StatusEntry[] {
  return Array.from(`\0${decodeName(output)}`.matchAll(entries), ([, code = "", path = ""]) => ({ code, path }));
}

/** What git ignores in the work tree of `git`. A folder ends with a slash. None if git cannot tell. */
export async function listIgnored(git: Git): Promise<string[]> {
  const listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  return splitList((await git.exec(listing)).stdout);
}

export const usersStatus = async (git: Git, ...flags: string[]) => parseStatus(await git.bytes([...STATUS, ...flags]));

/** What git ignores, with no last slash. Unlike `listIgnored`, a folder is named only if a rule matches it. */
export async function ignoredTops(git: Git): Promise<string[]> {
  const entries = await usersStatus(git, "--ignored=matching");
  return entries.flatMap(({ code, path }) => (code === "!!" ? path.replace(/\/$/, "") : []));
}

export const shortStatus = ({ user }: Repo) => user.text(["status", "--porcelain", "--untracked-files=normal"]);

/** Staged, unstaged and untracked; both sides of a rename. */
export async function uncommittedPaths({ user }: Repo): Promise<string[]> {
  const paths = (await usersStatus(user)).map(({ path }) => path.replace(/\/$/, ""));
  return [...new Set(paths)].filter((path) => !isLoopsOwn(path));
}

/** Those of the project, relative to it. */
export async function uncommittedInProject(repo: Repo): Promise<string[]> {
  const { prefix } = repo.place;
  return (await uncommittedPaths(repo)).flatMap((path) => (path.startsWith(prefix) ? path.slice(prefix.length) : []));
}
