import { type Redirect, type Redirected, redirectFor } from "../copy/redirect.ts";
import type { CheckResult } from "../core/journal/check.ts";
import type { Usage } from "../core/journal/iteration.ts";
import type { Phase } from "../core/journal/phase.ts";
import { standingOf, usesWorkers } from "../core/journal/lanes.ts";
import { elapsedMs } from "../core/journal/record.ts";
import { timeLimit } from "../core/rules/budget.ts";
import type { LiveJournal } from "../state/live-journal.ts";
import { strikesToShow } from "../state/strikes.ts";
import { CLOSED_LABEL, closedIn, closedLine } from "../system/sandbox/closed.ts";
import type { Tree } from "../tree/tree.ts";
import type { Agent } from "./agent.ts";
import { wallClock } from "./clock.ts";
import type { Loop } from "./loop.ts";
import { apartFromAgents } from "./workers/servers.ts";

/** Where a lane works, and with what. */
interface Workplace {
  tree: Tree;
  agent: Agent;
  /** A worker's variables, for all that it runs. */
  env?: Record<string, string>;
  /** Aborts once a worker will get no more work. */
  employed?: AbortSignal;
}

/**
 * One line of work, and what every step is handed. Lane 0 works in the loop's own files, and any other is a worker in a
 * copy of them. What it knows is the journal's and the tree's.
 */
export class Lane {
  /** Lane 0. Results land in its tree, and it keeps the task list and the state files. */
  readonly main: Lane;
  /** Set where the tree is a copy of the user's checkout. */
  redirect?: Redirect;
  private workplace?: Workplace;
  private phase: Phase = { kind: "starting" };

  constructor(
    readonly loop: Loop,
    readonly journal: LiveJournal,
    main?: Lane,
  ) {
    this.main = main ?? this;
  }

  workAt(workplace: Workplace): void {
    const isNew = workplace.tree !== this.workplace?.tree;
    this.workplace = workplace;
    const rootOf = ({ tree }: Lane) => tree.workspace.place.root;
    if (isNew) this.redirect = redirectFor(this.job, rootOf(this), rootOf(this.main));
  }

  /** A worker has none before its first iteration. */
  get tree() {
    return this.workplace!.tree;
  }

  get agent() {
    return this.workplace!.agent;
  }

  get employed() {
    return this.workplace?.employed;
  }

  get frontend() {
    return this.loop.frontend;
  }

  get processes() {
    return this.loop.processes;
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
    return (this.redirect ?? this.workplace?.env) && { ...this.redirect?.env, ...this.workplace?.env };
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
    this.phase = { since: Date.now(), ...phase };
    this.loop.now.set(this.state.number, this.phase);
    this.frontend.onPhase?.(this.phase, this.main.record, strikesToShow(this.journal.home), this.worker);
  }

  /** A check that has ended must not show as running. One inside another, as in QA, gives way to that. */
  private async untilItEnds<T>(work: () => Promise<T>): Promise<T> {
    const before = this.phase;
    try {
      return await work();
    } finally {
      const goesOn = before.kind === "checking" || before.kind === "starting";
      if (this.phase !== before) this.enter(goesOn ? before : { kind: "working" });
    }
  }

  spend(usage: Usage, purpose?: { review: true }): void {
    const iteration = this.worker ? undefined : this.state.open?.number;
    this.journal.emit({ type: "usage", iteration, ...usage, ...purpose });
  }

  /** The time budget is a deadline: it cuts into a run, a check or a wait. */
  async withinTime<T>(work: () => Promise<T>): Promise<T> {
    const { maxTime } = this.settings;
    const spent = elapsedMs(this.record, Date.now());
    const timer = maxTime && setTimeout(() => this.control.interrupt(timeLimit(maxTime)), maxTime - spent);
    try {
      return await work();
    } finally {
      clearTimeout(timer);
    }
  }

  /** Test suites share ports and databases, so workers take turns. */
  checking<T>(work: () => Promise<T>): Promise<T> {
    if (this.record.workers.size === 0 || this.settings.parallelChecks) return this.untilItEnds(work);
    return this.untilItEnds(() => {
      this.enter({ kind: "working", doing: "waiting for its turn at the checks" });
      return this.loop.inLine("checks", () => {
        this.enter({ kind: "working" });
        return work();
      });
    });
  }

  /** Runs a check, a score or a hook in the tree. `kind` goes into the name of its log. */
  async command(command: string, kind = "check", env?: Record<string, string>): Promise<CheckResult> {
    const isHook = kind.startsWith("ralph_");
    const amongWorkers = usesWorkers(this.record) && !isHook;
    const { shell } = this.frontend;
    const start = (given: Redirected) => {
      this.enter({ kind: "checking", command });
      return this.tree.run(given.command, {
        log: this.journal.newLog(kind),
        shell: given.shell,
        sandbox: isHook ? "outside" : undefined,
        env: { ...given.env, ...env, ...this.workplace?.env, ...this.processes.env },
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
    const result = await this.untilItEnds(() => (amongWorkers ? apartFromAgents(this, run) : run()));
    this.noteClosed(result.closed ?? []);
    return result;
  }

  /** Paths that a command failed on, since the sandbox has closed them. The summary names them. */
  noteClosed(paths: readonly string[]): void {
    const known = closedIn(this.record);
    const names = paths.filter((path) => !known.includes(path));
    const listed = { label: CLOSED_LABEL, names, until: "sandboxAllow" } as const;
    if (names.length > 0) this.journal.emit({ type: "warning", text: closedLine(names), listed });
  }
}
