import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { LoopEvent } from "../core/journal/events.ts";
import { laneOf } from "../core/journal/lanes.ts";
import { orUndefined } from "../system/errors.ts";
import { makeFolder } from "../system/folders.ts";
import { LiveJournal } from "./live-journal.ts";

/** The loop's one journal, as a worker writes and reads it. `project` is the worker's copy. */
export class WorkerJournal extends LiveJournal {
  constructor(
    private readonly shared: LiveJournal,
    private readonly worker: number,
    private readonly project: string,
  ) {
    super(shared.home, shared.record);
  }

  override get record() {
    return this.shared.record;
  }

  override get lane() {
    return laneOf(this.record, this.worker);
  }

  override emit(event: LoopEvent): void {
    this.shared.emit({ ...event, worker: this.worker });
  }

  override newSaveId(): string {
    return this.shared.newSaveId();
  }

  override newLog(kind: string): string {
    this.linkLogs();
    return super.newLog(kind);
  }

  /** So that a log's path means the same in the worktree. A `git clean` on either side undoes it. */
  linkLogs(): void {
    const [folder, link] = [join(this.home, this.logFolder), join(this.project, this.logFolder)];
    for (const needed of [folder, dirname(link)]) makeFolder(needed);
    orUndefined(() => symlinkSync(folder, link, "junction"));
  }
}
