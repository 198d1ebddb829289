// What a file or folder is, going by its name alone.

/** `*` stands for any text. A feature names the kinds that it means, since a wrong guess costs each something else. */
const FOLDERS = {
  history: ".git .hg .svn .jj",
  records: ".ralph",
  /** Only an installer writes these. */
  packages: "node_modules bower_components .pnpm-store __pypackages__",
  /** The same, inside an installation of Python. */
  pythonPackages: "site-packages dist-packages",
  /** An installer writes these, yet some projects commit them. */
  store: ".yarn Pods",
  vendor: "vendor",
  /** Installed packages in some projects, and the project's own files in others. */
  maybePackages: "deps .bundle",
  environment: ".venv .tox .nox",
  /** Also the name of a module, whose tests must stay protected. */
  likelyEnvironment: "venv",
  cache: "__pycache__ .*cache .vite .vite-* .vitest .vitest-*",
  /** Like a cache, but it may hold a result that the user wants. */
  toolState: ".gradle .next .hypothesis",
  output: "dist target coverage _build",
  /** Also where a project may keep its build scripts, with their tests. */
  likelyOutput: "build",
  maybeOutput: "out .build .terraform .dart_tool",
  hidden: ".*",
  /** With output, environments and tools' state, the files and folders that may be deleted unseen. So each cache is named. */
  disposable: `
    node_modules bower_components Pods dist-* build-* obj tmp temp .tmp .temp .cache .nuxt .output .svelte-kit .astro .angular
    .docusaurus .expo .turbo .parcel-cache .vite .nyc_output .eslintcache storybook-static playwright-report test-results
    __pycache__ .pytest_cache .mypy_cache .ruff_cache .eggs *.egg-info htmlcov .coverage .coverage.* .ipynb_checkpoints
    cmake-build-* CMakeFiles CMakeCache.txt _site DerivedData .stack-work .zig-cache zig-cache zig-out TestResults .DS_Store
    *.pyc *.pyo *.o *.obj *.class *.gcda *.gcno *.dSYM *.tsbuildinfo *.js.map *.log *.tmp *.bak *.orig *.rej *.swp *~`,
  /** Output in some projects and source in others: git's ignore rules decide. */
  disposableIfIgnored: "bin lib es esm cjs deps public site gen generated log logs cache env reports",
};

type Kind = keyof typeof FOLDERS;

/** Tests whether a folder of this name is of one of the kinds. */
export function folderOfKind(...kinds: Kind[]): (name: string) => boolean {
  const names = kinds.flatMap((kind) => FOLDERS[kind].trim().split(/\s+/));
  const pattern = new RegExp(`^(?:${names.join("|").replaceAll(".", "\\.").replaceAll("*", "[^/]*")})$`);
  return (name) => pattern.test(name);
}

/** Tests whether a file is in such a folder, at any depth. */
export function inFolderOfKind(...kinds: Kind[]): (path: string) => boolean {
  const isOfKind = folderOfKind(...kinds);
  return (path) => split(path).folders.some(isOfKind);
}

/** Nobody edits what is in these. */
const TOOLS_OWN = ["history", "packages", "pythonPackages", "environment", "cache", "toolState"] as const;

export const isInstalledOrCached = inFolderOfKind(...TOOLS_OWN, "records");

/** No change in such a folder is work, so a search for work does not enter it. */
export const holdsNoWork = folderOfKind(...TOOLS_OWN, "likelyEnvironment");

/** A search for the project's own code and tests does not enter such a folder. */
export const holdsNoSource = folderOfKind(...TOOLS_OWN, "likelyEnvironment", "hidden", "vendor", "output");

/** Build tools write into such a folder, and clone their dependencies there. */
export const holdsOutput = folderOfKind("output", "likelyOutput", "maybeOutput", "store", "vendor", "maybePackages");

const TEST_FOLDER = /^(?:tests?|__tests__|spec|e2e|testdata|(?:unit|integration|e2e)[-_]tests?)$/i;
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

const PROSE = /\.(?:mdx?|markdown|rst|adoc)$/i;
const MANIFEST =
  /^(?:package\.json|requirements.*\.txt|pyproject\.toml|Pipfile|Gemfile|Cargo\.toml|go\.mod|composer\.json|environment\.ya?ml)$/;
const LOCK_FILE =
  /^(?:package-lock\.json|pnpm-lock\.yaml|bun\.lockb?|(?:yarn|uv|poetry|Pipfile|Gemfile|Cargo|composer|mix)\.lock)$/;
const isInCache = inFolderOfKind("cache");

export const isProse = (path: string) => PROSE.test(path);

export const isCache = (path: string) => isInCache(path) || /\.(?:pyc|tsbuildinfo)$/.test(path);

/** A manifest or a lock file: when it changes, packages must be installed again. */
export const listsDependencies = (path: string) => [MANIFEST, LOCK_FILE].some((kind) => kind.test(split(path).name));

/** Rust keeps tests in its source files too. Cargo generates some of its own. */
export const isRustSource = (path: string) => path.endsWith(".rs") && !split(path).folders.includes("target");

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
