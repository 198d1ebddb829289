// What leaves a worktree, for `merge` and `pr` alike: the loop's own work on another base, checked before it goes.
import { posix } from "node:path";
import { Refusal } from "../../core/input/refusal.ts";
import { listOf } from "../../core/journal/job.ts";
import { keptWork } from "../../core/journal/runs.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { SKIPPED_HOOK, hasSkippedHook, preCommitLine, wasShutOut } from "../../git/commit/confined-hooks.ts";
import { someOf } from "../../text/text.ts";
import { hasPreCommitHook } from "../../git/commit/commit.ts";
import { listTree } from "../../git/entries.ts";
import { commitTree, hasConflictMarkers, treeWith, treeWithEntries } from "../../git/commit/history.ts";
import { type Merged, merge } from "../../git/snapshot/merge.ts";
import { covers } from "../../git/paths.ts";
import { likelyPlace } from "../../git/place.ts";
import { FILE } from "../../git/snapshot/put-back.ts";
import type { Repo } from "../../git/repo.ts";
import { type StatusEntry, usersStatus } from "../../git/status.ts";
import { renderTemplate } from "../../system/templates.ts";
import type { Found } from "../../system/walk.ts";
import { carryMarks } from "../../tasks/edits/carry-marks.ts";
import { borrowedIn } from "../../tree/private/borrowed.ts";
import { privateFilesOf } from "../../tree/private/files.ts";
import { type Marks, withoutSecrets } from "../../tree/private/marks.ts";
import { type Withheld, renamesOf, withReasons, withheldBetween } from "../../tree/private/withheld.ts";
import { strandedIn } from "../../tree/stranded.ts";
import { type Caller, INTERRUPTED, commandsToPass, runIn } from "../commands.ts";
import type { Held } from "../open.ts";
import { comeBack, show } from "../show.ts";
import { commitSeries } from "./commits.ts";
import { type MergeRuling, isWorse, judgeOutgoing, refuseUnseen } from "./judge.ts";
import { bringBackHidden, hide, leftBehind } from "./left-behind.ts";
import type { OwnCommit } from "./rounds.ts";
import type { LoopsWork } from "./work.ts";

const CONFLICTS_NOTE = "MERGE-CONFLICTS.txt";

/** Where the work is to go. */
export interface Target {
  /** The user's checkout, whose attributes and merge drivers count. */
  repo: Repo;
  commit: string;
  /** A tree: that of the commit, with the `uncommitted` files. */
  files: string;
  uncommitted: readonly string[];
  /** Paths whose changes it does without. */
  unwanted?: readonly string[];
  /** For a push: content of the user's that the remote lacks. */
  unpublished?: readonly Marks[];
}

export const listIn = ({ worktree, tree }: Held) =>
  posix.join(worktree.prefix, tree.journal.record.job.tasksFile ?? "");

/** The files that still hold the conflicts of an earlier merge. In a commit, a filter may hide their markers. */
export function unresolvedIn({ repo, worktree, tree }: Held): Promise<string[]> {
  return hasConflictMarkers(repo.user, tree.journal.record.branch.saved!.snapshot, worktree.conflicted ?? []);
}

/** Throws a Refusal for work that cannot leave whole. */
export async function refuseStranded({ worktree, tree }: Held): Promise<void> {
  const stranded = await strandedIn(tree, await tree.snapshot(), keptWork(tree.journal.record));
  if (stranded.length > 0)
    throw new Refusal(
      `The work in ${someOf(stranded)} cannot leave ${worktree.root}, since that is another git repository. If the agent made it, delete its .git folder there. If it is yours, copy the changes to your own and take them back there. Then try again.`,
    );
}

export class Outgoing {
  /** The tree that the worktree's files stand for at this moment. */
  private shown: string;
  private hasNamedSkippedHook = false;

  private constructor(
    private readonly held: Held,
    private readonly caller: Caller,
    private readonly work: LoopsWork,
    private readonly target: Target,
    /** The target's files with the work, and git's markers in any `conflicts`. */
    public files: string,
    readonly conflicts: string[],
    /** Those of its changes that no commit may hold. */
    readonly withheld: Withheld,
  ) {
    this.shown = work.after;
  }

  /** It writes nothing but git objects. */
  static async plan(held: Held, caller: Caller, work: LoopsWork, target: Target): Promise<Outgoing> {
    const { merged, conflicts } = await mergeOnto(held, work, target);
    const withheld = await objectionable(held, target, target.files, merged);
    // Where the user has removed a private file that the loop edited, there is nothing to resolve, and no commit to do it in.
    const theirs = await listTree(held.repo.user, target.files, conflicts);
    const open = conflicts.filter((path) => theirs.has(path) || !withheld.has(path));
    return new Outgoing(held, caller, work, target, merged, open, withheld);
  }

  /** The paths that change, and stay out of the commits. */
  get leftOut(): string[] {
    return [...new Set([...this.target.uncommitted, ...(this.target.unwanted ?? []), ...this.withheld.keys()])];
  }

  /** The tree of the last commit. */
  result(): Promise<string> {
    return treeWith(this.held.repo, this.files, this.target.commit, this.leftOut);
  }

  /** Adds a note that stands for the conflicts which no marker shows, and must be deleted like one. Returns its path. */
  async noteUnmarkedConflicts(): Promise<string[]> {
    const { repo, worktree, tip } = this.held;
    const marked = await hasConflictMarkers(repo.user, this.files, this.conflicts);
    const unmarked = this.conflicts.filter((path) => !marked.includes(path));
    if (unmarked.length === 0) return [];
    const values = { files: unmarked.join("\n"), users: this.target.commit, loops: tip };
    const input = renderTemplate("loop/conflicts.txt", values);
    const note = posix.join(worktree.prefix, CONFLICTS_NOTE);
    this.files = await treeWithContent(repo, this.files, note, input);
    return [note];
  }

  /** Whatever `use` has shown in the worktree, that has the loop's own files again afterwards. */
  async inWorktree<T>(use: () => Promise<T>): Promise<T> {
    try {
      return await use();
    } finally {
      await comeBack(this.held);
      // Whatever has been written there so far, as by a check, is no work of anyone's.
      const { tree } = this.held;
      tree.journal.emit({ type: "branch-saved", snapshot: await tree.snapshot("branch") });
    }
  }

  /** Puts the outgoing files into the worktree. Returns their snapshot, unless they were there already. */
  async showFiles(): Promise<SnapshotId | undefined> {
    const { held, target, files } = this;
    const isChecksDoing = ({ code, path }: StatusEntry) =>
      code !== "??" && !held.tree.journal.record.branch.withheld?.includes(path);
    if (files === this.shown && !(await usersStatus(held.repo.user)).some(isChecksDoing)) return undefined;
    const head = await commitTree(
      held.repo.user,
      await this.result(),
      [target.commit],
      "The loop's work, for its checks",
    );
    return this.show({ head, files });
  }

  /** Judges the files that are shown. If they pass only with ignored files that the loop made, it `needs` those. */
  async judge({ isPartial = false } = {}): Promise<MergeRuling & { needs: Found[] }> {
    const verdict = await this.judgeWithIgnoredIfNeeded(isPartial);
    refuseUnseen(verdict, this.caller);
    return verdict;
  }

  private async judgeWithIgnoredIfNeeded(isPartial: boolean): Promise<MergeRuling & { needs: Found[] }> {
    const { repo, tree } = this.held;
    const checkout = likelyPlace(this.held.checkout).root;
    const ignored = commandsToPass(tree.journal.record).length > 0 ? await leftBehind(repo, checkout) : [];
    await hide(repo, ignored);
    const without = await this.setUpAndJudge(isPartial).finally(() => bringBackHidden(this.held));
    if (without.failures.length + without.excused.length === 0 || ignored.length === 0)
      return { ...without, needs: [] };
    const verdict = await this.setUpAndJudge(isPartial);
    if (verdict.failures.length === 0 && isWorse(without, verdict)) return { ...verdict, needs: ignored };
    return { ...(without.failures.length > 0 ? verdict : without), needs: [] };
  }

  private async setUpAndJudge(isPartial: boolean): Promise<MergeRuling> {
    const { worktree, tree } = this.held;
    const { record } = tree.journal;
    const { settings } = record.job;
    const needsSetup = settings.setup && this.files !== this.work.after;
    const setUp = needsSetup ? await runIn(worktree, settings.setup!, record.job, this.caller) : undefined;
    if (setUp && setUp.exitCode !== 0) return { failures: [setUp], excused: [], usersResults: [], remarks: [] };
    const { files, target, work } = this;
    return judgeOutgoing(this.held, this.caller, {
      files,
      users: target.files,
      hasMoved: target.files !== work.before,
      isPartial,
    });
  }

  /** Returns the last. Throws a Refusal for content that the user's hook refuses. */
  async commits({ keepsDates }: { keepsDates: boolean }): Promise<string> {
    const { held, target, work } = this;
    const { journal } = held.tree;
    const { names, sources } = await privateFilesOf(held.repo, journal.record);
    const named = [...new Set(work.steps.flatMap(({ paths }) => paths))].filter((path) => covers(names, path));
    const tracked = await listTree(held.repo.user, target.commit, named);
    const secrets = [...sources, ...(target.unpublished ?? [])];
    const hasHook = await hasPreCommitHook(held.repo);
    if (hasSkippedHook(journal.record)) this.nameSkippedHook();
    const isVetted = (step?: OwnCommit) => !hasHook || journal.record.branch.vetted?.includes(step?.commit.id ?? "");
    const tip = await commitSeries(target.repo, {
      steps: work.steps.map((step) => ({
        ...step,
        message: withoutSecrets(step.commit.message, secrets),
      })),
      onto: target.commit,
      result: await this.result(),
      leftOut: [...this.leftOut, ...named.filter((path) => !tracked.has(path))],
      keepsDates,
      objection: async (parent, files, asItWas) => {
        const found = await objectionable(held, target, parent, files);
        if (found.size > 0) return `No commit may hold ${withReasons(found)}.`;
        return isVetted(asItWas) ? undefined : this.hooksObjection(parent, files);
      },
    });
    if (journal.record.refusedCommit) journal.emit({ type: "commit", commit: tip, added: [] });
    return tip;
  }

  private async hooksObjection(parent: string, index: string): Promise<string | undefined> {
    const { worktree, tree, repo } = this.held;
    const files = await treeWith(repo, index, this.files, this.leftOut);
    await this.show({ head: parent, files, index });
    this.caller.say("Running your pre-commit hook in the worktree.");
    const quietly = { ...this.caller, say: () => {} };
    const result = await runIn(worktree, preCommitLine(worktree.root), tree.journal.record.job, quietly);
    if (result.ending === "aborted") throw new Error(INTERRUPTED);
    if (result.exitCode === 0) return undefined;
    if (wasShutOut(worktree.root, result.excerpt)) return void this.nameSkippedHook();
    tree.journal.emit({ type: "commit-refused", reason: result.excerpt || result.headline, log: result.log });
    return `Your pre-commit hook refuses the loop's work: ${result.headline} (all of it is in ${result.log})\nNothing has left the worktree. Mend it in ${worktree.root}, or take its task out with undo --task. Then try again.`;
  }

  /** Once is enough, though the hook is skipped for each commit. */
  private nameSkippedHook(): void {
    if (!this.hasNamedSkippedHook) this.caller.say(SKIPPED_HOOK);
    this.hasNamedSkippedHook = true;
  }

  private async show(scene: Parameters<typeof show>[2]): Promise<SnapshotId> {
    const snapshot = await show(this.held, this.shown, scene);
    this.shown = scene.files;
    return snapshot;
  }
}

async function objectionable({ tree, repo }: Held, target: Target, from: string, to: string): Promise<Withheld> {
  const withheld = await withheldBetween(tree, from, to, target.commit);
  for (const [path, reason] of await renamesOf(repo, target.uncommitted, from, to))
    if (!withheld.has(path)) withheld.set(path, reason);
  for (const [path, source] of await borrowedIn(repo, target.unpublished ?? [], { from, to, known: target.commit }))
    if (!withheld.has(path)) withheld.set(path, `it holds changes to ${source} that you have not pushed`);
  return withheld;
}

/** Git's merge, but a task list that both sides have changed gets the loop's ticks and new tasks by its tasks. */
async function mergeOnto(held: Held, work: LoopsWork, target: Target): Promise<Merged> {
  const { repo, tree } = held;
  const wanted = await treeWith(repo, work.after, work.before, target.unwanted ?? []);
  const { job, talk } = tree.journal.record;
  const list = listIn(held);
  const sides = [work.before, target.files, wanted];
  const [base, ours, theirs] = job.tasksFile
    ? await Promise.all(sides.map((side) => tree.workspace.read(side, list)))
    : [];
  const byLines = () => merge(target.repo.user, work.before, target.files, wanted);
  if (!base || !ours || !theirs || Buffer.compare(base, ours) === 0) return byLines();

  // With those on all three sides, git is left with the other edits. A list that cannot be read is left to it whole.
  const carried = async (side: string, bytes: Uint8Array) => {
    const input = await carryMarks(listOf(job), base, theirs, bytes, talk.everTaken).catch(() => undefined);
    return input && treeWithContent(repo, side, list, input, (await listTree(repo.user, side, [list])).get(list)!.mode);
  };
  const [newBase, newOurs] = [await carried(work.before, base), await carried(target.files, ours)];
  const result = newBase && newOurs && (await merge(target.repo.user, newBase, newOurs, wanted));
  return result && !result.conflicts.includes(list) ? result : byLines();
}

async function treeWithContent(repo: Repo, base: string, path: string, input: string | Uint8Array, mode = FILE) {
  const entry = { mode, id: await repo.user.text(["hash-object", "-w", "--stdin"], { input }) };
  return treeWithEntries(repo, base, [path], new Map([[path, entry]]));
}
