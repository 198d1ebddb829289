// Chooses the files that a copy gets. Only the disk and the index are read, so a partial clone fetches nothing.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { pathsOf } from "../core/journal/snapshot.ts";
import { covers, isEnvFile, isLoopsOwn, parentsOf } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import { usersStatus } from "../git/status.ts";
import { type Tracked, trackedIn } from "../git/tracked.ts";
import { orUndefined } from "../system/errors.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import { fileBehind, isWithin } from "../system/given-path.ts";
import { closedBehind } from "../system/sandbox/closed.ts";
import { type Found, bytesOf, walk } from "../system/walk.ts";
import { someOf } from "../text/text.ts";
import { dependencyFolder } from "./dependency-folder.ts";

const INCLUDE_FILE = ".worktreeinclude";
const MAX_COPY_BYTES = 2 * 1024 ** 3;
/** The agent's instructions are copied whatever else is. */
const CONTEXT = /(?:^|\/)(?:\.pi|\.agents?|\.ralph|(?:AGENTS|CLAUDE)[\w.]*\.md)(?:\/|$)/i;

export interface Survey {
  uncommitted: string[];
  tracked: Tracked[];
  /** What git tracks or would. Here and in `copies`, each folder comes before what is in it. */
  sources: Found[];
  /** Ignored files, installed packages and other repositories. */
  copies: Found[];
  /** The list and the prompt file, which are the user's work even where git ignores them. */
  needed: readonly string[];
  /** What the copy will take on disk. */
  bytes: number;
  warnings: string[];
}

/** `needed` are copied whatever their size, and whatever `.worktreeinclude` says. */
export async function survey(repo: Repo, needed: readonly string[]): Promise<Survey> {
  const { root } = repo.place;
  const [status, tracked, untrackedTops] = await Promise.all([
    usersStatus(repo.user, "--ignored=matching"),
    trackedIn(repo.user),
    // Status does not list an empty folder, which a check may need.
    repo.user.list(["ls-files", "-z", "--others", "--directory", "--exclude-standard"]),
  ]);
  const submodules = pathsOf(tracked.filter(({ isSubmodule }) => isSubmodule));
  const [uncommitted, tops, nested] = [[] as string[], new Set(submodules), [...submodules]];
  for (const { code, path } of status.filter((entry) => !isLoopsOwn(entry.path))) {
    const name = path.replace(/\/$/, "");
    const installed = code === "??" || code === "!!" ? dependencyFolder(root, name, { surely: true }) : undefined;
    if (installed !== undefined || code === "!!" || path !== name) tops.add(installed ?? name);
    else uncommitted.push(path);
    if (code === "??" && path !== name && installed === undefined) nested.push(name);
  }

  const folders = untrackedTops.flatMap((path) => (path.endsWith("/") ? path.slice(0, -1) : []));
  const sources = withFolders(root, [...pathsOf(tracked), ...uncommitted, ...folders]);
  const { copies, leftOut } = await chooseIgnored(repo, [...tops], submodules, needed);
  const secrets = [...uncommitted, ...pathsOf(copies)].filter(
    (path) =>
      isEnvFile(path) &&
      dependencyFolder(root, path) === undefined &&
      orUndefined(() => !statSync(onDisk(root, path)).isDirectory()),
  );
  const warnings = [
    leftOut.length > 0 &&
      `Not copied, since the ignored files pass 2 GB: ${someOf(leftOut)}. ${INCLUDE_FILE} chooses what is.`,
    secrets.length > 0 &&
      `The worktree has a copy of ${someOf(secrets)}, so it shares the services named there with you.`,
    nested.length > 0 &&
      `These are other repositories, so changes in the worktree's copy are not merged: ${someOf(nested)}.`,
  ];
  return {
    uncommitted,
    tracked,
    sources,
    copies,
    needed,
    bytes: bytesOf(sources) + bytesOf(copies),
    warnings: warnings.filter((warning) => warning !== false),
  };
}

/** Those of `paths` that are on disk, and not behind a link, with the folders above them. */
function withFolders(root: string, paths: readonly string[]): Found[] {
  const seen = new Map<string, Found | undefined>();
  const look = (path: string) => {
    if (!seen.has(path)) {
      const stats = orUndefined(() => lstatIfThere(onDisk(root, path)));
      seen.set(path, stats && { path, stats });
    }
    return seen.get(path)?.stats;
  };
  for (const path of paths) if (parentsOf(path).every((folder) => look(folder)?.isDirectory())) look(path);
  return [...seen.values()].filter((found) => found !== undefined);
}

async function chooseIgnored({ user, place }: Repo, tops: string[], submodules: string[], needed: readonly string[]) {
  const { root } = place;
  const listed = ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${INCLUDE_FILE}`];
  const included = existsSync(join(root, INCLUDE_FILE)) ? new Set(await user.list(listed)) : undefined;
  const isNeeded = (path: string) => CONTEXT.test(path) || needed.includes(path);
  const onTheWay = new Set([...(included ?? []), ...needed].flatMap(parentsOf));
  const wanted = (path: string) => !included || covers(included, path) || onTheWay.has(path) || isNeeded(path);
  const parts = tops.map((top) => {
    const isSubmodule = submodules.includes(top);
    const isSure = isSubmodule || isNeeded(top) || dependencyFolder(root, top) !== undefined;
    const fits = (path: string) =>
      path.endsWith("/.git") && (isSubmodule || !lstatIfThere(onDisk(root, path))?.isDirectory())
        ? false // It leads to the user's own git folder.
        : isSubmodule || (wanted(path) && !isLoopsOwn(path));
    const found = walk(root, top, {
      fits,
      maxBytes: isSure ? Infinity : MAX_COPY_BYTES,
      followsTop: leadsOut(root, top),
    });
    return { top, isSure, found, bytes: bytesOf(found) };
  });

  let others = parts.reduce((sum, { isSure, bytes }) => sum + (isSure ? 0 : bytes), 0);
  const tooLarge = parts
    .filter(({ isSure }) => !isSure)
    .sort((a, b) => b.bytes - a.bytes)
    .filter(({ bytes }) => others > MAX_COPY_BYTES && ((others -= bytes), true));
  const leftOut = tooLarge.map(({ top }) => top);
  const neededThere = needed.filter((path) => leftOut.some((top) => path.startsWith(`${top}/`)));
  const copies = [
    ...parts.flatMap((part) => (tooLarge.includes(part) ? [] : part.found)),
    ...neededThere.flatMap((path) => walk(root, path, { followsTop: leadsOut(root, path) })),
  ];
  return { copies, leftOut };
}

/** A copy gets what is behind such a link. One that the sandbox has closed stays a link. */
export function leadsOut(root: string, path: string): boolean {
  return !isWithin(root, fileBehind(root, `./${path}`)) && !closedBehind(join(root, path), "read");
}
