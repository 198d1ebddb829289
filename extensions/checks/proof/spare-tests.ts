// Suites are slow, so the copy simply lacks the test files that the tests to try can do without.
import { posix } from "node:path";
import { hasTestName, isTestFile } from "../../text/file-kinds.ts";
import { isConfigName, isFixture } from "../yardstick/names.ts";

const JAVASCRIPT = /\.[cm]?[jt]sx?$/;
const MANIFEST = /(?:^|\/)(?:package\.json|Cargo\.toml|pyproject\.toml|Makefile)$/;
const HOLDS_TESTS = /^\s*(?:test|it|describe|suite)\s*[.(]/m;
/** Mocha runs all files in one process, so these reach the tests of the others. */
const SETS_UP_OTHERS = /^(?:before|after)\(|^global(?:This)?\.\w+ *=/m;

interface Suite {
  /** Every file, from the top of the work tree. */
  paths: readonly string[];
  /** The paths that the checks name. */
  named: ReadonlySet<string>;
  text(path: string): string;
}

const languageOf = (path: string) => (JAVASCRIPT.test(path) ? ".js" : posix.extname(path));
const stemOf = (path: string) => posix.basename(path, posix.extname(path));

export function spareTests({ paths, named, text }: Suite, tried: readonly string[]): string[] {
  const manifests = paths.filter((path) => MANIFEST.test(path));
  const packages = manifests.filter((path) => path.endsWith("package.json")).map((path) => path.replace(/[^/]+$/, ""));
  packages.sort((a, b) => b.length - a.length);
  const packageOf = (path: string) => packages.find((folder) => path.startsWith(folder));
  const languages = new Set(tried.map(languageOf));
  const triedFolders = new Set(tried.map((path) => posix.dirname(path)));
  const triedPackages = new Set(tried.map(packageOf));

  const isSpare = (path: string) => {
    if (tried.includes(path) || named.has(path) || isConfigName(path) || isFixture(path)) return false;
    switch (languageOf(path)) {
      // A package with no test left would fail, and might stop the rest.
      case ".js":
        return (
          triedPackages.has(packageOf(path)) &&
          (hasTestName(path) || HOLDS_TESTS.test(text(path))) &&
          !SETS_UP_OTHERS.test(text(path))
        );
      case ".py":
        return hasTestName(path);
      // The test files of one package share their helpers.
      case ".go":
        return hasTestName(path) && !triedFolders.has(posix.dirname(path));
      case ".rs":
        return /(?:^|\/)tests\/[^/]+$/.test(path) && !/(?:^|\/)src\//.test(path);
      default:
        return false;
    }
  };
  const tests = paths.filter((path) => isTestFile(path) && languages.has(languageOf(path)));
  const spare = new Set(tests.filter(isSpare));
  const staying = new Set([
    ...tried,
    ...manifests,
    ...paths.filter(isConfigName),
    ...tests.filter((path) => !spare.has(path)),
  ]);
  // What a file that stays may load stays too.
  for (const path of staying) {
    if (path.endsWith(".go")) continue;
    const words = new Set(
      text(path)
        .match(/[\w-]+(?:\.[\w-]+)*/g)
        ?.flatMap((word) => [word, stemOf(word), ...word.split(".")]),
    );
    for (const other of spare) {
      if (!words.has(stemOf(other))) continue;
      spare.delete(other);
      staying.add(other);
    }
  }
  return [...spare];
}
