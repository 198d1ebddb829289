import type { CheckResult } from "../core/journal/check.ts";
import type { Phase, Usage } from "../core/journal/events.ts";
import type { LiveJournal } from "../state/live-journal.ts";
import { strikesToShow } from "../state/strikes.ts";
import type { Tree } from "../tree/tree.ts";
import { wallClock } from "./clock.ts";
import type { Frontend } from "./frontend.ts";
import type { Processes } from "./processes.ts";

/** What every step of a running loop is handed. It has no state of its own: that is the journal's and the tree's. */
export class Loop {
  constructor(
    readonly frontend: Frontend,
    readonly journal: LiveJournal,
    readonly tree: Tree,
    readonly processes: Processes,
  ) {}

  get control() {
    return this.frontend.control;
  }

  get clock() {
    return this.frontend.clock ?? wallClock;
  }

  get record() {
    return this.journal.record;
  }

  get job() {
    return this.record.job;
  }

  get settings() {
    return this.job.settings;
  }

  enter(phase: Phase): void {
    this.frontend.onPhase?.(phase, this.record, strikesToShow(this.journal.home));
  }

  spend(usage: Usage, purpose?: { review: true }): void {
    this.journal.emit({ type: "usage", iteration: this.record.open?.number, ...usage, ...purpose });
  }

  /** Runs a check, a score or a hook in the tree. `kind` goes into the name of its log. */
  command(command: string, kind = "check", env?: Record<string, string>): Promise<CheckResult> {
    this.enter({ kind: "checking", command });
    const log = this.journal.newLog(kind);
    return this.tree.run(command, {
      log,
      shell: this.frontend.shell,
      env: { ...env, ...this.processes.env },
      timeoutMs: this.settings.checkTimeout,
      signal: this.control.signal,
      // This hook is the place to start a server for the whole loop.
      mayLeave: kind === "ralph_start" ? "anything" : "daemons",
    });
  }
}
