// The user's private files: those that they never added, or that git ignored, when a loop began.
import { existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { dependencyFolder } from "../../copy/dependency-folder.ts";
import { isJobsOwn } from "../../copy/redirect.ts";
import type { Job } from "../../core/journal/job.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { isLoopsOwn, parentsOf, splitList, workBelow } from "../../git/paths.ts";
import { likelyPlace } from "../../git/place.ts";
import { type Repo, openRepo } from "../../git/repo.ts";
import { usersStatus } from "../../git/status.ts";
import { removeOlder } from "../../git/temporary.ts";
import { overlookedFiles } from "../../git/tracked.ts";
import { orUndefined } from "../../system/errors.ts";
import { readBytes, readPart, writeWhole } from "../../system/files.ts";
import { isCache } from "../../text/file-kinds.ts";
import { DAY_MS } from "../../text/units.ts";
import { type Marks, marksOfFile } from "./marks.ts";

interface PrivateFiles {
  /** As `covers` takes them. */
  names: Set<string>;
  sources: Marks[];
}

/** Content is known for this many files, nearest to the top first, by this much of each. Names are known for all. */
const MAX_SOURCES = 2000;
const SOURCE_BYTES = 64 * 1024;
const MAX_IN_FOLDER = 500;
const KEEP_MS = 90 * DAY_MS;

const noteOf = ({ place }: Repo, loopId: string) => join(place.commonDir, "ralph", "private", `${loopId}.json`);

/** Call it in the user's checkout, before the loop has run. */
export async function notePrivateFiles(checkout: Repo, loopId: string, job: Job): Promise<void> {
  const { names, sources } = await survey(checkout, job, ["??", "!!"]);
  const file = noteOf(checkout, loopId);
  removeOlder(dirname(file), KEEP_MS);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeWhole(file, JSON.stringify({ names: [...names], sources }));
}

export const forgetPrivateFiles = (repo: Repo, loopId: string) => rmSync(noteOf(repo, loopId), { force: true });

const known = new WeakMap<Repo, Promise<PrivateFiles>>();

export function privateFilesOf(repo: Repo, record: Pick<LoopRecord, "id" | "job">): Promise<PrivateFiles> {
  if (!known.has(repo)) known.set(repo, read(repo, record));
  return known.get(repo)!;
}

/** With no note, the checkout is taken as it is now. Where the loop has worked, an untracked file may be its own. */
async function read(repo: Repo, { id, job }: Pick<LoopRecord, "id" | "job">): Promise<PrivateFiles> {
  const note = orUndefined(
    () => JSON.parse(String(readBytes(noteOf(repo, id), Infinity))) as { names: string[]; sources: Marks[] },
  );
  if (note) return { names: new Set(note.names), sources: note.sources };
  const checkout = likelyPlace(job.worktree?.checkout ?? repo.place.root);
  if (!job.worktree || !checkout.inGit) return survey(repo, job, ["!!"]);
  return survey(await openRepo(checkout), job, ["??", "!!"]);
}

async function survey(repo: Repo, job: Job, codes: readonly string[]): Promise<PrivateFiles> {
  const { root, prefix } = repo.place;
  const [status, unlikeGits] = await Promise.all([usersStatus(repo.user, "--ignored=matching"), differentOnDisk(repo)]);
  const names = new Set<string>();
  const edited: string[] = [];
  for (const { code, path } of status) {
    // Where untracked files are the user's, so are the edits to tracked ones.
    if (codes.includes("??") && !/^[?!]/.test(code)) edited.push(path);
    if (!codes.includes(code) || isLoopsOwn(path)) continue;
    for (const name of namesFor(root, path)) names.add(name);
  }

  // The plan and the prompt are there to be worked from.
  const isJobs = (path: string) => isJobsOwn({ ...job, prefix }, path);
  const depth = (path: string) => parentsOf(path).length;
  const readable = [...names, ...unlikeGits, ...edited]
    .filter((path) => !path.endsWith("/") && !isJobs(path) && !isCache(path) && !dependencyFolder(root, path))
    .sort((a, b) => depth(a) - depth(b))
    .slice(0, MAX_SOURCES);
  const sources = readable.flatMap((path) => orUndefined(() => sourceAt(root, path)) ?? []);
  return { names, sources: sources.filter(({ lines }) => lines.length > 0) };
}

/** A small folder goes by its files, so that what the loop adds to it is the loop's own. */
function namesFor(root: string, path: string): string[] {
  const installed = dependencyFolder(root, path.replace(/\/$/, ""), { surely: true });
  if (installed !== undefined) return [installed, `${installed}/`];
  if (!path.endsWith("/")) return [path];
  const { files, skipped } = workBelow(root, path, MAX_IN_FOLDER);
  const isWhole = files.length < MAX_IN_FOLDER / 2 && !existsSync(join(root, path, ".git"));
  return [path.slice(0, -1), ...files, ...(isWhole ? skipped : [path])];
}

function sourceAt(root: string, path: string): Marks | undefined {
  // A link may lead to secrets that several projects share.
  const stats = statSync(join(root, path));
  if (!stats.isFile()) return undefined;
  const lines = readPart(join(root, path), 0, Math.min(stats.size, SOURCE_BYTES)).toString("latin1").split("\n");
  return marksOfFile(path, stats.size > SOURCE_BYTES ? lines.slice(0, -1) : lines);
}

/** Tracked files whose content git may never see: local edits that it is told to overlook, and what a filter encrypts. */
async function differentOnDisk(repo: Repo): Promise<string[]> {
  const filtered = [".", ":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)"];
  const [overlooked, encrypted] = await Promise.all([
    overlookedFiles(repo),
    repo.user.exec(["ls-files", "-z", "--", ...filtered]),
  ]);
  return [...overlooked, ...splitList(encrypted.stdout)];
}
