import { posix } from "node:path";
import picomatch from "picomatch";
import { isInstalledOrCached, isTestFile } from "../core/project/test-files.ts";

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

const matchers = new Map<string, (path: string) => boolean>();

function compile(glob: string): (path: string) => boolean {
  const pattern = posix.normalize(glob).replace(/\/$/, "");
  // Names such as app/[id]/(admin) look like globs, and Windows users type backslashes.
  const literal = posix.normalize(`${glob.replaceAll("\\", "/")}/`);
  const namesFolder = !pattern.startsWith("!") && !posix.basename(pattern).includes("*");
  const isMatch = picomatch(pattern === "." ? "**" : namesFolder ? [pattern, `${pattern}/**`] : pattern, { dot: true });
  return (path) => `${path}/`.startsWith(literal) || isMatch(path);
}

function matchesAny(globs: readonly string[], rules: ProtectionRules, path: string): boolean {
  return globs.some((glob) => {
    if (/^\/*$/.test(glob)) return false;
    if (!matchers.has(glob)) matchers.set(glob, compile(glob));
    return matchers.get(glob)!(fromProject(rules, path));
  });
}

export function fromProject({ prefix }: ProtectionRules, path: string): string {
  return path.startsWith(prefix) ? path.slice(prefix.length) : posix.relative(`/${prefix}`, `/${path}`);
}

const isUnprotected = (rules: ProtectionRules, path: string) => matchesAny(rules.unprotect, rules, path);

/** `--protect`, less `--unprotect`. Running the tests writes tests/__pycache__, so a cache counts only when it is named. */
export function isProtected(rules: ProtectionRules, path: string): boolean {
  const isCached = isInstalledOrCached(fromProject(rules, path));
  const globs = rules.protect.filter((glob) => !isCached || isInstalledOrCached(`${glob}/`));
  return matchesAny(globs, rules, path) && !isUnprotected(rules, path);
}

export function isGuardedTest(rules: ProtectionRules, path: string): boolean {
  return rules.guardTests && isTestFile(fromProject(rules, path)) && !isUnprotected(rules, path);
}

/** Rust keeps tests in its source files too. */
export function mayHoldGuardedTests(rules: ProtectionRules, path: string): boolean {
  const isRust = rules.guardTests && path.endsWith(".rs") && !/(?:^|\/)target\//.test(fromProject(rules, path));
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
