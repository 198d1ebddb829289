// Sorts the user's files into those that the first commit takes and those that are copied.
import { type Stats, existsSync, readdirSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { someOf } from "../core/text/text.ts";
import { covers, isLoopsOwn, lstatIfThere, parentsOf, splitList } from "../git/paths.ts";
import { SUBMODULE } from "../git/put-back.ts";
import { STATUS, parseStatus } from "../git/status.ts";
import type { Repo } from "../git/repo.ts";
import { attempt } from "../system/errors.ts";
import { fileBehind, isWithin } from "../system/given-path.ts";
import { dependencyFolder } from "./kinds.ts";

const INCLUDE_FILE = ".worktreeinclude";
const MAX_COPY_BYTES = 2 * 1024 ** 3;
/** The agent's instructions are copied whatever else is. */
const CONTEXT = /(?:^|\/)(?:\.pi|\.agents?|\.ralph|(?:AGENTS|CLAUDE)[\w.]*\.md)(?:\/|$)/i;

export interface Copied {
  path: string;
  stats: Stats;
}

export interface Survey {
  uncommitted: string[];
  /** Each folder comes before what is in it. */
  copies: Copied[];
  /** What the worktree will take on disk. */
  bytes: number;
  warnings: string[];
}

/** `needed` are copied whatever their size, and whatever `.worktreeinclude` says. */
export async function survey(
  { user, place: { root } }: Repo,
  base: string,
  needed: readonly string[],
  maxBytes = MAX_COPY_BYTES,
): Promise<Survey> {
  const [status, tree] = await Promise.all([
    user.bytes([...STATUS, "--ignored=matching"]),
    user.bytes(["ls-tree", "-r", "-l", "-z", base]),
  ]);
  const tracked = splitList(tree).map(
    (line) => /^(\d+) \w+ \w+ +(\S+)\t(.*)/s.exec(line)!.slice(1) as [string, string, string],
  );
  const submodules = tracked.filter(([mode]) => mode === SUBMODULE).map(([, , path]) => path);
  const [uncommitted, tops, nested] = [[] as string[], new Set(submodules), [...submodules]];
  for (const { code, path } of parseStatus(status).filter((entry) => !isLoopsOwn(entry.path))) {
    const name = path.replace(/\/$/, "");
    const installed = code === "??" || code === "!!" ? dependencyFolder(root, name, { surely: true }) : undefined;
    if (installed !== undefined || code === "!!" || path !== name) tops.add(installed ?? name);
    else uncommitted.push(path);
    if (code === "??" && path !== name && installed === undefined) nested.push(name);
  }

  const listed = ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${INCLUDE_FILE}`];
  const included = existsSync(join(root, INCLUDE_FILE)) ? new Set(splitList(await user.bytes(listed))) : undefined;
  const isNeeded = (path: string) => CONTEXT.test(path) || needed.includes(path);
  const onTheWay = new Set([...(included ?? []), ...needed].flatMap(parentsOf));
  const wanted = (path: string) => !included || covers(included, path) || onTheWay.has(path) || isNeeded(path);
  const parts = [...tops].map((top) => {
    const isSubmodule = submodules.includes(top);
    const isSure = isSubmodule || isNeeded(top) || dependencyFolder(root, top) !== undefined;
    // The .git of a submodule leads to the user's own.
    const fits = (path: string) => (isSubmodule ? posix.basename(path) !== ".git" : wanted(path) && !isLoopsOwn(path));
    return { top, isSure, ...walk(root, top, fits, isSure ? Infinity : maxBytes) };
  });

  let others = parts.reduce((sum, { isSure, bytes }) => sum + (isSure ? 0 : bytes), 0);
  const leftOut = parts
    .filter(({ isSure }) => !isSure)
    .sort((a, b) => b.bytes - a.bytes)
    .filter(({ bytes }) => others > maxBytes && ((others -= bytes), true));
  const kept = parts.filter((part) => !leftOut.includes(part));
  const rescued = leftOut.flatMap(({ top }) => needed.filter((path) => path.startsWith(`${top}/`)));
  const copies = [...kept, ...rescued.map((path) => walk(root, path, () => true, Infinity))].flatMap(
    ({ found }) => found,
  );
  const secrets = [...uncommitted, ...copies.map(({ path }) => path)].filter(
    (path) =>
      /(?:^|\/)\.env[^/]*$/.test(path) &&
      dependencyFolder(root, path) === undefined &&
      !statSync(join(root, path), { throwIfNoEntry: false })?.isDirectory(),
  );
  const warnings = [
    leftOut.length > 0 &&
      `Not copied, since the ignored files pass 2 GB: ${someOf(leftOut.map(({ top }) => top))}. ${INCLUDE_FILE} chooses what is.`,
    secrets.length > 0 &&
      `The worktree has a copy of ${someOf(secrets)}, so it shares the services named there with you.`,
    nested.length > 0 &&
      `These are other repositories, so changes in the worktree's copy are not merged: ${someOf(nested)}.`,
  ];
  const sizes = [
    ...tracked.map(([, size]) => Number(size) || 0),
    ...kept.map(({ bytes }) => bytes),
    ...uncommitted.map((path) => lstatIfThere(join(root, path))?.size ?? 0),
  ];
  return {
    uncommitted,
    copies,
    bytes: sizes.reduce((sum, size) => sum + size, 0),
    warnings: warnings.filter((warning) => warning !== false),
  };
}

/** It gives up once past `maxBytes`. A `top` that is a link out of the checkout stands for what it leads to. */
export function walk(root: string, top: string, fits: (path: string) => boolean, maxBytes: number) {
  const found: Copied[] = [];
  let bytes = 0;
  const leadsOut = !isWithin(root, fileBehind(root, `./${top}`));
  for (const ahead = [top]; ahead.length > 0 && bytes <= maxBytes;) {
    const path = ahead.pop()!;
    const file = join(root, path);
    // The user's tools go on working, so a file may be gone by now.
    const stats = fits(path)
      ? attempt(() => (path === top && leadsOut ? statSync(file) : lstatIfThere(file)))
      : undefined;
    if (!stats) continue;
    found.push({ path, stats });
    bytes += stats.size;
    if (stats.isDirectory()) for (const name of attempt(() => readdirSync(file)) ?? []) ahead.push(`${path}/${name}`);
  }
  return { found, bytes };
}
