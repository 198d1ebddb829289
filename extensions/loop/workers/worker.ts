// One worker: a loop of its own as far as the steps and gates can tell, whose tree is a worktree.
import { failureLine } from "../../checks/run-check.ts";
import { copyInstalled } from "../../copy/installed.ts";
import { makeCopy, markReady } from "../../copy/make.ts";
import { neededBy, newCopyFor } from "../../copy/place.ts";
import { showSnapshot, standAt } from "../../copy/show.ts";
import { survey } from "../../copy/survey.ts";
import { unsavedInCopy } from "../../copy/unsaved.ts";
import type { Iteration } from "../../core/journal/events.ts";
import type { Ending } from "../../core/journal/outcome.ts";
import type { Look } from "../../core/journal/record.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import type { Note } from "../../core/journal/talk.ts";
import { covers } from "../../git/paths.ts";
import { head } from "../../git/refs.ts";
import { keepWarm } from "../../git/repo.ts";
import type { Strikes } from "../../state/strikes.ts";
import { WorkerJournal } from "../../state/worker-journal.ts";
import { type Copy, isLinked, projectIn } from "../../state/worktrees.ts";
import { freePort } from "../../system/ports.ts";
import { listsDependencies } from "../../text/file-kinds.ts";
import type { Tree } from "../../tree/tree.ts";
import { dropCopy, saveStrayEdits, settle, workerTree } from "../../tree/workers.ts";
import type { Agent } from "../agent.ts";
import { type Ruling, passGates, unjudged } from "../gates/pipeline.ts";
import { work } from "../iteration.ts";
import { Loop } from "../loop.ts";
import { chooseMode } from "../modes/choose.ts";
import type { Assignment, Finished } from "../modes/mode.ts";

interface Order {
  task?: string;
  /** For a second round. */
  unproven?: Iteration;
  /** The loop's own files. */
  start: Look;
  strikes: Strikes;
}

/** An iteration, as far as a worker takes it alone. */
export interface Result extends Order {
  worker: Worker;
  loop: Loop;
  assignment: Assignment;
  startedAt: number;
  /** Those that there were when it began. */
  notes: Note[];
  candidate: Finished;
  /** Unset for a claim on a task, which is judged on the merged files. */
  ruling?: Ruling;
}

export class Worker {
  /** For the steps that go by this worker's task and strikes, but write to the loop's own files. */
  readonly atHome: Loop;
  /** Ends the shell that takes its snapshots. */
  release?: () => void;
  readonly copy: Copy;
  private readonly journal: WorkerJournal;
  private tree?: Tree;
  /** Submodules and nested repositories, as `covers` takes them. The copy has only their files. */
  private nested = new Set<string>();

  constructor(
    readonly number: number,
    private readonly coordinator: Loop,
  ) {
    const { place } = coordinator.tree.workspace;
    this.copy = { ...newCopyFor(place, coordinator.record.id, `worker${number}`), worker: number };
    this.journal = new WorkerJournal(coordinator.journal, number, projectIn(this.copy));
    const { frontend, tree, processes } = coordinator;
    this.atHome = new Loop(frontend, this.journal, tree, processes, { for: coordinator, env: {} });
  }

  /** With no `result`, there was no iteration. */
  async run(order: Order): Promise<{ result?: Result; ending?: Ending }> {
    const loop = await this.moveTo(order.start);
    const assignment = await (await chooseMode(loop)).assign(order.task, order.unproven);
    // The user has changed the list in this very moment.
    if (order.task !== undefined && !assignment.task) return {};
    const startedAt = performance.now();
    const begun = { ...order, worker: this, loop, assignment, startedAt, notes: [...loop.record.talk.notes] };
    const isDestroyed = () => !isLinked(this.copy);
    const worked = await work(loop, assignment, order.strikes).catch((error) => {
      if (!isDestroyed()) throw error;
    });
    if (!worked || isDestroyed()) {
      loop.journal.warn(`Worker ${this.number} has lost its iteration, since its worktree was destroyed.`);
      return { result: { ...begun, ...nothingLeft(loop, order.start), loop: this.atHome } };
    }
    const { candidate, ending } = worked;
    if (!candidate) return { ending };
    await this.settle(candidate.snapshot);
    const isClaim = assignment.task && candidate.work.claimed;
    const ruling = isClaim ? undefined : await passGates(loop, assignment.gates, candidate);
    if (ruling) await this.settle();
    return { result: { ...begun, candidate, ruling }, ending };
  }

  /** Brings other files of the loop's into the worktree, with the packages that they need. */
  async show(snapshot: SnapshotId, isNew = false): Promise<void> {
    const { copy, coordinator } = this;
    const tree = this.tree!;
    const { workspace } = tree;
    const present = (await tree.lookAfresh()).snapshot;
    await saveStrayEdits(tree, copy, present);
    const paths = (await tree.pathsBetween(present, snapshot)).filter((path) => !covers(this.nested, path));
    const show = () => showSnapshot(coordinator.tree.project, copy, { workspace, present, target: snapshot, paths });
    const shown = paths.length > 0 ? await tree.own(show) : { snapshot: present, result: [] };
    await this.settle(shown.snapshot);
    for (const sentence of shown.result) coordinator.journal.warn(sentence);
    if (!isNew && !paths.some(listsDependencies)) return;
    const checkout = coordinator.tree.workspace.place.root;
    // An edit to a package is in no snapshot, so nothing may replace it.
    const edited = isNew ? [] : (await unsavedInCopy(checkout, copy)).editedPackages;
    await copyInstalled(checkout, copy.root, new Set(edited));
  }

  /** Call it when the loop has run something in the copy. Whatever changes there afterwards is someone else's edit. */
  async settle(snapshot?: SnapshotId): Promise<void> {
    const tree = this.tree!;
    if (isLinked(this.copy)) await settle(tree, this.copy, snapshot ?? (await tree.snapshot()));
  }

  private async makeCopy(commit: string): Promise<void> {
    const { copy, coordinator } = this;
    const { tree: home, job, journal } = coordinator;
    this.release?.();
    // Its agent has broken the last one.
    if (this.tree) await dropCopy(home, copy);
    const files = await survey(home.repo!, neededBy(home.workspace.place, job));
    for (const warning of await makeCopy(home.repo!, copy, files, { commit })) journal.warn(warning);
    this.nested = new Set([...(await home.workspace.nestedStamps!()).keys()].flatMap((path) => [path, `${path}/`]));
    this.tree = await workerTree(this.journal, copy);
    this.release = keepWarm(this.tree.repo!);
  }

  private async setUp(loop: Loop): Promise<void> {
    const { setup } = loop.settings;
    const result = setup && (await loop.command(setup, "setup"));
    if (result && result.exitCode !== 0 && !loop.control.interruption)
      throw new Error(`For worker ${this.number}, the setup command ${failureLine(result)}`);
    if (result) await this.settle((await loop.tree.lookAfresh()).snapshot);
    markReady(this.coordinator.tree.project, this.copy);
  }

  private async moveTo({ snapshot }: Look): Promise<Loop> {
    const { coordinator, copy, number } = this;
    const { frontend, processes, shared, tree: home } = coordinator;
    const project = projectIn(copy);
    const isNew = copy.readyAt === undefined || !isLinked(copy);
    const commit = (await head(home.repo!))!;
    await (isNew ? this.makeCopy(commit) : standAt(copy, this.tree!.repo!, commit));
    this.journal.linkLogs();

    while (!shared.ports.has(number)) {
      const port = await freePort();
      if (![...shared.ports.values()].includes(port)) shared.ports.set(number, port);
    }
    const env = { RALPH_WORKER: String(number), PORT: String(shared.ports.get(number)) };
    const own = { ...frontend, project, agent: agentIn(frontend.agent, project) };
    const loop = new Loop(own, this.journal, this.tree!, processes, { for: coordinator, env });
    loop.enter({ kind: "starting" });
    await this.show(snapshot, isNew);
    if (isNew) await this.setUp(loop);
    loop.tree.originals = home.originals;
    return loop;
  }
}

/** The loop's agent still knows the models, and shows screenshots to one. */
function agentIn(agent: Agent, folder: string): Agent {
  return {
    ...agent.fresh(undefined, folder),
    modelName: agent.modelName?.bind(agent),
    judge: agent.judge?.bind(agent),
  };
}

function nothingLeft({ record, coordinator }: Loop, { snapshot }: Look): Pick<Result, "candidate" | "ruling"> {
  const files = { number: record.iterations.length + 1, before: snapshot, after: snapshot, changes: [], worked: false };
  const said = { closingWords: "", claimed: false, putBack: [], editedTests: [], feedback: [] };
  return {
    candidate: { snapshot, originals: coordinator.tree.originals, work: { ...files, ...said, cutShort: "crashed" } },
    ruling: unjudged(),
  };
}
