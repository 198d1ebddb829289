// Where marks are, known from git and the files alone, and never from the loop's records.
import { existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { InProcess } from "../../../support/in-process.ts";
import { BRANCHES, MARK, marksIn } from "./actions.ts";

/** A log or a patch that mentions a line is no copy of it. */
const WHOLE_LINE = new RegExp(`^${MARK.source}$`, "gm");
const linesIn = (text: string): string[] => text.match(WHOLE_LINE) ?? [];
const entriesOf = (folder: string) => (existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []);

export interface Line {
  file: string;
  mark: string;
}

/** The marks in a project's own files. */
export function linesUnder(root: string, folder = ""): Line[] {
  return entriesOf(join(root, folder)).flatMap((entry) => {
    const file = folder + entry.name;
    if ([".git", ".ralph"].includes(entry.name)) return [];
    if (entry.isDirectory()) return linesUnder(root, `${file}/`);
    return entry.isFile() ? linesIn(readFileSync(join(root, file), "utf8")).map((mark) => ({ file, mark })) : [];
  });
}

const gitFoldersOfCopies = (user: InProcess) =>
  entriesOf(user.path(".git/worktrees")).map(({ name }) => user.path(`.git/worktrees/${name}`));

/** The oldest first, so a loop's comes before its workers'. */
export function copiesOf(user: InProcess): string[] {
  const madeAt = (record: string) => statSync(join(record, "commondir")).mtimeMs;
  return gitFoldersOfCopies(user)
    .filter((record) => existsSync(join(record, "commondir")))
    .sort((one, other) => madeAt(one) - madeAt(other))
    .map((record) => dirname(readFileSync(join(record, "gitdir"), "utf8").trim()))
    .filter((root) => existsSync(root));
}

/** In the checkout, the copies and their archives. */
export function marksInFiles(user: InProcess): Set<string> {
  const folders = [user.dir, ...copiesOf(user)].flatMap((root) => [root, join(root, ".ralph/archive")]);
  // There an undo saves an ignored `.env`, which must stay out of git's objects.
  const secrets = [user.path(".git"), ...gitFoldersOfCopies(user)].map((folder) => join(folder, "ralph/secrets"));
  return new Set([...folders, ...secrets].flatMap((folder) => linesUnder(folder)).map(({ mark }) => mark));
}

/** Reachable from a ref, a stash entry or an index. No other reflog counts. */
export function marksInGit(user: InProcess): Set<string> {
  const stash = "$(git rev-list -g refs/stash -- 2>/dev/null)";
  const objects = `git rev-list --objects --no-object-names --all --indexed-objects ${stash}`;
  return new Set(linesIn(user.sh(`${objects} | git cat-file --batch`)));
}

/** In any object that the remote was ever sent, and in all that gh was told. */
export function marksPublished(user: InProcess): Set<string> {
  const objects = user.sh("git -C ../remote cat-file --batch-all-objects --batch");
  return new Set(marksIn(objects + (user.home.exists("sent-to-gh") ? user.home.read("sent-to-gh") : "")));
}

export const subjectsOnUsersBranches = (user: InProcess) =>
  new Set(marksIn(user.sh(`git log --format=%s --ignore-missing ${BRANCHES.join(" ")} --`)));

/** Those of the paths that hold a line of the user's in a commit on any branch. */
export function committedOf(user: InProcess, paths: string[]): string[] {
  if (paths.length === 0) return [];
  const found = user.sh(`git grep -l ^user_ $(git rev-list --branches) -- ${paths.join(" ")} || test $? = 1`);
  return paths.filter((path) => found.includes(`:${path}\n`));
}
