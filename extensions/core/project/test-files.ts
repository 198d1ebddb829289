const TEST_FOLDER = /^(?:tests?|__tests__|spec|e2e|testdata|(?:unit|integration|e2e)[-_]tests?)$/i;
const NOT_OURS =
  /^(?:node_modules|bower_components|site-packages|__pycache__|\.(?:git|ralph|venv|tox|nox|cache|hypothesis|\w+_cache))$/;
const LEFTOVER = /(?:\.py[co]|\.log|\.swp|~|^\.DS_Store|^Thumbs\.db|^\.gitkeep|^\.keep)$/;
const TEST_NAME = [
  /(?:^|[._-])test\.[cm]?[jt]sx?$|[._]spec\.[cm]?[jt]sx?$|\.(?:cy|e2e-spec|test-d)\.[cm]?[jt]sx?$|^test-.+\.[cm]?js$/,
  /^test_.+\.py$|_test\.py$|^(?:tests?|conftest)\.py$/,
  /_test\.go$/,
  /^tests?\.rs$|_tests?\.rs$/,
  /_(?:spec|test)\.rb$|_test\.(?:exs|dart|c|cc|cpp)$|[a-z\d]Tests?\.(?:java|kt|cs|php|swift|scala)$|\.bats$/,
];
const CODE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|astro|py|go|rs|rb|php|java|kt|scala|cs|fs|swift|c|cc|cpp|cxx|h|hpp|m|mm|dart|exs?|lua|zig|hs|clj|sh|bats)$/;
const CONFIG =
  /^\.|\.(?:config|conf|setup|d|min|stories)\.[cm]?[jt]sx?$|^(?:setup|noxfile|manage)\.py$|^(?:gulpfile|Gruntfile)\.|^build\.rs$/;
const NOT_SOURCE_FOLDER = /^(?:docs?|dist|vendor|\.[^.].*)$/;

function split(path: string): { folders: string[]; name: string } {
  const folders = path.split(/[\\/]/);
  return { name: folders.pop()!, folders };
}

/** Written in a programming language, whatever it is for. */
export function isCode(path: string): boolean {
  return CODE.test(path);
}

/** Named as test runners expect, wherever it is. */
export function hasTestName(path: string): boolean {
  const { name } = split(path);
  return TEST_NAME.some((pattern) => pattern.test(name));
}

/** In a folder of installed packages or caches. */
export function isInstalledOrCached(path: string): boolean {
  return split(path).folders.some((folder) => NOT_OURS.test(folder));
}

/** A test by its name, or anything in a test folder. Give the path from the project, since every folder in it counts. */
export function isTestFile(path: string): boolean {
  const { folders, name } = split(path);
  if (isInstalledOrCached(path) || LEFTOVER.test(name)) return false;
  return hasTestName(name) || folders.some((folder) => TEST_FOLDER.test(folder));
}

/** Program code that is not a test, configuration, documentation or data. */
export function isSourceFile(path: string): boolean {
  const { folders, name } = split(path);
  if (!isCode(name) || CONFIG.test(name) || isTestFile(path) || isInstalledOrCached(path)) return false;
  return !folders.some((folder) => NOT_SOURCE_FOLDER.test(folder));
}
