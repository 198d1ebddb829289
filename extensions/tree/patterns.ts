// From the patterns that the user gave to the files behind them.
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { matchesPattern } from "../checks/tampering/protection-rules.ts";
import type { Settings } from "../core/journal/settings.ts";
import { covers, isInsideTree, workBelow } from "../git/paths.ts";
import { gitIn } from "../git/run.ts";
import { listIgnored } from "../git/status.ts";
import { type Place, locate } from "../git/workspace.ts";
import { lstatIfThere } from "../system/file-names.ts";
import { fileBehind, isWithin, linkTarget, relativeTo, spellingsOf } from "../system/given-path.ts";
import { holdsOutput } from "../text/file-kinds.ts";
import { someOf } from "../text/text.ts";

type Patterns = Partial<Pick<Settings, "protect" | "unprotect">>;

const MAX_SEARCHED = 200_000;

interface Followed {
  patterns: string[];
  /** From the top of the work tree: what it matches. */
  files: string[];
  /** Whole paths that no snapshot holds. */
  outside: string[];
}

/**
 * Spells each pattern from the project, and adds the targets of the links that it names or passes through. They are
 * journalled like that, so an agent that changes a link does not change what is guarded.
 * `implied` are patterns that the user did not give just now, and that may well match nothing.
 */
export async function resolvePatterns(
  project: string,
  given: Patterns,
  { typedIn = project, implied = [] as readonly string[] } = {},
): Promise<{ resolved: Patterns; warnings: string[] }> {
  const resolved: Patterns = {};
  const warnings: string[] = [];
  let place: Place | undefined;
  for (const key of ["protect", "unprotect"] as const) {
    const patterns = new Set([...(given[key] ?? []), ...(key === "protect" ? implied : [])]);
    const all: string[] = [];
    for (const pattern of patterns) {
      place ??= await locate(project);
      const { patterns: spelt, files, outside } = follow(place, typedIn, pattern);
      all.push(...spelt);
      if (key === "unprotect") continue;
      all.push(...(await inIgnoredFolders(place, pattern, files)));
      if (outside.length > 0)
        warnings.push(`--protect ${pattern} leads out of the work tree. Not guarded: ${someOf(outside)}.`);
      else if (files.length === 0 && !pattern.startsWith("!") && given.protect?.includes(pattern))
        warnings.push(`--protect ${pattern} matches no file, so it only keeps the agent from adding one.`);
    }
    if (patterns.size > 0) resolved[key] = [...new Set(all)];
  }
  return { resolved, warnings };
}

/**
 * Snapshots enter an ignored folder only for a pattern that starts with its name, so a glob that names a kind of file
 * gets one for each such folder. A glob for all that is in a folder does not, or it would guard what the tests leave there.
 */
async function inIgnoredFolders({ root, prefix, inGit }: Place, glob: string, files: string[]): Promise<string[]> {
  const name = posix.basename(glob);
  const isGlob = (text: string) => picomatch.scan(text).isGlob;
  if (!inGit || files.length === 0 || !isGlob(posix.dirname(glob)) || /^\*+$/.test(name)) return [];
  const folders = new Set((await listIgnored(gitIn(root))).filter((path) => path.endsWith("/")));
  return files
    .filter((file) => covers(folders, file) && !file.split("/").some((part) => holdsOutput(part)))
    .map((file) => {
      const folder = posix.dirname(file);
      const isKind = !isGlob(folder) && picomatch.isMatch(posix.basename(file), name, { dot: true });
      return asPattern(join(root, prefix), join(root, isKind ? `${folder}/${name}` : file));
    });
}

function follow(place: Place, typedIn: string, given: string): Followed {
  if (given.startsWith("!")) return { patterns: [given], files: [], outside: [] };
  const root = fileBehind(place.root, ".");
  const project = join(root, place.prefix);
  const isSaved = (path: string) => path === root || (isWithin(root, path) && isInsideTree(relativeTo(root, path)));
  const patterns = new Set<string>();
  const outside = new Set<string>();
  const files: string[] = [];

  const queue = [spellingsOf(typedIn, given)];
  for (const spellings of queue) {
    const target = spellings.at(-1)!;
    const isNew = !patterns.has(asPattern(project, target));
    for (const path of spellings.filter(isSaved)) patterns.add(asPattern(project, path));
    if (!isSaved(target)) outside.add(target);
    else if (isNew) {
      for (const file of filesOf(root, place.prefix, target)) {
        files.push(relativeTo(root, file));
        const behind = linkTarget(file) === undefined ? undefined : spellingsOf(root, file);
        // A link back to a folder above it is a shortcut, and no part of what was named.
        if (behind && !isWithin(behind.at(-1)!, file)) queue.push(behind.slice(1));
      }
    }
  }
  // The guard on Pi's tools still knows a file outside by this name.
  return { patterns: patterns.size > 0 ? [...patterns] : [given], files, outside: [...outside] };
}

/** A name that starts with "!" must not read as "all but". */
const asPattern = (project: string, path: string) => relativeTo(project, path).replace(/^!/, "./!");

/** The files and links that a whole path matches, which may be a glob. */
function filesOf(root: string, prefix: string, target: string): string[] {
  const named = lstatIfThere(target);
  if (named && !named.isDirectory()) return [target];
  const path = relativeTo(root, target);
  const start = named ? path : picomatch.scan(path.replaceAll("\\", "/")).base || ".";
  const stats = lstatIfThere(join(root, start));
  if (!stats) return [];
  const folder = stats.isDirectory() ? start : posix.dirname(start);
  const pattern = asPattern(join(root, prefix), target);
  return workBelow(root, folder === "." ? "" : `${folder}/`, MAX_SEARCHED)
    .files.filter((file) => matchesPattern(pattern, prefix, file))
    .map((file) => join(root, file));
}
