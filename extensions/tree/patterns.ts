// From the patterns that the user gave to the files behind them.
import { join, posix } from "node:path";
import picomatch from "picomatch";
import { matchesPattern } from "../checks/protection-rules.ts";
import type { Settings } from "../core/journal/settings.ts";
import { someOf } from "../core/text/text.ts";
import { isInsideTree, lstatIfThere } from "../git/paths.ts";
import { walk } from "../git/walk.ts";
import { type Place, locate } from "../git/workspace.ts";
import { fileBehind, isWithin, linkTarget, relativeTo, spellingsOf } from "../system/given-path.ts";

type Patterns = Partial<Pick<Settings, "protect" | "unprotect">>;

const MAX_SEARCHED = 200_000;

interface Followed {
  patterns: string[];
  matches: boolean;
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
      const { patterns: spelt, matches, outside } = follow(place, typedIn, pattern);
      all.push(...spelt);
      if (key === "unprotect") continue;
      if (outside.length > 0)
        warnings.push(`--protect ${pattern} leads out of the work tree. Not guarded: ${someOf(outside)}.`);
      else if (!matches && given.protect?.includes(pattern))
        warnings.push(`--protect ${pattern} matches no file, so it only keeps the agent from adding one.`);
    }
    if (patterns.size > 0) resolved[key] = [...new Set(all)];
  }
  return { resolved, warnings };
}

function follow(place: Place, typedIn: string, given: string): Followed {
  if (given.startsWith("!")) return { patterns: [given], matches: true, outside: [] };
  const root = fileBehind(place.root, ".");
  const project = join(root, place.prefix);
  const isSaved = (path: string) => path === root || (isWithin(root, path) && isInsideTree(relativeTo(root, path)));
  const patterns = new Set<string>();
  const outside = new Set<string>();
  let matches = false;

  const queue = [spellingsOf(typedIn, given)];
  for (const spellings of queue) {
    const target = spellings.at(-1)!;
    const isNew = !patterns.has(asPattern(project, target));
    for (const path of spellings.filter(isSaved)) patterns.add(asPattern(project, path));
    if (!isSaved(target)) outside.add(target);
    else if (isNew) {
      for (const file of filesOf(root, place.prefix, target)) {
        matches = true;
        const behind = linkTarget(file) === undefined ? undefined : spellingsOf(root, file);
        // A link back to a folder above it is a shortcut, and no part of what was named.
        if (behind && !isWithin(behind.at(-1)!, file)) queue.push(behind.slice(1));
      }
    }
  }
  // The guard on Pi's tools still knows a file outside by this name.
  return { patterns: patterns.size > 0 ? [...patterns] : [given], matches, outside: [...outside] };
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
  return walk(root, folder === "." ? "" : `${folder}/`, MAX_SEARCHED)
    .files.filter((file) => matchesPattern(pattern, prefix, file))
    .map((file) => join(root, file));
}
