// The lanes of `--parallel`. Workers run at the same time, and take turns at the loop's own files.
import { once } from "node:events";
import { copiesThatFit, folderFor, neededBy } from "../../copy/place.ts";
import { survey } from "../../copy/survey.ts";
import type { JournalEntry } from "../../core/journal/events.ts";
import type { Iteration } from "../../core/journal/iteration.ts";
import { type Ending, errorEnding } from "../../core/journal/outcome.ts";
import type { Look } from "../../core/journal/record.ts";
import { type Slot, schedule } from "../../core/rules/schedule.ts";
import { count } from "../../text/text.ts";
import { removeCopies } from "../../tree/workers.ts";
import { type Order, iterate, prepare } from "../iteration.ts";
import type { Lane } from "../lane.ts";
import { chooseMode } from "../modes/choose.ts";
import type { Mode } from "../modes/mode.ts";
import { nameOf } from "../modes/tasks/list.ts";
import { checkBeforeCompleting, confirmInPlace } from "./in-place.ts";
import { inCopy } from "./site.ts";
import { takeInUsersEdits } from "./users-edits.ts";
import { Worker } from "./worker.ts";

/** After these, a free worker may have something to do. */
const FREES_WORK: JournalEntry["type"][] = ["note", "settings", "task-skipped", "task-added"];
const CRASHES_TO_GIVE_UP = 3;

/** An iteration on a worker. */
interface UnderWay extends Order {
  ended: Promise<Ending | undefined>;
}

/** It wants its turn, or has ended without one. */
interface Ready {
  worker: Worker;
  giveTurn?(isGiven: boolean): void;
}

export class Crew {
  private readonly workers: Worker[] = [];
  private readonly busy = new Map<Worker, UnderWay>();
  /** In the order in which they came. */
  private readonly ready: Ready[] = [];
  private isDismissed = false;
  private readonly news = new EventTarget();
  /** How many copies the disk has room for. */
  private fitting?: number;

  constructor(
    private readonly lane: Lane,
    private readonly mode: Mode,
  ) {
    const { journal, frontend, control } = lane;
    journal.followers.add(({ type }) => FREES_WORK.includes(type) && this.wake());
    frontend.agent.takeNotes?.((text) => {
      try {
        journal.emit({ type: "note", text, typed: true });
      } catch (error) {
        control.interrupt(errorEnding(error));
      }
    });
  }

  get isBusy(): boolean {
    return this.busy.size > 0;
  }

  get isInSecondRound(): boolean {
    return [...this.busy.values()].some(({ unproven }) => unproven);
  }

  /** Parks or fails the task of each free worker that cannot go on with it, and has a finished list checked in place. */
  async moveOn(): Promise<void> {
    for (const worker of this.workers.filter((one) => !this.busy.has(one)))
      await (await chooseMode(worker.lane)).moveOn?.();
    if (!this.isInSecondRound && !(await this.mode.unproven?.())) await checkBeforeCompleting(this.lane, this.mode);
  }

  /** Once all work is in place: the ending, or the one that is true there. */
  confirm(ending: Ending): Promise<Ending> {
    return confirmInPlace(this.lane, ending);
  }

  /** Starts what can start, and takes the next result. Returns an ending if no worker can be started. */
  async step(unproven?: Iteration): Promise<undefined | Ending> {
    const { lane, mode } = this;
    const limits = {
      workers: await this.hire(),
      iterations: lane.settings.maxIterations - lane.record.iterations.length,
    };
    const underWay = [...this.busy.values()].flatMap(({ task }) => task ?? []);
    const startable = await mode.startable?.(underWay);
    const again = unproven?.task?.key;
    if (again !== undefined) startable?.push(again);
    for (const { worker, task } of schedule(this.slots(), limits, startable))
      await this.start(this.workers[worker - 1]!, task, task === again ? unproven : undefined);
    if (this.isBusy) return void (await this.finishNext());
    if (!lane.job.worktree)
      lane.journal.warn(
        "No task is left for a worker, so the agent mends what still fails in your checkout itself. Pause the loop before you edit.",
      );
    return iterate(lane, mode, await prepare(lane));
  }

  /** Waits for a worker, and lets it finish its iteration. It also returns when the user has sent something. */
  async finishNext(): Promise<void> {
    const { lane, mode } = this;
    const { tree, control } = lane;
    const since = await tree.look();
    lane.enter({ kind: "working" });
    if (this.ready.length === 0) await once(this.news, "news");
    await takeInUsersEdits(lane, mode, since);
    const next = this.ready.shift();
    if (!next) return;
    lane.enter({ kind: "working" });
    next.giveTurn?.(true);
    const reached = await this.busy.get(next.worker)!.ended;
    this.busy.delete(next.worker);
    next.worker.lane.enter({ kind: "idle" });
    const ending = reached ?? this.hopeless();
    if (ending) control.stop(ending);
  }

  /** At any ending: what is still under way is cut off and saved, and the worktrees go. */
  async dismiss(ending: Ending): Promise<void> {
    if (this.isBusy) this.lane.control.interrupt(ending);
    this.isDismissed = true;
    for (const { giveTurn } of this.ready) giveTurn?.(false);
    await Promise.allSettled([...this.busy.values()].map(({ ended }) => ended));
    for (const worker of this.workers) worker.dismiss();
    await removeCopies(this.lane.tree);
  }

  /** Returns how many may be at work. A worktree is made only when its worker first starts. */
  private async hire(): Promise<number> {
    const { journal, settings } = this.lane;
    const fitting = (this.fitting ??= await this.lookAhead());
    const wanted = settings.parallel ?? 1;
    if (fitting < wanted) journal.warn(`The disk has room for only ${count(fitting, "worker")}.`);
    while (this.workers.length < wanted) this.workers.push(new Worker(this.workers.length + 1, this.lane));
    return Math.min(wanted, fitting);
  }

  /** Says what the copies will lack or share, and returns how many fit on the disk. */
  private async lookAhead(): Promise<number> {
    const { journal, tree, job } = this.lane;
    const { place } = tree.workspace;
    const { bytes, warnings } = await survey(tree.repo!, neededBy(place, job));
    // A loop in a worktree has said all that of its own.
    for (const warning of job.worktree ? [] : warnings) journal.warn(warning);
    return copiesThatFit(folderFor(place.root, ""), bytes);
  }

  private slots(): Slot[] {
    return this.workers.map((worker) => ({
      worker: worker.number,
      isBusy: this.busy.has(worker),
      task: this.busy.get(worker)?.task ?? worker.lane.state.task?.key,
    }));
  }

  private async start(worker: Worker, task?: string, unproven?: Iteration): Promise<void> {
    const { lane } = worker;
    const held = lane.state.task;
    // A new task owes nothing to the last one's strikes.
    if (held && held.key !== task) lane.journal.emit({ type: "task-set-aside", task: nameOf(held) });
    const order = await prepare(lane, { task, unproven });
    this.busy.set(worker, { ...order, ended: this.iterateOn(worker, order, await this.lane.tree.look()) });
  }

  /** A failure in its turn is thrown, since that was in the loop's own files. Any earlier one is only its ending. */
  private async iterateOn(worker: Worker, order: Order, start: Look): Promise<Ending | undefined> {
    let hasAsked = false;
    const takeTurn = () => {
      hasAsked = true;
      return new Promise<boolean>((giveTurn) =>
        this.isDismissed ? giveTurn(false) : this.queue({ worker, giveTurn }),
      );
    };
    try {
      await worker.moveTo(start);
      const site = inCopy(worker, { start, mainMode: this.mode, takeTurn });
      return await iterate(worker.lane, await chooseMode(worker.lane), order, site);
    } catch (error) {
      if (hasAsked) throw error;
      return errorEnding(error);
    } finally {
      if (!hasAsked) this.queue({ worker });
    }
  }

  private queue(ready: Ready): void {
    this.ready.push(ready);
    this.wake();
  }

  private wake(): void {
    this.news.dispatchEvent(new Event("news"));
  }

  /** An agent that has never done anything but crash will not do better on the next task. */
  private hopeless(): Ending | undefined {
    const { iterations, warnings } = this.lane.record;
    const hasCrashed = (worker: Worker) => iterations.some((iteration) => iteration.worker === worker.number);
    const isHopeless =
      iterations.length >= CRASHES_TO_GIVE_UP &&
      iterations.every(({ cutShort }) => cutShort === "crashed") &&
      [...this.busy.keys()].every(hasCrashed);
    return isHopeless ? { outcome: "error", reason: `Every run has crashed. ${warnings.at(-1)}` } : undefined;
  }
}
