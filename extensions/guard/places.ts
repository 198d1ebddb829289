import { homedir, tmpdir } from "node:os";
import { basename, dirname, extname, join, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { CONFIG_FILE, RECORDS } from "../core/project/own-paths.ts";
import { isWithin } from "../system/given-path.ts";
import { printedBy } from "../system/process/programs.ts";
import { folderOfKind } from "../text/file-kinds.ts";
import { remembered } from "../text/remembered.ts";
import { GLOB, absolute, entryAt, expandGlob, realPath } from "./paths.ts";
import { type CopyOf, Sharing } from "./sharing.ts";
import { NOT_KNOWN } from "./shell/call.ts";

const isGenerated = folderOfKind(
  "output",
  "likelyOutput",
  "maybeOutput",
  "environment",
  "likelyEnvironment",
  "toolState",
  "disposable",
);

const isSometimesGenerated = folderOfKind("vendor", "disposableIfIgnored");

/** Asked before links are followed: /dev/stdout leads to wherever this process's own output goes. */
const isHarmlessDevice = (path: string) =>
  /^\/dev\/(null|zero|full|stdin|stdout|stderr|tty|(fd|pts|tcp|udp)\/.*)$/.test(path) && !path.includes("..");

/** Answers what a path is to this project. It caches what git says, so one instance serves one verdict. */
export class Places {
  readonly project: string;
  readonly root: string;
  /** Set when the project is a copy. */
  readonly sharing?: Sharing;
  private readonly givenProject: string;
  private readonly records: string[];
  private readonly answers = new Map<string, string | undefined>();

  constructor(project: string, root = project, copyOf?: CopyOf) {
    this.givenProject = resolve(project);
    this.project = realPath(this.givenProject);
    this.root = realPath(resolve(root));
    this.sharing = copyOf && new Sharing(this.root, copyOf, (args, cwd) => this.git(args, cwd));
    const records = [...Object.values(RECORDS), CONFIG_FILE].map((record) => join(this.project, record));
    this.records = [...new Set(records.flatMap((record) => [record, realPath(record)]))];
  }

  /** The names by which a file may be known: as written, with links followed, and under the project's given path. */
  spellings(path: string): string[] {
    const real = [realPath(path), realPath(resolve(path)), realPath(path, { followLast: false })];
    const inProject = real.filter((file) => isWithin(this.project, file));
    const given = inProject.map((file) => join(this.givenProject, relative(this.project, file)));
    return [...new Set([resolve(path), ...real, ...given])];
  }

  isObject(path: string): boolean {
    return this.recordsNear(path).some((record) => isWithin(record, path));
  }

  /** Whether writing to the word, or removing it with all that it holds, changes the loop's records. */
  changesRecords(word: string, cwd: string, removes: boolean): boolean {
    if (isHarmlessDevice(word)) return false;
    const folder = realPath(join(this.project, dirname(CONFIG_FILE)));
    return targetsOf(word, cwd, !removes).some(({ path, partial }) => {
      if (path === folder || this.isObject(path)) return true;
      return removes && !partial && this.recordsNear(path).some((record) => isWithin(path, record));
    });
  }

  isSystem(word: string, cwd: string, removes: boolean): boolean {
    if (!removes && isHarmlessDevice(word)) return false;
    if (process.platform === "win32") return /^\/(etc|dev)(\/|$)/.test(word);
    const isSystemPath = (path: string) => ["/etc", realPath("/etc"), "/dev"].some((folder) => isWithin(folder, path));
    const isFree = (path: string) =>
      isWithin(this.root, path) || isWithin("/dev/shm", path) || (!removes && isHarmlessDevice(path));
    const targets = [...targetsOf(word, cwd, false), ...targetsOf(word, cwd, !removes)];
    return targets.some(({ path }) => isSystemPath(path) && !isFree(path));
  }

  /** Whether a recursive delete of the word takes only build output, temp files, or one named file. */
  isDisposable(word: string, cwd: string): boolean {
    if (word === "") return true;
    const path = absolute(word, cwd);
    const [start, name] = path.split("/**/");
    if (name && !NOT_KNOWN.test(path) && !name.includes("/") && this.isOutputAnywhereIn(start!, name)) return true;
    const isOneName = !GLOB.test(word) || entryAt(path) !== undefined;
    // Emptying the temp folder takes other programs' files too.
    if (basename(word) === "*" && tempFolders().includes(realPath(dirname(path)))) return false;
    const targets = targetsOf(word, cwd, false);
    const trees = [this.project, ...(this.sharing?.checkouts ?? [])];
    return (
      targets.length > 0 &&
      targets.every(({ path, partial }) => {
        // An unknown ending may complete the name of the project, or of a folder above it.
        if (trees.some((tree) => isWithin(path, tree) || (partial && tree.startsWith(path)))) return false;
        if (isOneName && !partial && isFileName(path)) return true;
        return isWithin(this.root, path) ? this.isOutput(path) : isTemporary(path);
      })
    );
  }

  /** What a git command that only reads prints, or undefined if it fails. */
  git(args: string[], cwd = this.root): string | undefined {
    const key = [cwd, ...args].join("\0");
    if ([cwd, ...args].some((word) => NOT_KNOWN.test(word) || word.includes("\0"))) return undefined;
    if (!this.answers.has(key)) this.answers.set(key, printedBy("git", args, { cwd, maxBuffer: 2 ** 28 }));
    return this.answers.get(key);
  }

  private recordsNear(path: string): string[] {
    // Most paths cannot be in the git folder, and need no question to git.
    if (!/\.git($|[\\/])|[\\/]ralph($|[\\/])|packed-refs$|reftable($|[\\/])/i.test(path)) return this.records;
    const folders = this.git(["rev-parse", "--git-dir", "--git-common-dir"])?.trimEnd().split("\n") ?? [".git"];
    const inGit = folders.flatMap((folder) =>
      ["ralph", "refs/ralph", "packed-refs", "reftable"].map((name) => resolve(this.root, folder, name)),
    );
    return [...this.records, ...inGit.map((record) => realPath(record))];
  }

  private isOutput(path: string): boolean {
    let folder = isWithin(this.project, path) ? this.project : this.root;
    for (const name of relative(folder, path).split(sep)) {
      folder = join(folder, name);
      if (name === ".git") return false;
      if (isGenerated(name) || (isSometimesGenerated(name) && this.isIgnored(folder))) {
        return !this.tracked().has(path);
      }
    }
    return false;
  }

  /** For `find start -name name`. */
  private isOutputAnywhereIn(start: string, name: string): boolean {
    if (!isGenerated(name)) return false;
    const fits = picomatch(name, { dot: true, nocase: true });
    return expandGlob(start, this.project).every((match) => {
      const folder = realPath(match);
      const isHit = (path: string) => fits(basename(path)) && isWithin(folder, path);
      return isWithin(this.root, folder) && ![...this.tracked()].some(isHit);
    });
  }

  private isIgnored(folder: string): boolean {
    return this.git(["check-ignore", "--", `${folder}/`]) !== undefined;
  }

  /** Tracked files whose path looks like output, and their folders. A placeholder that keeps a folder in git does not count. */
  private readonly tracked = remembered((): Set<string> => {
    const looksGenerated = (name: string) => isGenerated(name) || isSometimesGenerated(name);
    const files = (this.git(["ls-files", "-z"]) ?? "").split("\0").map((file) => file.split("/"));
    const names = new Set([...new Set(files.flat())].filter(looksGenerated));
    const paths = files
      .filter((parts) => parts.some((name) => names.has(name)) && !/^\.(gitkeep|keep|gitignore)$/.test(parts.at(-1)!))
      .flatMap((parts) => parts.map((_, depth) => join(this.root, ...parts.slice(0, depth + 1))));
    return new Set(paths);
  });
}

/**
 * A word's paths, up to its first unknown part or a `**`, which stands for the results of a search.
 * Empty when nothing can be said about where the word leads.
 */
export function targetsOf(word: string, cwd: string, followLast: boolean): { path: string; partial: boolean }[] {
  const cut = word.search(/[\uE000\uE001]|(?<=^|\/)\*\*(?=\/|$)/);
  if (word === "" || NOT_KNOWN.test(word[0]!) || (cut >= 0 && /(^|\/)\.\.(\/|$)/.test(word.slice(cut)))) return [];
  const known = cut < 0 ? word : word.slice(0, cut);
  if (NOT_KNOWN.test(absolute(known, cwd))) return [];
  return expandGlob(known, cwd).map((path) => ({ path: realPath(path, { followLast }), partial: cut >= 0 }));
}

/** `rm -rf package-lock.json` is no recursive delete, whether or not the file is there yet. */
function isFileName(path: string): boolean {
  const entry = entryAt(path);
  return entry ? !entry.isDirectory() : /^\.[a-z]\w*$/i.test(extname(path));
}

function tempFolders(): string[] {
  return [tmpdir(), "/tmp", "/var/tmp", "/dev/shm"].map((folder) => realPath(folder));
}

function isTemporary(path: string): boolean {
  const home = realPath(homedir());
  const folders = tempFolders();
  if (isWithin(path, home) || folders.some((folder) => isWithin(path, folder))) return false;
  // Containers keep the home folder in /tmp; Windows keeps the temp folder in the home folder.
  return folders.some((folder) => isWithin(folder, path) && (!isWithin(home, path) || isWithin(home, folder)));
}
