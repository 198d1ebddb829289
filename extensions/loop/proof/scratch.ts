// The copy that the old product runs in. Stubbed code is dangerous, so it runs nowhere else.
import { join } from "node:path";
import { failureLine, runCheck } from "../../checks/run/run-check.ts";
import { makeCopy } from "../../copy/make.ts";
import { mirrorIgnored } from "../../copy/mirror.ts";
import { copiesThatFit, neededBy, newCopyFor } from "../../copy/place.ts";
import { type Redirect, type Redirected, redirectFor } from "../../copy/redirect.ts";
import { removeCopy } from "../../copy/remove.ts";
import { survey } from "../../copy/survey.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import { projectCommandsOf } from "../../core/journal/job.ts";
import { usesWorkers } from "../../core/journal/lanes.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { NOBODY } from "../../git/commit/history.ts";
import { covers } from "../../git/paths.ts";
import { likelyPlace } from "../../git/place.ts";
import { head } from "../../git/refs.ts";
import { writeBack } from "../../git/snapshot/put-back.ts";
import type { Workspace } from "../../git/workspace.ts";
import { type Copy, isLinked, projectIn } from "../../state/worktrees.ts";
import { whileMemoryLasts } from "../../system/process/memory.ts";
import { someOf } from "../../text/text.ts";
import { withNewDates } from "../../tree/dates.ts";
import type { Layered } from "../../tree/run-on.ts";
import { workspaceFor } from "../../tree/workspace.ts";
import type { Lane } from "../lane.ts";
import { apartFromAgents } from "../workers/servers.ts";

/** One state of the files to run a check on. */
export interface Version extends Layered {
  /** A build that came with the ignored files may hold another version of these. */
  rebuilt: readonly string[];
}

const scratches = new WeakMap<Lane, Scratch>();

/** Nothing in it counts as work, and whatever ends the loop or follows a crash removes it. */
export class Scratch {
  /** The commands that have passed here with the agent's version. */
  readonly trusted = new Set<string>();
  /** Those that do not work with only some of the tests. */
  readonly needWholeSuite = new Set<string>();

  private constructor(
    private readonly copy: Copy,
    private readonly workspace: Workspace,
    private readonly redirect: Redirect,
  ) {}

  /** The loop's one, made when first needed. Throws when there is no room, or git or the disk fails. */
  static async of(lane: Lane): Promise<Scratch> {
    const known = scratches.get(lane.main);
    if (known && isLinked(known.copy)) return known;
    await Scratch.drop(lane);
    const { tree, job, record } = lane.main;
    const { place } = tree.workspace;
    const repo = tree.repo!;
    const copy = { ...newCopyFor(place, record.id, "proof"), isScratch: true };
    lane.enter({ kind: "checking", command: "a copy to try the tests in" });
    try {
      const files = await survey(repo, neededBy(place, job));
      copiesThatFit(copy.root, files.bytes);
      const firstCommit = async () =>
        repo.user.text(["commit-tree", "-m", "start", await repo.user.text(["mktree"], { input: "" })], {
          config: NOBODY,
        });
      await makeCopy(repo, copy, files, { commit: (await head(repo)) ?? (await firstCommit()) });
      const workspace = await workspaceFor(projectIn(copy), likelyPlace(projectIn(copy)), job);
      const scratch = new Scratch(copy, workspace, redirectFor(job, copy.root, place.root)!);
      await scratch.setUp(lane);
      scratches.set(lane.main, scratch);
      return scratch;
    } catch (error) {
      await removeCopy(tree.project, copy);
      throw error;
    }
  }

  /** After an error, so that a full disk gets its room back and the next task a sound copy. */
  static async drop({ main }: Lane): Promise<void> {
    const scratch = scratches.get(main);
    scratches.delete(main);
    if (scratch) await removeCopy(main.tree.project, scratch.copy);
  }

  /** Throws when the files cannot be written, the memory runs out, or a server of the user's would answer in their place. */
  async check(lane: Lane, command: string, version: Version, timeoutMs: number): Promise<CheckResult> {
    await this.show(lane, version);
    // The test of a mended endless loop may fill the memory long before its time is up.
    const run = () => whileMemoryLasts((full) => this.run(lane, command, "check", timeoutMs, full));
    return usesWorkers(lane.record) ? apartFromAgents(lane, run) : run();
  }

  private async setUp(lane: Lane): Promise<void> {
    const setup = setupOf(lane);
    const result = setup && (await this.run(lane, setup, "setup", lane.settings.checkTimeout));
    if (result && result.exitCode !== 0) throw new Error(`the setup command ${failureLine(result)}`);
  }

  private async show(lane: Lane, { snapshot, written, rebuilt }: Version): Promise<void> {
    const { workspace } = this;
    const { tree, job } = lane;
    const { place, privateModes } = workspace;
    const nested = [...(await tree.workspace.nestedStamps()).keys()];
    const inOthers = new Set(nested.flatMap((path) => [path, `${path}/`]));
    const present = (await workspace.capture()).id;
    const paths = pathsOf(await workspace.changes(present, snapshot)).filter((path) => !covers(inOthers, path));
    const contents = new Map(
      [...written].map(([path, text]) => [path, text === undefined ? undefined : { bytes: Buffer.from(text) }]),
    );
    const leftAlone = await withNewDates(place.root, [...paths, ...written.keys(), ...rebuilt], async () => {
      const shown = await workspace.putBack(snapshot, paths, present);
      await mirrorIgnored(tree.repo!, workspace.repo!, neededBy(place, job), setupOf(lane) !== undefined);
      return [...shown.leftAlone, ...(await writeBack(place, contents, privateModes)).leftAlone];
    });
    if (leftAlone.length > 0) throw new Error(`${someOf(leftAlone, 3)} could not be written there`);
  }

  private async run(
    lane: Lane,
    command: string,
    kind: "check" | "setup",
    timeoutMs: number,
    stop?: AbortSignal,
  ): Promise<CheckResult> {
    const { journal, control, frontend, processes } = lane;
    const signal = stop ? AbortSignal.any([control.signal, stop]) : control.signal;
    const log = journal.newLog("proof");
    const port = lane.loop.ports.get(lane.worker ?? 0);
    const start = (given: Redirected) => {
      lane.enter({ kind: "checking", command });
      return runCheck(given.command, {
        project: projectIn(this.copy),
        log: join(journal.home, log),
        shell: given.shell,
        env: { ...given.env, ...(port && { PORT: String(port) }), ...processes.env },
        timeoutMs,
        signal,
        // A daemon that has loaded stubs must not serve the next check.
        mayLeave: "nothing",
      });
    };
    const result = await this.redirect.run(command, start, {
      kind,
      shell: frontend.shell,
      signal,
      // These speak of a copy that the agent works in.
      warn: () => {},
      block(reason) {
        throw new Error(reason);
      },
    });
    return { ...result, log };
  }
}

/** Only a loop that makes copies anyway has shown the user this command. */
function setupOf({ job }: Lane): string | undefined {
  return projectCommandsOf(job).find((command) => command === job.settings.setup);
}
