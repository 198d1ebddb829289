import { posix } from "node:path";
import picomatch from "picomatch";
import { isInstalledOrCached, isRustSource, isTestFile } from "../../text/file-kinds.ts";
import { remembered } from "../../text/remembered.ts";

/** Every `path` given with these rules is relative to the top of the work tree, as in a snapshot. */
export interface ProtectionRules {
  /** The project relative to the tree's top: "" or "sub/". */
  prefix: string;
  /** The loop's check commands. */
  checks: string[];
  /** The loop has checks or task verifications. */
  guardTests: boolean;
  /** Globs relative to the project. A folder's name covers what is in it. */
  protect: string[];
  unprotect: string[];
}

const matcherOf = remembered((glob: string): ((path: string) => boolean) => {
  const pattern = posix.normalize(glob).replace(/\/$/, "");
  // Names such as app/[id]/(admin) look like globs, and Windows users type backslashes.
  const literal = posix.normalize(`${glob.replaceAll("\\", "/")}/`);
  const namesFolder = !glob.startsWith("!") && !posix.basename(pattern).includes("*");
  const isMatch = picomatch(pattern === "." ? "**" : namesFolder ? [pattern, `${pattern}/**`] : pattern, {
    dot: true,
    nonegate: !glob.startsWith("!"),
  });
  return (path) => `${path}/`.startsWith(literal) || isMatch(path);
});

function matchesAny(globs: readonly string[], rules: ProtectionRules, path: string): boolean {
  return globs.some((glob) => matchesPattern(glob, rules.prefix, path));
}

export function matchesPattern(glob: string, prefix: string, path: string): boolean {
  if (/^\/*$/.test(glob)) return false;
  const isMatch = matcherOf(glob);
  if (isMatch(fromProject({ prefix }, path))) return true;
  // A glob that starts above the project may come back into it.
  const up = /^(?:\.\.(?:\/|$))+/.exec(glob)?.[0];
  const start = up && posix.join(prefix, up, "/").replace(/^\.\/$/, "");
  return start !== undefined && path.startsWith(start) && isMatch(`${posix.join(up!, "/")}${path.slice(start.length)}`);
}

export function fromProject({ prefix }: Pick<ProtectionRules, "prefix">, path: string): string {
  return path.startsWith(prefix) ? path.slice(prefix.length) : posix.relative(`/${prefix}`, `/${path}`);
}

export const isUnprotected = (rules: ProtectionRules, path: string) => matchesAny(rules.unprotect, rules, path);

/** `--protect`, less `--unprotect`. Running the tests writes tests/__pycache__, so a cache counts only when it is named. */
export function isProtected(rules: ProtectionRules, path: string): boolean {
  const isCached = isInstalledOrCached(fromProject(rules, path));
  const globs = rules.protect.filter((glob) => !isCached || isInstalledOrCached(`${glob}/`));
  // Snapshots hold no folders, so a path that a pattern passes through is a link on the way to its file.
  const through = `${fromProject(rules, path)}/`;
  const isOnTheWay = globs.some((glob) => glob.startsWith(through));
  return (isOnTheWay || matchesAny(globs, rules, path)) && !isUnprotected(rules, path);
}

export function isGuardedTest(rules: ProtectionRules, path: string): boolean {
  return rules.guardTests && isTestFile(fromProject(rules, path)) && !isUnprotected(rules, path);
}

export function mayHoldGuardedTests(rules: ProtectionRules, path: string): boolean {
  const isRust = rules.guardTests && isRustSource(fromProject(rules, path));
  return isGuardedTest(rules, path) || (isRust && !isUnprotected(rules, path));
}

export function isManifest(rules: ProtectionRules, path: string): boolean {
  return posix.basename(path) === "package.json" && !isInstalledOrCached(fromProject(rules, path));
}

export function isGuardedManifest(rules: ProtectionRules, path: string): boolean {
  return rules.checks.length > 0 && isManifest(rules, path) && !isUnprotected(rules, path);
}

/** Whatever an inspection may read and compare with the originals. Unprotected tests count: a test may move there. */
export function isInspected(rules: ProtectionRules, path: string): boolean {
  if (rules.checks.length > 0 && isManifest(rules, path)) return true;
  return rules.guardTests && (isTestFile(fromProject(rules, path)) || mayHoldGuardedTests(rules, path));
}

/** Anything that may have to be read or put back. Outside git, only these files are copied. */
export function needsCopy(rules: ProtectionRules, path: string): boolean {
  return isInspected(rules, path) || isProtected(rules, path);
}
