import { type Redirect, type Redirected, redirectFor } from "../copy/redirect.ts";
import type { CheckResult } from "../core/journal/check.ts";
import type { Phase, Usage } from "../core/journal/events.ts";
import { standingOf, usesWorkers } from "../core/journal/lanes.ts";
import type { LiveJournal } from "../state/live-journal.ts";
import { strikesToShow } from "../state/strikes.ts";
import type { Tree } from "../tree/tree.ts";
import { wallClock } from "./clock.ts";
import type { Frontend } from "./frontend.ts";
import type { Processes } from "./processes.ts";
import { Shared } from "./shared.ts";
import { apartFromAgents } from "./workers/servers.ts";

/** A worker has a new `Loop` for each iteration, and what its redirect has learnt is worth keeping. */
const redirects = new WeakMap<Tree, Redirect | undefined>();

/** What every step of a running loop is handed. It has no state of its own: that is the journal's and the tree's. */
export class Loop {
  readonly shared: Shared;
  /** Set where the tree is a copy of the user's checkout. */
  readonly redirect?: Redirect;

  constructor(
    readonly frontend: Frontend,
    readonly journal: LiveJournal,
    readonly tree: Tree,
    readonly processes: Processes,
    /** Set for a worker: the loop that it works for, and the variables of all that it runs. */
    private readonly working?: { for: Loop; env: Record<string, string> },
  ) {
    this.shared = working?.for.shared ?? new Shared();
    if (!redirects.has(tree))
      redirects.set(tree, redirectFor(this.job, tree.workspace.place.root, this.coordinator.tree.workspace.place.root));
    this.redirect = redirects.get(tree);
  }

  /** The loop whose tree results land in, and which keeps the task list and the state files. */
  get coordinator(): Loop {
    return this.working?.for ?? this;
  }

  /** Its number, unless this is lane 0. */
  get worker() {
    return this.state.number || undefined;
  }

  get state() {
    return this.journal.lane;
  }

  get standing() {
    return standingOf(this.journal);
  }

  /** Unset in the user's checkout. */
  get env() {
    return (this.redirect ?? this.working) && { ...this.redirect?.env, ...this.working?.env };
  }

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
    this.frontend.onPhase?.(phase, this.coordinator.record, strikesToShow(this.journal.home), this.worker);
  }

  spend(usage: Usage, purpose?: { review: true }): void {
    const iteration = this.worker ? undefined : this.state.open?.number;
    this.journal.emit({ type: "usage", iteration, ...usage, ...purpose });
  }

  /** Test suites share ports and databases, so workers take turns. */
  checking<T>(work: () => Promise<T>): Promise<T> {
    return this.record.workers.size > 0 && !this.settings.parallelChecks ? this.shared.inLine("checks", work) : work();
  }

  /** Runs a check, a score or a hook in the tree. `kind` goes into the name of its log. */
  command(command: string, kind = "check", env?: Record<string, string>): Promise<CheckResult> {
    const isHook = kind.startsWith("ralph_");
    const amongWorkers = usesWorkers(this.record) && !isHook;
    const { shell } = this.frontend;
    const start = (given: Redirected) => {
      this.enter({ kind: "checking", command });
      return this.tree.run(given.command, {
        log: this.journal.newLog(kind),
        shell: given.shell,
        env: { ...given.env, ...env, ...this.working?.env, ...this.processes.env },
        timeoutMs: this.settings.checkTimeout,
        signal: this.control.signal,
        // That hook is the place to start a server for the whole loop. A check's would answer the next worker's check.
        mayLeave: kind === "ralph_start" ? "anything" : amongWorkers ? "nothing" : "daemons",
      });
    };
    const run = () =>
      this.redirect?.run(command, start, {
        kind: isHook ? "hook" : kind === "setup" ? kind : "check",
        shell,
        signal: this.control.signal,
        warn: (text) => this.journal.warn(text),
        block: (reason) => this.control.interrupt({ outcome: "blocked", reason }),
      }) ?? start({ command, shell, env: {} });
    return amongWorkers ? apartFromAgents(this, run) : run();
  }
}
