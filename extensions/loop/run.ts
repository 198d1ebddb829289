import { posix } from "node:path";
import { runCheck } from "../checks/run-check.ts";
import type { CheckResult } from "../core/journal/check.ts";
import type { LoopEvent, Phase } from "../core/journal/events.ts";
import { type LoopRecord, applyEntry } from "../core/journal/record.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import type { FileChange, SnapshotId } from "../core/journal/snapshot.ts";
import { someOf } from "../core/text/text.ts";
import type { Workspace } from "../git/workspace.ts";
import type { JournalWriter } from "../state/journal.ts";
import { isStateFile } from "../state/protocol/state-files.ts";
import type { Frontend } from "./frontend.ts";
import type { Ledger } from "../tree/rewind.ts";

/** One sitting of a loop, from its start or resume to its ending: the collaborators that every step needs. */
export class Run implements Ledger {
  /** The files and the commit when they were last looked at. */
  present: SnapshotId = "";
  head: string | null = null;
  /** Something other than the agent may have changed them since. */
  stale = true;
  /** Paths that a cut-off iteration changed, which the next look must not take for the user's work. */
  leftByAgent?: Set<string>;
  /** As last read from strikes.json, for display. */
  strikes = 0;
  private logCount = 0;
  private readonly kept = new Set<SnapshotId>();

  constructor(
    readonly frontend: Frontend,
    public workspace: Workspace,
    public record: LoopRecord,
    readonly journal: JournalWriter,
  ) {}

  get project() {
    return this.frontend.project;
  }

  get control() {
    return this.frontend.control;
  }

  get job() {
    return this.record.job;
  }

  get settings() {
    return this.record.job.settings;
  }

  /** Throws when the journal cannot be written. */
  emit(event: LoopEvent): void {
    const entry = this.journal.append(event);
    applyEntry(this.record, entry);
    this.frontend.onEntry(entry, this.record);
  }

  /** Says it once a loop. */
  warn(text: string): void {
    if (!this.record.warnings.includes(text)) this.emit({ type: "warning", text });
  }

  enter(phase: Phase): void {
    this.frontend.onPhase?.(phase, this.record, this.strikes);
  }

  async capture(): Promise<SnapshotId> {
    const [{ id, tooLarge }, head] = await Promise.all([this.workspace.capture(), this.workspace.repository?.head()]);
    for (const path of tooLarge)
      this.warn(`${path} is too large to save, so the loop will never put it back or remove it.`);
    Object.assign(this, { present: id, head: head ?? null, stale: false });
    return id;
  }

  /** Shields a snapshot from git's garbage collection. Call it before the journal names the snapshot. */
  async keep(name: string, snapshot: SnapshotId): Promise<void> {
    if (this.kept.has(snapshot)) return;
    // A resumed iteration has the number of the one that crashed, so the name alone would replace a ref still in use.
    await this.workspace.repository?.keep(this.record.id, `${name}-${snapshot.slice(0, 8)}`, snapshot);
    this.kept.add(snapshot);
  }

  async changes(from: SnapshotId, to: SnapshotId): Promise<FileChange[]> {
    return from === to ? [] : this.workspace.changes(from, to);
  }

  /** A new log's path, relative to the project. */
  nextLog(kind: string): string {
    const iteration = this.record.open?.number ?? this.record.iterations.length;
    return `${RECORDS.logs}/${this.record.id}/${iteration}-${kind}-${Date.now().toString(36)}${++this.logCount}.log`;
  }

  /** Runs a check, a score or a hook. */
  command(command: string, kind = "check", env?: Record<string, string>): Promise<CheckResult> {
    this.stale = true;
    this.enter({ kind: "checking", command });
    const { project, settings, control } = this;
    return runCheck(command, {
      project,
      env,
      log: this.nextLog(kind),
      timeoutMs: settings.checkTimeout,
      signal: control.signal,
    });
  }

  /** From a path relative to the work tree's top to one relative to the project. */
  inProject(path: string): string {
    return posix.relative(`/${this.workspace.place.prefix}`, `/${path}`);
  }

  /** Bookkeeping: a change to it is no progress. */
  isBookkeeping(path: string): boolean {
    const file = this.inProject(path);
    return file === this.job.tasksFile || isStateFile(file, this.settings.plansDir);
  }

  workIn(changes: readonly FileChange[]): string[] {
    return changes.map(({ path }) => path).filter((path) => !this.isBookkeeping(path));
  }

  warnLeftAlone(paths: readonly string[]): void {
    if (paths.length > 0) this.warn(`Left as they are, because no snapshot could hold them: ${someOf(paths)}.`);
  }
}
