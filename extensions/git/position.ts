import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../core/input/refusal.ts";
import type { Position } from "../core/journal/position.ts";
import { readBytes } from "../system/files.ts";
import { lstatIfThere, splitList } from "./paths.ts";
import { head, listRefs, refName, resolveRef, setRef } from "./refs.ts";
import { checkedId } from "./run.ts";
import type { Store } from "./store.ts";
import { copyIndex, dateIndex, withTemporary } from "./temporary.ts";
import { dropEntries } from "./trees.ts";

const PICK_HEADS = ["CHERRY_PICK_HEAD", "REVERT_HEAD"];
const STATE_FILES = ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "SQUASH_MSG", ...PICK_HEADS];
const STATE_FOLDERS = ["rebase-merge", "rebase-apply", "sequencer"];
const REFLOG = ["-m", "ralph: return to a saved position"];

export async function position(store: Store, loopId: string): Promise<Position> {
  const hold = async (id: string) => setRef(store, refName(loopId, "held", id), id).then(() => id);
  const holdBlob = async (input: string | Buffer) =>
    hold(await store.user.text(["hash-object", "-w", "--stdin"], { input }));
  const [branch, commit, index, branches] = await Promise.all([
    currentBranch(store),
    head(store).then((id) => id && hold(id)),
    saveIndex(store, hold),
    listRefs(store, "refs/heads/").then((refs) => holdBlob(refs.map(({ ref }) => ref).join("\n"))),
  ]);
  const underWay: Position["underWay"] = {};
  for (const name of [...STATE_FILES, ...STATE_FOLDERS]) {
    const path = join(store.place.gitDir, name);
    if (existsSync(path)) underWay[name] = STATE_FILES.includes(name) ? await holdBlob(readBytes(path) ?? "") : null;
  }
  return { branch, commit, index, branches, underWay };
}

/** When HEAD last moved, to the second. Without a reflog, the date of its commit has to do. */
export async function headMovedAt({ user }: Store): Promise<number> {
  const dateFrom = async (...flags: string[]) => {
    const { stdout } = await user.attempt(["log", "-1", "--no-show-signature", "--date=unix", ...flags, "HEAD", "--"]);
    return /\d+/.exec(stdout.toString())?.[0];
  };
  return 1000 * Number((await dateFrom("--walk-reflogs", "--format=%gd")) ?? (await dateFrom("--format=%ct")) ?? 0);
}

async function currentBranch(store: Store): Promise<string | null> {
  return (await store.user.attempt(["symbolic-ref", "-q", "HEAD"])).stdout.toString().trim() || null;
}

async function saveIndex({ place, user }: Store, hold: (id: string) => Promise<string>): Promise<Position["index"]> {
  const writtenAt = lstatIfThere(join(place.gitDir, "index"))?.mtimeMs;
  if (writtenAt === undefined) return null;
  return withTemporary(place.privateDir, async (index) => {
    copyIndex(join(place.gitDir, "index"), index);
    // A split index leans on a second file, which git expires.
    const options = { index, config: ["core.splitIndex=false"] };
    await user.bytes(["update-index", "--no-split-index"], options);
    const blob = await hold(await user.text(["hash-object", "-w", "--no-filters", "--", index]));
    // Only a tree keeps staged content from gc, and a tree cannot hold conflicts.
    const conflicts = splitList(await user.bytes(["ls-files", "-z", "--unmerged"], options));
    await dropEntries(
      user,
      conflicts.map((line) => line.slice(line.indexOf("\t") + 1)),
      index,
    );
    return { blob, tree: await hold(await user.text(["write-tree"], options)), writtenAt };
  });
}

export async function returnTo(store: Store, to: Position, loopId: string, name: string): Promise<void> {
  const { user, place } = store;
  const readBlob = (id: string) => user.bytes(["cat-file", "blob", checkedId(id)]);
  if (to.branch !== null && !to.branch.startsWith("refs/"))
    throw new Error(`${JSON.stringify(to.branch)} is not a branch.`);
  const [index, branches] = await Promise.all([to.index && readBlob(to.index.blob), readBlob(to.branches)]);
  const [branch, commit, tip] = await Promise.all([
    currentBranch(store),
    head(store),
    to.branch && resolveRef(store, to.branch),
  ]);
  for (const left of new Set([commit, tip]))
    if (left && left !== to.commit) await keepCommit(store, refName(loopId, name), left);

  await withTemporary(place.privateDir, async (restored) => {
    await waitForIndex(store);
    if (index && to.index) {
      // Entries from `git add -N` name the empty blob, which no tree has kept.
      await user.bytes(["hash-object", "-w", "--stdin"], { input: "" });
      writeFileSync(restored, index);
      dateIndex(restored, to.index.writtenAt);
    }
    if (to.branch === null)
      await user.bytes(["update-ref", ...REFLOG, "--no-deref", "HEAD", checkedId(to.commit ?? "")]);
    else {
      const move = to.commit ? [to.branch, checkedId(to.commit)] : ["-d", to.branch];
      if (tip !== to.commit) await user.bytes(["update-ref", ...REFLOG, ...move]);
      if (branch !== to.branch) await user.bytes(["symbolic-ref", ...REFLOG, "HEAD", to.branch]);
    }
    if (index) renameSync(restored, join(place.gitDir, "index"));
    else rmSync(join(place.gitDir, "index"), { force: true });
  });

  // The next attempt must be free to make a branch of the same name. Its commits were kept above.
  const isNewBranch = branch && commit && branch !== to.branch && !branches.toString().split("\n").includes(branch);
  if (isNewBranch) await user.bytes(["update-ref", "-d", branch, commit]);

  for (const state of [...STATE_FILES, ...STATE_FOLDERS]) {
    const blob = to.underWay[state];
    if (blob) writeFileSync(join(place.gitDir, state), await readBlob(blob));
    else if (blob === undefined) rmSync(join(place.gitDir, state), { recursive: true, force: true });
    // With reftable these two are no files.
    if (!blob && !store.plainRefs && PICK_HEADS.includes(state))
      await user.attempt(["update-ref", "--no-deref", "-d", state]);
  }
}

/** Never overwrites: a name that is taken gets the commit's id added. */
async function keepCommit(store: Store, ref: string, commit: string): Promise<void> {
  const taken = await resolveRef(store, ref);
  if (taken !== commit) await setRef(store, taken ? `${ref}-${commit.slice(0, 12)}` : ref, commit);
}

/** An editor's git holds the index for a moment. A lock that lasts is not ours to remove. */
export async function waitForIndex({ place }: Store): Promise<void> {
  const lock = join(place.gitDir, "index.lock");
  for (let waited = 0; existsSync(lock); waited += 50) {
    if (waited >= 1000) throw new Refusal(`${lock} exists. If no git command is running, delete it.`);
    await sleep(50);
  }
}
