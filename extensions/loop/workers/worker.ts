// A lane other than 0, and the copy that it works in.
import { failureLine } from "../../checks/run/run-check.ts";
import { copyInstalled } from "../../copy/installed.ts";
import { makeCopy, markReady } from "../../copy/make.ts";
import { neededBy, newCopyFor } from "../../copy/place.ts";
import { showSnapshot, standAt } from "../../copy/show.ts";
import { survey } from "../../copy/survey.ts";
import { unsavedInCopy } from "../../copy/unsaved.ts";
import type { Look } from "../../core/journal/record.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { covers } from "../../git/paths.ts";
import { head } from "../../git/refs.ts";
import { keepWarm } from "../../git/repo.ts";
import { WorkerJournal } from "../../state/worker-journal.ts";
import { type Copy, isLinked, projectIn } from "../../state/worktrees.ts";
import { listsDependencies } from "../../text/file-kinds.ts";
import type { Tree } from "../../tree/tree.ts";
import { dropCopy, saveStrayEdits, settle, workerTree } from "../../tree/workers.ts";
import type { Agent } from "../agent.ts";
import { Lane } from "../lane.ts";

export class Worker {
  readonly lane: Lane;
  readonly copy: Copy;
  private readonly employment = new AbortController();
  /** Ends the shell that takes its snapshots. */
  private release?: () => void;
  private readonly journal: WorkerJournal;
  private tree?: Tree;
  /** Submodules and nested repositories, as `covers` takes them. The copy has only their files. */
  private nested = new Set<string>();

  constructor(
    readonly number: number,
    private readonly main: Lane,
  ) {
    const { place } = main.tree.workspace;
    this.copy = { ...newCopyFor(place, main.record.id, `worker${number}`), worker: number };
    this.journal = new WorkerJournal(main.journal, number, projectIn(this.copy));
    this.lane = new Lane(main.loop, this.journal, main);
  }

  /** Before each iteration: makes the copy if need be, and gives it the loop's files. */
  async moveTo({ snapshot }: Look): Promise<void> {
    const { main, copy, lane, number } = this;
    const isNew = copy.readyAt === undefined || !isLinked(copy);
    const commit = (await head(main.tree.repo!))!;
    await (isNew ? this.makeCopy(commit) : standAt(copy, this.tree!.repo!, commit));
    this.journal.linkLogs();

    const env = { RALPH_WORKER: String(number), PORT: String(await lane.loop.portFor(number)) };
    lane.workAt({
      tree: this.tree!,
      agent: agentIn(main.agent, projectIn(copy)),
      env,
      employed: this.employment.signal,
    });
    lane.enter({ kind: "starting" });
    await this.show(snapshot, isNew);
    if (isNew) await this.setUp();
    lane.tree.originals = main.tree.originals;
  }

  /** Ends the processes that it keeps for its next iteration. */
  dismiss(): void {
    this.employment.abort();
    this.release?.();
  }

  /** Brings other files of the loop's into the worktree, with the packages that they need. */
  async show(snapshot: SnapshotId, isNew = false): Promise<void> {
    const { copy, main } = this;
    const tree = this.tree!;
    const { workspace } = tree;
    const present = (await tree.lookAfresh()).snapshot;
    await saveStrayEdits(tree, copy, present);
    const paths = (await tree.pathsBetween(present, snapshot)).filter((path) => !covers(this.nested, path));
    const show = () => showSnapshot(main.tree.project, copy, { workspace, present, target: snapshot, paths });
    const shown = paths.length > 0 ? await tree.own(show) : { snapshot: present, result: [] };
    await this.noteFiles(shown.snapshot);
    for (const sentence of shown.result) main.journal.warn(sentence);
    if (!isNew && !paths.some(listsDependencies)) return;
    const checkout = main.tree.workspace.place.root;
    // An edit to a package is in no snapshot, so nothing may replace it.
    const edited = isNew ? [] : (await unsavedInCopy(checkout, copy)).editedPackages;
    await copyInstalled(checkout, copy.root, new Set(edited));
  }

  /** Call it when the loop has run something in the copy. Whatever changes there afterwards is someone else's edit. */
  async noteFiles(snapshot?: SnapshotId): Promise<void> {
    const tree = this.tree!;
    if (isLinked(this.copy)) await settle(tree, this.copy, snapshot ?? (await tree.snapshot()));
  }

  private async makeCopy(commit: string): Promise<void> {
    const { copy, main } = this;
    const { tree: home, job, journal } = main;
    this.release?.();
    // Its agent has broken the last one.
    if (this.tree) await dropCopy(home, copy);
    const files = await survey(home.repo!, neededBy(home.workspace.place, job));
    for (const warning of await makeCopy(home.repo!, copy, files, { commit })) journal.warn(warning);
    this.nested = new Set([...(await home.workspace.nestedStamps()).keys()].flatMap((path) => [path, `${path}/`]));
    this.tree = await workerTree(this.journal, copy);
    this.release = keepWarm(this.tree.repo!);
  }

  private async setUp(): Promise<void> {
    const { lane } = this;
    const { setup } = lane.settings;
    const result = setup && (await lane.command(setup, "setup"));
    if (result && result.exitCode !== 0 && !lane.control.interruption)
      throw new Error(`For worker ${this.number}, the setup command ${failureLine(result)}`);
    if (result) await this.noteFiles((await lane.tree.lookAfresh()).snapshot);
    markReady(this.main.tree.project, this.copy);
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
