import { appendFileSync, existsSync, mkdirSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import { RECORDS, RECORDS_FOLDER } from "../core/project/own-paths.ts";
import { lstatIfThere } from "../system/file-names.ts";
import { readBytes, writeWhole } from "../system/files.ts";
import { parentFolders } from "../system/folders.ts";
import { findProgram } from "../system/process/programs.ts";
import { findWorkTree } from "../system/work-tree.ts";
import { RECORD_IGNORE_RULES } from "./paths.ts";
import { gitIn, reasonOf } from "./run.ts";

export interface Place {
  /** The top of the work tree; outside git, the project. */
  root: string;
  /** The project, relative to `root`: "" or "sub/dir/". */
  prefix: string;
  /** Holds the lock and the private index. Each linked worktree has its own. */
  privateDir: string;
  inGit: boolean;
}

/** A place in a repository. */
export interface GitPlace extends Place {
  gitDir: string;
  /** What linked worktrees share: objects, refs, info/exclude. */
  commonDir: string;
}

const QUESTIONS = ["--show-toplevel", "--show-prefix", "--absolute-git-dir"];

/** The project as a plain folder. A loop that began so stays so, even once `git init` has been run. */
export function withoutGit(project: string): Place {
  return { root: resolve(project), prefix: "", privateDir: resolve(project, RECORDS.private), inGit: false };
}

/** `locate` without starting git. It takes a folder that git ignores for a part of the work tree. */
export function likelyPlace(project: string): Place {
  const tree = findWorkTree(project);
  if (!tree) return withoutGit(project);
  return { root: tree.root, prefix: tree.prefix, privateDir: resolve(tree.gitDir, "ralph"), inGit: true };
}

/** Creates nothing. Throws a Refusal for a repository that git will not open. */
export async function locate(project: string): Promise<Place> {
  if (!existsSync(project)) throw new Refusal(`The folder ${project} does not exist.`);
  const outside = withoutGit(project);
  const git = gitIn(project);
  const result = await git.exec(["rev-parse", ...QUESTIONS]);
  if (result.ending === "not-started" && !findProgram("git")) return outside;
  if (result.exitCode !== 0) {
    if (!result.stderr.includes("not a git repository (or any"))
      throw new Refusal(`Git cannot use ${project}: ${reasonOf(result)}`);
    const searchedAll = !process.env.GIT_CEILING_DIRECTORIES && !result.stderr.includes("filesystem boundary");
    const damaged = findGitFolder(realpathSync(project), searchedAll);
    if (damaged) throw new Refusal(`Git cannot read ${damaged}, which looks damaged: ${reasonOf(result)}`);
    return outside;
  }

  let answers = result.stdout.toString().split("\n").slice(0, -1);
  // A folder's name may hold a newline.
  if (answers.length !== QUESTIONS.length)
    answers = await Promise.all(QUESTIONS.map((one) => git.text(["rev-parse", one])));
  const [root = "", prefix = "", gitDir = ""] = answers;
  if (prefix && (await gitIn(root).succeeds(["check-ignore", "-q", `./${prefix.slice(0, -1)}`]))) return outside;
  return { root: resolve(root), prefix, privateDir: resolve(gitDir, "ralph"), inGit: true };
}

/** Git passes over a `.git` that lacks its HEAD, objects or refs as though it were not there. */
function findGitFolder(folder: string, upwards: boolean): string | undefined {
  const gitDirs = [folder, ...(upwards ? parentFolders(folder) : [])].map((at) => join(at, ".git"));
  return gitDirs.find((gitDir) => ["HEAD", "objects"].some((name) => existsSync(join(gitDir, name))));
}

export function withGitFolders(place: Place): GitPlace {
  const gitDir = dirname(place.privateDir);
  const common = readBytes(join(gitDir, "commondir"))?.toString().trimEnd();
  return { ...place, gitDir, commonDir: resolve(gitDir, common ?? ".") };
}

/** The `privateDir` that all worktrees of the repository share. */
export function sharedDir(place: Place): string {
  return place.inGit ? join(withGitFolders(place).commonDir, "ralph") : place.privateDir;
}

/** What a loop keeps of private files. Only the user can enter it. */
export const secretsFolder = (privateDir: string, loopId = "") => join(privateDir, "secrets", loopId);

/** Where git keeps refs in any other way, such as reftable, it makes refs/heads a file, so that nothing reads them there. */
export function refsAreFiles({ commonDir }: GitPlace): boolean {
  return !lstatIfThere(join(commonDir, "refs", "heads"))?.isFile();
}

export function excludeFile(gitDir: string): string {
  return join(gitDir, "info", "exclude");
}

/** Outside git: should the agent run `git init`, the records must not end up in its first commit. */
export function hideRecordsFromLaterGit({ root }: Place): void {
  const file = join(root, RECORDS_FOLDER, ".gitignore");
  const rules = [...Object.values(RECORDS).map((record) => record.slice(RECORDS_FOLDER.length)), "/.gitignore"];
  if (!existsSync(file)) writeWhole(file, `${rules.join("\n")}\n`);
}

/** Keeps the records of every project in the tree out of `git status`. Calling it again changes nothing. */
export async function hideRecords(place: Place): Promise<void> {
  if (!place.inGit) return;
  const file = excludeFile(withGitFolders(place).commonDir);
  const lines = (readBytes(file)?.toString() ?? "").split(/\r?\n/);
  const missing = RECORD_IGNORE_RULES.filter((rule) => !lines.includes(rule));
  if (missing.length === 0) return;
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `${lines.at(-1) ? "\n" : ""}# Records of pi-ralph-umpire\n${missing.join("\n")}\n`);
}
