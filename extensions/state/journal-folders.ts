// Where a project's journals are kept.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { RECORDS } from "../core/project/own-paths.ts";
import { orUndefined } from "../system/errors.ts";
import { createFile, listFolder } from "../system/files.ts";
import { fileBehind } from "../system/given-path.ts";
import { filesBelow } from "../system/walk.ts";
import { type WorkTree, findWorkTree, foldersAbove } from "../system/work-tree.ts";

export interface JournalFolders {
  /** The journals that count. */
  records: string;
  /** `.ralph/journal/`, when that is not `records` itself. */
  copies?: string;
}

export const journalIn = (folder: string, id: string) => join(folder, `${id}.jsonl`);

export function idsIn(folder: string): string[] {
  return listFolder(folder)
    .flatMap((name) => /^(.+)\.jsonl$/.exec(name)?.[1] ?? [])
    .filter(isLoopId);
}

export const isLoopId = (text: string) => /^\d[\d-]*$/.test(text);

/** No absolute path goes into a name, so a repository can be moved or copied. */
export function journalFolders(project: string, { toWrite = false } = {}): JournalFolders {
  const inProject = join(project, RECORDS.journal);
  const tree = findWorkTree(project);
  // A subfolder may be ignored, and so no part of the repository. A loop that is part of it has put its lock in ralph/.
  const isInGit = tree && (tree.prefix === "" || existsSync(join(tree.gitDir, "ralph")));
  const folder = isInGit && folderOf(tree, toWrite || existsSync(inProject));
  return folder ? { records: join(folder, tree.prefix), copies: inProject } : { records: inProject };
}

/**
 * Where a loop's transcripts go, and then where else they may be, after a `git init`. They hold whatever the agent read, so
 * they are kept where no commit, package or search of the project reaches, and where they outlive a worktree.
 */
export function transcriptFolders(project: string, id: string): [string, ...string[]] {
  const inProject = join(project, RECORDS.private, "transcripts", id);
  const tree = journalFolders(project).copies && findWorkTree(project);
  return tree ? [join(tree.commonDir, "ralph", "transcripts", id), inProject] : [inProject];
}

/** Git gives a removed worktree's name to the next, so each has a key of its own, which goes when the worktree does. */
function folderOf({ gitDir, commonDir }: WorkTree, mayCreate: boolean): string | undefined {
  const all = join(commonDir, "ralph", "journal");
  if (gitDir === commonDir) return join(all, "main");
  const keyFile = join(gitDir, "ralph", "journal-key");
  const create = () => {
    mkdirSync(dirname(keyFile), { recursive: true });
    createFile(keyFile, randomUUID().slice(0, 8));
  };
  if (mayCreate && !existsSync(keyFile)) orUndefined(create);
  const key = existsSync(keyFile) && /^\w+/.exec(readFileSync(keyFile, "utf8"))?.[0];
  return key ? join(all, `${basename(gitDir)}-${key}`) : undefined;
}

/** The other folders of this work tree in which a loop has run; outside git, those above the project. */
export function otherProjects(project: string): string[] {
  const here = fileBehind(project, ".");
  const tree = findWorkTree(here);
  const above = foldersAbove(here).filter((folder) => !tree || folder.length >= tree.root.length);
  const folder = tree && folderOf(tree, false);
  const all = [
    ...above.filter((other) => existsSync(join(other, RECORDS.journal))),
    ...(folder ? projectsIn(folder, tree.root) : []),
  ];
  return [...new Set(all)].filter((other) => other !== here);
}

/** Those that are still there. */
function projectsIn(folder: string, root: string): string[] {
  const journals = filesBelow(folder, "").files.filter((path) => path.endsWith(".jsonl"));
  return journals.map((path) => join(root, dirname(path))).filter(existsSync);
}
