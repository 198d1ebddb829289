// One worker: a loop of its own as far as the steps and gates can tell, whose tree is a worktree.
import { join } from "node:path";
import { failureLine } from "../../checks/run-check.ts";
import type { Ending } from "../../core/journal/outcome.ts";
import type { Look } from "../../core/journal/record.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import type { Note } from "../../core/journal/talk.ts";
import { keepWarm } from "../../git/repo.ts";
import type { Strikes } from "../../state/strikes.ts";
import { WorkerJournal } from "../../state/worker-journal.ts";
import { writeWhole } from "../../system/files.ts";
import { freePort } from "../../system/ports.ts";
import { environmentIn } from "../../copy/redirect.ts";
import { copyInstalled } from "../../copy/installed.ts";
import { isManifest } from "../../copy/kinds.ts";
import { furnish } from "../../copy/place.ts";
import type { Tree } from "../../tree/tree.ts";
import { workerTree } from "../../tree/workers/remove.ts";
import {
  type Source,
  addWorktree,
  isWhole,
  readyNote,
  showFiles,
  standAt,
  workerRoot,
} from "../../tree/workers/worktree.ts";
import type { Agent } from "../agent.ts";
import { type Judgement, passGates, unjudged } from "../gates/pipeline.ts";
import { work } from "../iteration.ts";
import { Loop } from "../loop.ts";
import { chooseMode } from "../modes/choose.ts";
import type { Assignment, Finished } from "../modes/mode.ts";

interface Order {
  task?: string;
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
  judgement?: Judgement;
}

export class Worker {
  /** For the steps that go by this worker's task and strikes, but write to the loop's own files. */
  readonly atHome: Loop;
  /** Ends the shell that takes its snapshots. */
  release?: () => void;
  private readonly journal: WorkerJournal;
  private readonly root: string;
  private readonly project: string;
  private tree?: Tree;

  constructor(
    readonly number: number,
    private readonly coordinator: Loop,
    readonly source: Source,
  ) {
    const { root, prefix } = coordinator.tree.workspace.place;
    this.root = workerRoot(source.folder, root, number);
    this.project = join(this.root, prefix.slice(0, -1));
    this.journal = new WorkerJournal(coordinator.journal, number, this.project);
    const { frontend, tree, processes } = coordinator;
    this.atHome = new Loop(frontend, this.journal, tree, processes, { for: coordinator, env: {} });
  }

  /** With no `result`, there was no iteration. */
  async run(order: Order): Promise<{ result?: Result; ending?: Ending }> {
    const loop = await this.moveTo(order.start);
    const assignment = await (await chooseMode(loop)).assign(order.task);
    // The user has changed the list in this very moment.
    if (order.task !== undefined && !assignment.task) return {};
    const startedAt = performance.now();
    const begun = { ...order, worker: this, loop, assignment, startedAt, notes: [...loop.record.talk.notes] };
    const isDestroyed = () => !isWhole(this.root);
    const worked = await work(loop, assignment, order.strikes).catch((error) => {
      if (!isDestroyed()) throw error;
    });
    if (!worked || isDestroyed()) {
      loop.journal.warn(`Worker ${this.number} has lost its iteration, since its worktree was destroyed.`);
      return { result: { ...begun, ...nothingLeft(loop, order.start), loop: this.atHome } };
    }
    const { candidate, ending } = worked;
    if (!candidate) return { ending };
    const isClaim = assignment.task && candidate.work.claimed;
    const judgement = isClaim ? undefined : await passGates(loop, assignment.gates, candidate);
    return { result: { ...begun, candidate, judgement }, ending };
  }

  /** Brings other files of the loop's into the worktree, with the packages that they need. */
  async show(snapshot: SnapshotId, isNew = false): Promise<void> {
    const changed = await showFiles(this.tree!, this.source, snapshot);
    if (isNew || changed.some(isManifest)) await copyInstalled(this.coordinator.tree.workspace.place.root, this.root);
  }

  private async setUp(loop: Loop): Promise<void> {
    const { setup } = loop.settings;
    const result = setup && (await loop.command(setup, "setup"));
    if (result && result.exitCode !== 0 && !loop.control.interruption)
      throw new Error(`For worker ${this.number}, the setup command ${failureLine(result)}`);
    if (result) await loop.tree.capture();
    writeWhole(readyNote(this.root), "");
  }

  private async moveTo({ snapshot }: Look): Promise<Loop> {
    const { coordinator, source, root, number } = this;
    const { frontend, processes, shared, tree: home } = coordinator;
    const checkout = home.workspace.place.root;
    const isNew = !this.tree || !isWhole(root);
    if (isNew) await shared.inLine("worktrees", () => addWorktree(source, root));
    await standAt(source, root, isNew ? "--hard" : "--mixed");
    if (isNew) for (const warning of await furnish(checkout, root, source.copies)) coordinator.journal.warn(warning);
    this.journal.linkLogs();
    if (isNew) {
      this.release?.();
      this.tree = await workerTree(this.journal, this.project);
      this.release = keepWarm(this.tree.repo!);
    }

    while (!shared.ports.has(number)) {
      const port = await freePort();
      if (![...shared.ports.values()].includes(port)) shared.ports.set(number, port);
    }
    const env = {
      ...environmentIn(checkout, root),
      RALPH_WORKER: String(number),
      PORT: String(shared.ports.get(number)),
    };
    const own = { ...frontend, project: this.project, agent: agentIn(frontend.agent, this.project) };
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

function nothingLeft({ record, coordinator }: Loop, { snapshot }: Look): Pick<Result, "candidate" | "judgement"> {
  const files = { number: record.iterations.length + 1, before: snapshot, after: snapshot, changes: [], worked: false };
  const said = { closingWords: "", claimed: false, putBack: [], editedTests: [], feedback: [] };
  return {
    candidate: { snapshot, originals: coordinator.tree.originals, work: { ...files, ...said, cutShort: "crashed" } },
    judgement: unjudged(),
  };
}
