// In a copy, the agent's commits belong on the loop's branch, and hold nothing private of the user's.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import { isWorker } from "../core/journal/lanes.ts";
import { branchName } from "../core/journal/position.ts";
import { commitTree, commitsIn, treeWith } from "../git/commit/history.ts";
import { bringIndexUpTo } from "../git/commit/users-index.ts";
import { stamp } from "../git/paths.ts";
import { isAncestor } from "../git/position/move.ts";
import { operationIn } from "../git/position/operation.ts";
import {
  type ReflogEntry,
  LOOPS_COMMIT,
  branchedSince,
  commitsMadeIn,
  isSince,
  reflogOf,
  switchIn,
} from "../git/position/reflog.ts";
import { currentBranch, head, hold, listRefs, resolveRef } from "../git/refs.ts";
import { lstatIfThere } from "../system/file-names.ts";
import { isOnOwnBranch, ownBranch } from "./branch.ts";
import { withheldBetween } from "./private/withheld.ts";
import type { Tree } from "./tree.ts";

/** Where HEAD stood when a run began. */
interface Begun {
  commit: string;
  timeMs: number;
}

/** A branch that the agent went to. */
interface Visit {
  ref: string;
  /** Its commit then. */
  arrival: string;
  isAgents: boolean;
}

/** Runs the agent, and then sets right what it did to branches. It changes nothing in the user's checkout. */
export async function keepingToOwnBranch<T>(tree: Tree, run: () => Promise<T>): Promise<T> {
  const { repo, journal } = tree;
  if (!repo || !(journal.record.job.worktree || isWorker(journal.lane))) return run();
  // Any switch rewrites that file, where refs are files.
  const headsStamp = () => stamp(lstatIfThere(join(repo.place.gitDir, "HEAD")));
  const begun = { commit: (await head(repo))!, timeMs: Date.now() };
  const earlier = headsStamp();
  const result = await run();
  const now = headsStamp();
  // An agent may have destroyed its copy.
  if (!now || !existsSync(join(repo.place.root, ".git"))) return result;
  const mayHaveMoved = !repo.plainRefs || now !== earlier || (await head(repo)) !== begun.commit;
  if (mayHaveMoved) await tidyBranches(tree, begun);
  return result;
}

/**
 * What the agent had committed when its loop died, on the loop's branch and on those that it made, which outlive the
 * copy. Where HEAD has gone since is the user's doing, and stays.
 */
export async function tidyAfterCrash(tree: Tree, open = tree.journal.lane.open): Promise<void> {
  const { repo, journal } = tree;
  const { record } = journal;
  if (!open || !repo || !(record.job.worktree || isWorker(journal.lane))) return;
  const moves = await reflogOf(repo.user, "HEAD");
  const commit = open.position?.commit ?? moves.at(-1)?.id;
  if (!commit) return;
  const own = ownBranch(record);
  const visits = await visitsIn(tree, moves, { commit, timeMs: open.startedAt });
  const refs = visits.flatMap(({ ref, isAgents }) => (isAgents && ref !== own ? [ref] : []));
  if (own && (await isOnOwnBranch(tree)) && !operationIn(repo.place)) refs.push(own);
  for (const ref of refs) await tree.outside(() => leaveOutWithheld(tree, ref, commit));
}

async function tidyBranches(tree: Tree, begun: Begun): Promise<void> {
  const repo = tree.repo!;
  if (operationIn(repo.place)) return;
  const { record } = tree.journal;
  const own = isWorker(tree.journal.lane) ? undefined : ownBranch(record);
  const moves = (await reflogOf(repo.user, "HEAD")).filter((move) => isSince(move, begun.timeMs));
  const visits = (await visitsIn(tree, moves, begun)).filter(({ ref }) => ref !== own);
  const current = await currentBranch(repo);
  const here = visits.find(({ ref }) => ref === current);
  const isTaken = own && (await adoptHead(tree, here));

  for (const visit of visits) {
    const tip = await resolveRef(repo, visit.ref);
    if (!tip || !moves.some(({ id }) => id === tip)) continue;
    if (visit.ref === current && isTaken) await repo.user.bytes(["update-ref", "-d", visit.ref, tip]);
    else if (!visit.isAgents || (visit.ref === current && own)) await takeCommitsOff(tree, visit, tip, current);
    else await leaveOutWithheld(tree, visit.ref, begun.commit);
  }
  if (!own) return;
  // The agent's changes come along. Where they are in the way, the loop ends and says so.
  if (!isTaken) await repo.user.exec(["switch", "--quiet", "--no-guess", branchName(own)]);
  await leaveOutWithheld(tree, own, begun.commit);
}

async function visitsIn(tree: Tree, moves: readonly ReflogEntry[], begun: Begun): Promise<Visit[]> {
  const arrivals = new Map<string, string>();
  for (const move of moves) {
    const name = switchIn(move)?.to;
    if (name) arrivals.set(`refs/heads/${name}`, move.id);
  }
  const { user } = tree.repo!;
  const usersMoves = arrivals.size > 0 ? await reflogOf(user, "main-worktree/HEAD") : [];
  const visits: Visit[] = [];
  for (const [ref, arrival] of arrivals) {
    const isNew = (await branchedSince(user, ref, begun.timeMs)) === arrival;
    // The user may have made it just now too, and then it has their commits, or they have been on it.
    const isUsers = usersMoves.some(
      (move) => isSince(move, begun.timeMs) && move.action.endsWith(` to ${branchName(ref)}`),
    );
    visits.push({ ref, arrival, isAgents: isNew && !isUsers });
  }
  return visits;
}

/** Makes HEAD's commit the tip of the loop's branch, if it has grown from there on a new branch or none. */
async function adoptHead(tree: Tree, visit?: Visit): Promise<boolean> {
  const repo = tree.repo!;
  const own = ownBranch(tree.journal.record)!;
  const [current, commit, tip] = [await currentBranch(repo), await head(repo), await resolveRef(repo, own)];
  if (current === own) return true;
  if (!commit || visit?.isAgents === false) return false;
  if (tip && !(await isAncestor(repo, tip, visit?.arrival ?? commit))) return false;
  await repo.user.bytes(["update-ref", own, commit, tip ?? ""]);
  await repo.user.bytes(["symbolic-ref", "HEAD", own]);
  if (current)
    tree.journal.warn(`The work on the branch ${branchName(current)} is on the loop's own, ${branchName(own)}, now.`);
  return true;
}

/** For a worktree that someone has left on another branch. Throws a Refusal if that would lose or mix up anything. */
export async function returnToOwnBranch(tree: Tree): Promise<void> {
  const { repo, journal } = tree;
  const own = ownBranch(journal.record);
  if (!repo || !own || (await currentBranch(repo)) === own || operationIn(repo.place)) return;
  if (!(await tree.outside(() => adoptHead(tree))))
    throw new Refusal(
      `${repo.place.root} is no longer on ${branchName(own)}. Bring the work there, and switch back to it.`,
    );
  await tree.position({ moved: true });
}

/** The branch goes back to where the agent found it. If it is checked out, the changes stay in the files. */
async function takeCommitsOff({ repo, journal }: Tree, visit: Visit, tip: string, current: string | null) {
  const { ref, arrival, isAgents } = visit;
  if (tip === arrival) return;
  await hold(repo!, journal.record.id, tip);
  if (ref === current) await repo!.user.bytes(["reset", "--quiet", "--no-recurse-submodules", arrival]);
  else if (!(await repo!.user.succeeds(["branch", "--force", "--", branchName(ref), arrival]))) return;
  if (!isAgents)
    journal.warn(
      `The agent committed on your branch ${branchName(ref)}, which is back where it was. Those commits end at ${tip.slice(0, 12)}.`,
    );
}

/** Makes the commits after `since` anew without what is withheld, as after `git add -A`. The files stay as they are. */
async function leaveOutWithheld(tree: Tree, ref: string, since: string): Promise<void> {
  const repo = tree.repo!;
  const { user } = repo;
  const tip = await resolveRef(repo, ref);
  if (!tip || tip === since) return;
  const others = await listRefs(repo, "refs/heads/", "refs/remotes/");
  const madeHere = await commitsMadeIn(user);
  const elsewhere = others.flatMap(({ id }) => (madeHere.has(id) || id === tip ? [] : id));
  const remade = new Map<string, string>();
  const leftOut = new Set<string>();
  for (const commit of await commitsIn(user, [tip], [since, ...elsewhere])) {
    const parents = commit.parents.map((parent) => remade.get(parent) ?? parent);
    const [parent = since] = parents;
    const withheld = [...(await withheldBetween(tree, parent, commit.id, parents.at(-1))).keys()];
    if (withheld.length === 0 && !commit.parents.some((id) => remade.has(id))) continue;
    for (const path of withheld) leftOut.add(path);
    const files = await treeWith(repo, commit.id, parent, withheld);
    remade.set(commit.id, await commitTree(user, files, parents, commit.message, commit));
  }
  const fresh = remade.get(tip);
  if (!fresh) return;
  await hold(repo, tree.journal.record.id, tip);
  await user.bytes(["update-ref", "-m", LOOPS_COMMIT, ref, fresh, tip]);
  if ((await currentBranch(repo)) === ref) await bringIndexUpTo(repo, fresh, [...leftOut]);
}
