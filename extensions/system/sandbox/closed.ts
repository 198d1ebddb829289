// Paths that the sandbox has closed: in a command's output, and behind links that were made inside.
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { oneLine, someOf } from "../../text/text.ts";
import { orUndefined } from "../errors.ts";
import { isAmongCopies } from "../folders.ts";
import { fileBehind, relativeTo } from "../given-path.ts";
import { type Policy, isShown, mountAt, policyAround } from "./policy.ts";

export const CLOSED_LABEL = "Closed by the sandbox, unless sandboxAllow in .ralph/config.toml lists it";

const REFUSED_WRITE = /read-only file system|EROFS|resource busy|EBUSY/i;
const NOT_FOUND =
  /no such file|ENOENT|not found|(?:cannot|can't|could not|unable to) (?:find|open|access|connect)|does not exist|permission denied|EACCES|connection refused|ECONNREFUSED/i;
const PATH = /['"‘`]([^'"’`\n]+)['"’`]|([^\s:'"‘’`(),]+)/g;
/** Errors come last. */
const READ_BYTES = 20_000;
const MAX_NAMED = 10;

/** Whether the machine's own file is open inside. `real` has no link in it. */
function isOpen({ mounts }: Policy, real: string, need: "read" | "write"): boolean {
  const mount = mountAt(mounts, real);
  // Inside, these are other file systems.
  if (/^\/(?:proc|dev)\//.test(real) || mount.source || !isShown(mount)) return false;
  return need === "read" || mount.access === "write";
}

/** Where the file lies that a program in `cwd` knows as `path`. In a sandbox, the home folder is another. */
export function asSeenFrom(cwd: string, path: string): string {
  const real = fileBehind("/", path);
  const area = mountAt(policyAround(cwd)?.mounts ?? [], real);
  return area.source ? join(area.source, relative(area.path, real)) : path;
}

/** The paths that the errors in `output` name, and that would have been there, or writable, but for the sandbox. */
export function closedPathsIn(output: string, cwd: string): string[] {
  const policy = policyAround(cwd);
  if (!policy) return [];
  const closedIn = (line: string) => {
    const need = REFUSED_WRITE.test(line) ? "write" : "read";
    if (need === "read" && !NOT_FOUND.test(line)) return [];
    const words = Array.from(line.matchAll(PATH), (match) => (match[1] ?? match[2]!).replace(/\.$/, ""));
    const paths = words.filter((word) => word.includes("/") || existsSync(resolve(cwd, word)));
    return paths.flatMap((path) => {
      const real = orUndefined(() => fileBehind(cwd, path));
      // A program that names itself, as in "/bin/sh: 1: cannot create", is not what was written.
      if (!real || isOpen(policy, real, need) || (line.startsWith(`${path}:`) && paths.length > 1)) return [];
      const { access, path: area } = mountAt(policy.mounts, real);
      if (need === "write") return access === "private" ? [] : real;
      return existsSync(real) && real !== area && !/^\/(?:proc|dev)\//.test(real) ? real : [];
    });
  };
  const closed = new Set(output.slice(-READ_BYTES).split("\n").flatMap(closedIn));
  // The copy's own path is none that the user could list.
  return [...closed].slice(0, MAX_NAMED).map((path) => (isAmongCopies(path) ? relativeTo(policy.project, path) : path));
}

/** Those that a loop has noted. */
export function closedIn({ listed }: { listed: { label: string; names: string[] }[] }): string[] {
  return listed.flatMap(({ label, names }) => (label === CLOSED_LABEL ? names : []));
}

/** For the user. */
export const closedLine = (paths: readonly string[]) => oneLine(`${CLOSED_LABEL}: ${someOf(paths)}`, 600);

/** For the agent. */
export function whyClosed(paths: readonly string[]): string {
  const named = oneLine(someOf(paths), 500);
  return `The sandbox has closed ${named}. Do without, or say that the user must list it under sandboxAllow in .ralph/config.toml.`;
}

/** Where `path` leads, if it is in a confined copy and a link that the agent could have made takes it to a closed file. */
export function closedBehind(path: string, need: "read" | "write"): string | undefined {
  const policy = policyAround(path);
  if (!policy || mountAt(policy.mounts, resolve(path)).access !== "write") return undefined;
  const real = fileBehind("", resolve(path));
  return isOpen(policy, real, need) ? undefined : real;
}

/** This process is outside the sandbox, and must not fetch or write for the agent what the agent cannot. */
export function demandOpen(path: string, need: "read" | "write"): void {
  const real = closedBehind(path, need);
  if (real)
    throw new Error(
      `${path} is a link to ${real}, which the sandbox has closed. Remove the link, or see sandboxAllow.`,
    );
}
