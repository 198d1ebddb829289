import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../system/errors.ts";
import { readBytes } from "../system/files.ts";
import { secretsFolder, sharedDir } from "./place.ts";
import type { Repo } from "./repo.ts";
import { checkedId, gitFailure } from "./run.ts";
import { forgetUnsaved } from "./snapshot/unsaved.ts";
import { putInPlace } from "./temporary.ts";

const NAMESPACE = "refs/ralph/";

export function refName(...parts: string[]): string {
  const name = parts.join("/");
  if (!name.split("/").every((part) => /^\w[\w-]*(\.[\w-]+)*$/.test(part) && !part.endsWith(".lock"))) {
    throw new Error(`${JSON.stringify(name)} cannot name a snapshot.`);
  }
  return NAMESPACE + name;
}

/**
 * A ref that is just a small file (gitrepository-layout) is written here, and read in `head`. The two take 0.5 ms that
 * way, against 8 ms with git in the resident shell and 17 ms with git alone, in a gap of 20 ms between iterations.
 */
async function setRef(repo: Repo, ref: string, id: string): Promise<void> {
  checkedId(id);
  if (repo.plainRefs && repo.isLoose(id) && (await writeLooseRef(repo, ref, id))) return;
  await repo.user.bytes(["update-ref", ref, id], { config: ["core.logAllRefUpdates=false"] });
}

async function writeLooseRef({ place }: Repo, ref: string, id: string): Promise<boolean> {
  try {
    await putInPlace(place.privateDir, join(place.commonDir, ref), (draft) => writeFileSync(draft, `${id}\n`));
    return true;
  } catch {
    // Git gets past the obstacle, or words it better.
    return false;
  }
}

/** Null when there is no such ref, or it is a branch with no commit yet. */
export async function resolveRef(repo: Repo, ref: string): Promise<string | null> {
  const args = ["rev-parse", "--verify", "-q", ref];
  const result = await repo.user.exec(args);
  if (result.exitCode !== 0 && result.exitCode !== 1) throw gitFailure(args, result);
  return result.stdout.toString().trim() || null;
}

export async function head(repo: Repo): Promise<string | null> {
  return (repo.plainRefs && orUndefined(() => readLooseHead(repo))) || resolveRef(repo, "HEAD");
}

/** Null when HEAD is detached. */
export async function currentBranch(repo: Repo): Promise<string | null> {
  const loose = repo.plainRefs && /^ref: (.+)\n$/.exec(readBytes(join(repo.place.gitDir, "HEAD"))?.toString() ?? "");
  if (loose) return loose[1]!;
  return (await repo.user.lines(["symbolic-ref", "-q", "HEAD"]))[0] ?? null;
}

/** Throws for a branch that is packed or unborn. */
function readLooseHead({ place }: Repo): string {
  const content = readFileSync(join(place.gitDir, "HEAD"), "utf8").trimEnd();
  const branch = /^ref: (refs\/heads\/.+)$/.exec(content)?.[1];
  return checkedId(branch ? readFileSync(join(place.commonDir, branch), "utf8").trimEnd() : content);
}

export async function listRefs(repo: Repo, ...prefixes: string[]): Promise<{ id: string; ref: string }[]> {
  const lines = (await repo.user.text(["for-each-ref", "--format=%(objectname) %(refname)", ...prefixes])).split("\n");
  return lines
    .filter(Boolean)
    .map((line) => ({ id: line.slice(0, line.indexOf(" ")), ref: line.slice(line.indexOf(" ") + 1) }));
}

/** Newest first, as "abc1234 subject". */
export async function latestCommits(repo: Repo, limit: number): Promise<string[]> {
  const tip = await head(repo);
  if (!tip) return [];
  const key = `${limit} ${tip}`;
  if (repo.latestCommits?.key !== key) {
    const format = ["--no-commit-header", "--format=%h %s", "--encoding=UTF-8"];
    const listed = await repo.user.text(["rev-list", `--max-count=${limit}`, ...format, tip, "--"]);
    repo.latestCommits = { key, commits: listed.split("\n").filter(Boolean) };
  }
  return repo.latestCommits.commits;
}

/**
 * Shields a snapshot from gc, as refs/ralph/<loopId>/<name>. The name "held" is taken. The ref names the tree itself, so
 * `git log --all` shows nothing of it.
 */
export async function keepSnapshot(repo: Repo, loopId: string, name: string, snapshot: string): Promise<void> {
  await setRef(repo, refName(loopId, name), snapshot);
}

/** Shields any object from gc, for as long as the loop's snapshots are kept. */
export const hold = (repo: Repo, loopId: string, id: string) => setRef(repo, refName(loopId, "held", id), id);

/** False once the loop's snapshots have been forgotten. */
export async function keepsAny(repo: Repo, loopId: string): Promise<boolean> {
  return (await listRefs(repo, `${refName(loopId)}/`)).length > 0;
}

/** Deletes the refs of these loops, and their copies of private files. */
export async function forget(repo: Repo, loopIds: readonly string[]): Promise<void> {
  if (loopIds.length === 0) return;
  const prefixes = loopIds.map((loopId) => `${refName(loopId)}/`);
  const isForgotten = ({ ref }: { ref: string }) => prefixes.some((prefix) => ref.startsWith(prefix));
  const refs = await listRefs(repo, NAMESPACE);
  const input = refs
    .filter(isForgotten)
    .map(({ ref }) => `delete ${ref}\n`)
    .join("");
  if (input) await repo.user.bytes(["update-ref", "--no-deref", "--stdin"], { input });
  for (const folder of new Set([repo.place.privateDir, sharedDir(repo.place)]))
    for (const loopId of loopIds) rmSync(secretsFolder(folder, loopId), { recursive: true, force: true });
  forgetUnsaved(repo.place, new Set(refs.filter((ref) => !isForgotten(ref)).map(({ id }) => id)));
}
