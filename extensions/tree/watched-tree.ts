import { posix } from "node:path";
import { type CheckOptions, runCheck } from "../checks/run/run-check.ts";
import { adoptUserChanges, lessSideEffects, originalsAt } from "../checks/tampering/protection.ts";
import type { CheckResult } from "../core/journal/check.ts";
import type { ModeName } from "../core/journal/job.ts";
import { isWorker } from "../core/journal/lanes.ts";
import type { Originals } from "../core/journal/originals.ts";
import { type Position, branchName, operationAt } from "../core/journal/position.ts";
import type { Look } from "../core/journal/record.ts";
import { type EnvMoves, type FileChange, type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { PositionKeeper } from "../git/position/position.ts";
import { keepSnapshot } from "../git/refs.ts";
import type { Workspace } from "../git/workspace.ts";
import type { LiveJournal } from "../state/live-journal.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import { isBookkeeping } from "./bookkeeping.ts";
import { EnvFiles } from "./env-files.ts";
import { choiceFor, protectionRules } from "./workspace.ts";

const TAKING_BACK: ModeName[] = ["tasks", "attempts", "ratchet"];

/**
 * The part of a `Tree` that looks at its files and runs things there. Whatever may change them goes through `own` or
 * `outside`, so it knows when to look again, and whose doing a change is. Every method throws when git or the disk fails.
 */
export class WatchedTree {
  private last?: Look;
  /** Nothing has run here since `last`. */
  private isLastCurrent = false;
  private watchesAll = false;
  private readonly kept = new Set<SnapshotId>();
  /** Undefined outside git, and for a worker: its branch and index are nobody's work. */
  readonly keeper?: PositionKeeper;
  /** Undefined where `keeper` is, and once the worktree that the loop ran in is gone. */
  readonly env?: EnvFiles;
  /** A loop is running here, so a change to an ignored .env file is not simply the user's. */
  private watchesEnv = false;
  private ignored: ReadonlySet<string> = new Set();
  /** The `--protect` patterns that the workspace knows, or will know once `choosing` is done. */
  private protect: string;
  private choosing?: Promise<void>;
  /** Taken when `--protect` came in the middle of a run, which had begun with the files of `runFrom`. */
  readonly lateSnapshots: { runFrom: SnapshotId; snapshot: SnapshotId }[] = [];

  constructor(
    readonly project: string,
    readonly workspace: Workspace,
    readonly journal: LiveJournal,
  ) {
    const { id, job, branch } = journal.record;
    workspace.privateModes.keepFor(id);
    this.protect = job.settings.protect.join("\0");
    if (isWorker(journal.lane) || !workspace.repo) return;
    if (!branch.end) this.env = new EnvFiles(workspace, id);
    // All worktrees share one stash, and the user goes on working while such a loop runs.
    this.keeper = new PositionKeeper(workspace.repo, id, !job.worktree || Boolean(branch.end));
  }

  /** The loop commits or takes work back here, so it must know the index and the stash too. */
  get writesToGit(): boolean {
    const { mode, job } = this.journal.record;
    return job.settings.commit || TAKING_BACK.includes(mode);
  }

  get repo() {
    return this.workspace.repo;
  }

  get rules() {
    return protectionRules(this.journal.record.job, this.workspace.place.prefix);
  }

  get originals(): Originals {
    return this.journal.lane.originals ?? originalsAt(this.last?.snapshot ?? "");
  }

  set originals(originals: Originals) {
    if (JSON.stringify(originals) !== JSON.stringify(this.journal.lane.originals))
      this.journal.emit({ type: "protection", baseline: originals });
  }

  /** Runs the agent, or a step that the loop takes on its behalf, and looks at what that left. */
  async own<T>(work: () => T | Promise<T>): Promise<Look & { result: T }> {
    const result = await this.outside(work);
    return { ...(await this.lookAfresh()), result };
  }

  /** Runs anything else that may write here. The next look takes its changes as original. */
  async outside<T>(work: () => T | Promise<T>): Promise<T> {
    this.isLastCurrent = false;
    return work();
  }

  /** Meanwhile positions hold the index and the stash in any loop, so that all of a run can be taken back. */
  async watchingAll<T>(work: () => Promise<T>): Promise<T> {
    this.watchesAll = true;
    try {
      return await work();
    } finally {
      Object.assign(this, { watchesAll: false, isLastCurrent: false });
    }
  }

  /** Runs a check, a score or a hook. */
  async run(command: string, options: Omit<CheckOptions, "project">): Promise<CheckResult> {
    const result = await this.outside(() => runCheck(command, { ...options, project: this.project }));
    await this.lookAtEnv();
    return result;
  }

  /** Takes in new `--protect` patterns. While the agent works, the files are saved at once, to be put back after it. */
  followProtection({ inRun = false } = {}): void {
    const { job } = this.journal.record;
    const { open } = this.journal.lane;
    const protect = job.settings.protect.join("\0");
    if (protect === this.protect) return;
    [this.protect, this.isLastCurrent] = [protect, false];
    const choose = async (earlier?: Promise<void>) => {
      await earlier;
      await this.workspace.choose(choiceFor(job, this.workspace.place.prefix));
      if (!inRun || !open) return;
      const snapshot = await this.snapshot("protect");
      this.lateSnapshots.push({ runFrom: open.before, snapshot });
    };
    this.choosing = choose(this.choosing);
    // The next look throws it.
    this.choosing.catch(() => {});
  }

  /** The files alone, as they are now. The tree takes no note of them. With a `name`, they are kept as by `keep`. */
  async snapshot(name?: string): Promise<SnapshotId> {
    const { id } = await this.workspace.capture();
    if (name) await this.keep(name, id);
    return id;
  }

  /** As things stand after all that ran `outside`, whose changes become original. It costs nothing if nothing did. */
  async look(): Promise<Look> {
    this.followProtection();
    if (this.last && this.isLastCurrent) return this.last;
    const earlier = this.last?.snapshot;
    const { now, changes } = await this.catchUp(earlier);
    const theirs = await lessSideEffects(this.workspace, this.rules, this.originals, changes, earlier ?? now.snapshot);
    this.originals = adoptUserChanges(this.originals, this.rules, theirs, now.snapshot);
    return now;
  }

  /** Reads the disk in any case, and takes no change as original: whose it is, is for the caller to say. */
  async lookAfresh(): Promise<Look> {
    this.followProtection();
    await this.choosing;
    const [{ id, tooLarge, warnings, ignored }, position] = await Promise.all([
      this.workspace.capture(),
      this.position(),
    ]);
    for (const path of tooLarge)
      this.journal.warn(`${path} is too large to save, so the loop will never put it back or remove it.`);
    for (const warning of warnings ?? []) this.journal.warn(warning);
    this.isLastCurrent = true;
    const look = (this.last = { snapshot: id, position });
    this.ignored = ignored ?? this.ignored;
    await this.lookAtEnv();
    return look;
  }

  /** After a time in which the loop ran nothing: all that differs from `earlier` is the user's, `agentsPaths` aside. */
  async adoptUsersChanges(earlier?: SnapshotId, agentsPaths?: ReadonlySet<string>): Promise<string[]> {
    this.watchesEnv = false;
    const { now, changes } = await this.catchUp(earlier);
    await this.adoptPrivateFiles(now.snapshot);
    const theirs = changes.filter(({ path }) => !agentsPaths?.has(path));
    this.originals = adoptUserChanges(this.originals, this.rules, theirs, now.snapshot);
    return pathsOf(theirs);
  }

  /** The paths that differ from `snapshot` now, whoever changed them. */
  async changedSince(snapshot: SnapshotId): Promise<string[]> {
    return this.pathsBetween(snapshot, await this.snapshot());
  }

  async pathsBetween(from: SnapshotId, to: SnapshotId): Promise<string[]> {
    return pathsOf(await this.changes(from, to));
  }

  async changes(from: SnapshotId, to: SnapshotId): Promise<FileChange[]> {
    return from === to ? [] : this.workspace.changes(from, to);
  }

  /** Shields a snapshot from git's garbage collection. Call it before the journal names the snapshot. */
  async keep(name: string, snapshot: SnapshotId): Promise<void> {
    if (this.kept.has(snapshot)) return;
    // A resumed iteration has the number of the one that crashed, so the name alone would replace a ref still in use.
    if (this.repo) await keepSnapshot(this.repo, this.journal.record.id, `${name}-${snapshot.slice(0, 8)}`, snapshot);
    this.kept.add(snapshot);
  }

  /** Where the repository stands. A switch to another branch that already existed is noted, unless the loop `moved` it. */
  async position({ moved = false } = {}): Promise<Position | undefined> {
    const { keeper, journal } = this;
    if (!keeper) return undefined;
    const known = journal.lane.checkout;
    const found = await keeper.read(this.watchesAll || this.writesToGit, known);
    // The end of a rebase or bisect returns to its own branch.
    const switched = known && found.branch !== known.branch && !moved && !operationAt(known);
    const onOtherBranch = Boolean(
      switched && found.branch && (await keeper.lines(known.branches)).includes(found.branch),
    );
    const position = { ...found, home: known && !onOtherBranch ? known.home : found.branch };
    const summary = (at?: Position) => `${at?.branch} ${at?.branches} ${operationAt(at)}`;
    if (summary(position) !== summary(known)) journal.emit({ type: "checkout", position, onOtherBranch });
    if (onOtherBranch)
      journal.warn(
        `The checkout is on the branch ${branchName(found.branch ?? "")} now. No earlier work is put back or committed there, and its files are the new baseline.`,
      );
    return position;
  }

  /** From a path relative to the work tree's top to one relative to the project. */
  inProject(path: string): string {
    return posix.relative(`/${this.workspace.place.prefix}`, `/${path}`);
  }

  isBookkeeping(path: string): boolean {
    return isBookkeeping(this.journal.record.job, this.workspace.place.prefix, path);
  }

  workIn(changes: readonly FileChange[]): string[] {
    return pathsOf(changes).filter((path) => !this.isBookkeeping(path));
  }

  /** After a crash in this iteration, at `died`: what it had done to ignored .env files. Later edits are the user's. */
  async saveEnvAtCrash(iteration: number, died: number): Promise<void> {
    const changedAt = (path: string) => lstatIfThere(onDisk(this.workspace.place.root, path))?.ctimeMs ?? 0;
    const moves = Object.entries(this.env?.look() ?? {}).filter(([path]) => changedAt(path) <= died);
    await this.saveEnv(Object.fromEntries(moves), iteration);
  }

  /** Git does not notice a change of mode, so every file is looked at, though only after a time without the loop. */
  private async adoptPrivateFiles(snapshot: SnapshotId): Promise<void> {
    const { workspace, env } = this;
    workspace.privateModes.note(await workspace.list(snapshot));
    env?.accept(env.look(await env.search(this.ignored)));
    this.watchesEnv = true;
  }

  private async lookAtEnv(): Promise<void> {
    if (this.env && this.watchesEnv) await this.saveEnv(this.env.look(this.ignored), this.journal.lane.open?.number);
  }

  private async saveEnv(env: EnvMoves, iteration?: number): Promise<void> {
    if (Object.keys(env).length === 0) return;
    // Before any wait, so that a look from elsewhere does not name it again.
    this.env?.accept(env);
    const snapshot = this.last?.snapshot ?? (await this.snapshot());
    const why = iteration ? `iteration ${iteration} changed what git ignores` : "a change to what git ignores";
    const id = this.journal.newSaveId();
    this.journal.emit({
      type: "saved",
      save: { id, kind: "ignored", snapshot, paths: [], env, iteration, why, byHand: false },
    });
  }

  private async catchUp(earlier?: SnapshotId): Promise<{ now: Look; changes: FileChange[] }> {
    const now = await this.lookAfresh();
    await this.keep("files", now.snapshot);
    return { now, changes: earlier ? await this.changes(earlier, now.snapshot) : [] };
  }
}
