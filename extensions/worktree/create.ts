// Makes a loop's worktree from the user's files as they are. It writes nothing to their checkout, index or branch.
import { existsSync, mkdirSync, statfsSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, posix, relative } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import { type Job, commandsOf } from "../core/journal/job.ts";
import { branchName } from "../core/journal/position.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import { someOf, wholeCommand } from "../core/text/text.ts";
import { ADD } from "../git/entries.ts";
import { commitTree, treeAfter, treeOf } from "../git/history.ts";
import { isLoopsOwn, joinList } from "../git/paths.ts";
import { hideRecords, locate, withGitFolders } from "../git/place.ts";
import { operationIn } from "../git/position.ts";
import { currentBranch, head, listRefs } from "../git/refs.ts";
import { type Store, openStore } from "../git/store.ts";
import { journalFolders } from "../state/journal-folders.ts";
import { type Worktree, projectIn, saveWorktree, worktreesOf } from "../state/worktrees.ts";
import { readText } from "../system/files.ts";
import { fileBehind, isWithin } from "../system/given-path.ts";
import { findWorkTree } from "../system/work-tree.ts";
import { copyInto } from "./copy.ts";
import { type Survey, survey } from "./survey.ts";

/** Room for the loop's own work, beyond the copy. */
const SPARE_BYTES = 50_000_000;
/** In Pi's order. */
const CONTEXT_FILES = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];
const FILLER = /^(?:a|an|the|to|of|in|on|for|and|md|json|ya?ml)$/;

export const FIRST_COMMIT = "Your uncommitted files\n\nralph merge and ralph pr leave this commit out.\n";

/** The user's repository, if a worktree can be made from it. */
export async function openCheckout(project: string): Promise<{ store: Store; base: string }> {
  const place = await locate(project);
  if (!place.inGit) throw new Refusal("A worktree needs a git repository. Run git init and make a commit first.");
  const store = await openStore(withGitFolders(place));
  const base = await head(store);
  if (!base) throw new Refusal("A worktree starts from a commit, and this branch has none yet. Commit first.");
  const operation = operationIn(store.place);
  if (operation) throw new Refusal(`A ${operation} is under way in your checkout. Finish or abort it first.`);
  return { store, base };
}

export function worktreesHome(): string {
  const given = [process.env.XDG_DATA_HOME, process.env.LOCALAPPDATA].find((folder) => folder && isAbsolute(folder));
  return fileBehind("", join(given ?? join(homedir(), ".local", "share"), "pi-ralph-umpire", "worktrees"));
}

export interface Planned {
  worktree: Worktree;
  files: Survey;
}

/** Refuses what can be known to fail. Nothing is left behind by it but git objects. */
export async function planWorktree(store: Store, base: string, id: string, job: Job, words: string): Promise<Planned> {
  const { root: checkout, prefix } = store.place;
  const root = join(worktreesHome(), id, basename(checkout).replace(/[^\w.-]+/g, "-"));
  if (isWithin(checkout, root))
    throw new Refusal(
      `Worktrees are kept in ${worktreesHome()}, which is inside this repository. Set XDG_DATA_HOME to a folder outside it.`,
    );
  const inTree = (file: string) => posix.join(prefix, file);
  if (job.tasksFile && !isWithin(checkout, fileBehind(checkout, inTree(job.tasksFile))))
    throw new Refusal(
      `The task list ${job.tasksFile} is outside the repository, so a worktree cannot have a copy. Move it inside.`,
    );
  // Ticks must reach the branch even where git ignores the list.
  const lists = job.tasksFile
    ? [job.tasksFile, ...(job.tasksFile === AGENT_FILES.tasks ? [AGENT_FILES.scoreboard] : [])]
    : [];
  const needed = [...lists, ...("file" in job.prompt ? [job.prompt.file] : [])].map(inTree);
  const files = await survey(store, base, needed);
  refuseFullDisk(root, files.bytes);
  const paths = [...files.uncommitted, ...lists.map(inTree).filter((path) => existsSync(join(checkout, path)))];
  const add = (index: string) =>
    store.user.bytes(ADD, { index, input: joinList(paths.filter((path) => !isLoopsOwn(path))) });
  const tree = paths.length > 0 ? await treeAfter(store, base, add) : undefined;
  const isClean = !tree || tree === (await treeOf(store.user, base));
  const first = isClean ? base : await commitTree(store.user, tree, base, FIRST_COMMIT);
  const pointing = commandsOf(job).filter((command) => command.includes(checkout));
  if (pointing.length > 0)
    files.warnings.push(
      `This names your checkout, so it does not see the worktree's files: ${someOf(pointing.map(wholeCommand))}`,
    );
  const [branch, current] = await Promise.all([freeBranch(store, words), currentBranch(store)]);
  const background = Boolean(job.settings.background);
  return {
    files,
    worktree: {
      id,
      branch,
      root,
      prefix,
      base,
      baseBranch: current ? branchName(current) : undefined,
      first,
      background,
    },
  };
}

function refuseFullDisk(root: string, bytes: number): void {
  let folder = root;
  while (!existsSync(folder)) folder = dirname(folder);
  const { bavail, bsize } = statfsSync(folder);
  const megabytes = (size: number) => `${Math.round(size / 1e6)} MB`;
  if (bavail * bsize < bytes + SPARE_BYTES)
    throw new Refusal(
      `The worktree needs ${megabytes(bytes + SPARE_BYTES)}, and ${folder} has ${megabytes(bavail * bsize)} free. Make room, or copy less with .worktreeinclude.`,
    );
}

async function freeBranch(store: Store, words: string): Promise<string> {
  const parts =
    words
      .normalize("NFKD")
      .toLowerCase()
      .replace(/\p{M}/gu, "")
      .match(/[a-z\d]+/g) ?? [];
  const name =
    parts
      .filter((word) => !FILLER.test(word))
      .slice(0, 4)
      .join("-")
      .slice(0, 40)
      .replace(/-$/, "") || "loop";
  const taken = new Set([
    ...(await listRefs(store, "refs/heads/")).map(({ ref }) => branchName(ref)),
    ...worktreesOf(store.place.root).map(({ branch }) => branch),
  ]);
  // Git cannot have both a branch "ralph" and a folder of that name.
  const stem = `ralph${taken.has("ralph") ? "-" : "/"}${name}`;
  for (let number = 1; ; number++) {
    const branch = number === 1 ? stem : `${stem}-${number}`;
    if (!taken.has(branch)) return branch;
  }
}

/** The entry comes first, so that whatever a crash leaves can be found. */
export async function makeWorktree(store: Store, { worktree, files }: Planned): Promise<void> {
  const { place, user } = store;
  const { root, branch, first } = worktree;
  saveWorktree(place.root, worktree);
  await hideRecords(place);
  mkdirSync(root, { recursive: true, mode: 0o700 });
  await user.bytes(["worktree", "add", "--quiet", "--no-track", "-b", branch, root, first]);
  const unread = await copyInto(place.root, root, files.copies);
  if (unread.length > 0) files.warnings.push(`Not copied, being unreadable: ${someOf(unread)}.`);
  writeContextAbove(place.root, root);
  for (const folder of [projectIn(worktree), join(findWorkTree(root)!.gitDir, "ralph")])
    mkdirSync(folder, { recursive: true });
  worktree.journals = relative(place.commonDir, journalFolders(projectIn(worktree), { toWrite: true }).records);
  saveWorktree(place.root, worktree);
}

/** Pi reads instructions in every folder above the project, and the worktree has other folders above it. */
function writeContextAbove(checkout: string, root: string): void {
  const texts: string[] = [];
  for (
    let folder = dirname(checkout);
    !isWithin(folder, root) && folder !== dirname(folder);
    folder = dirname(folder)
  ) {
    const name = CONTEXT_FILES.find((file) => existsSync(join(folder, file)));
    if (name) texts.unshift(readText(join(folder, name)) ?? "");
  }
  if (texts.length > 0) writeFileSync(join(dirname(root), "AGENTS.md"), texts.join("\n\n"));
}
