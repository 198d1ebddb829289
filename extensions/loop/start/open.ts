import { Refusal } from "../../core/input/refusal.ts";
import { JOURNAL_VERSION } from "../../core/journal/events.ts";
import {
  type DefinedJob,
  type LoopRequest,
  commandsOf,
  hasWorkers,
  projectCommandsOf,
  runsTrials,
} from "../../core/journal/job.ts";
import { startRecord } from "../../core/journal/record.ts";
import { keepWarm } from "../../git/repo.ts";
import { type Place, hideRecords, hideRecordsFromLaterGit, locate } from "../../git/workspace.ts";
import { recoverFromCrash } from "../../history/recover.ts";
import { lifeSignOf } from "../../history/timeline.ts";
import { newLoopId, resumable } from "../../state/journal.ts";
import { LiveJournal } from "../../state/live-journal.ts";
import { NowWriter } from "../../state/now.ts";
import { dropAutomaticStrikes, readStrikes } from "../../state/strikes.ts";
import { demandWritableRecords } from "../../state/writable.ts";
import { diskReason, errorCode, surviveSizeLimit } from "../../system/errors.ts";
import { anchor } from "../../system/folders.ts";
import { keepLifeSign } from "../../system/process/life-sign.ts";
import { stayAwake } from "../../system/process/stay-awake.ts";
import { takeLock, vitalFolders } from "../../tree/lock.ts";
import { notePrivateFiles } from "../../tree/private/files.ts";
import { Tree } from "../../tree/tree.ts";
import { forgetOldLoops, workspaceFor } from "../../tree/workspace.ts";
import type { Frontend } from "../frontend.ts";
import { Lane } from "../lane.ts";
import { Loop } from "../loop.ts";
import type { Leftovers } from "../modes/mode.ts";
import { Processes } from "../processes.ts";
import { vetModels } from "../steps/models.ts";
import { dropUnreadStops } from "../steps/steering.ts";
import { defineJob } from "./job.ts";
import { type Opening, prepareResume, refuseMidOperation } from "./resume.ts";

/** Takes the lock and opens the journal. When it throws, nothing has been started. */
export async function openLoop(
  request: LoopRequest,
  frontend: Frontend,
): Promise<{ lane: Lane; left?: Leftovers; release(): void }> {
  const { project } = frontend;
  surviveSizeLimit();
  const place = await locate(project);
  const prepared = request.kind === "start" ? request.prepared : undefined;
  const defined =
    request.kind === "start" ? (prepared ?? (await defineJob(project, request, frontend.expand))) : undefined;
  const id = prepared?.id ?? (defined ? newLoopId(project, new Date()) : resumable(project).id);
  const taken: ((() => void) | undefined)[] = [];
  const release = () => taken.toReversed().forEach((giveBack) => giveBack?.());
  try {
    demandWritableRecords(project);
    taken.push(...vitalFolders(place).map(anchor));
    taken.push(takeLock(place, { project, loopId: id }));
    const now = new NowWriter(project, id);
    taken.push(() => now.close());
    dropUnreadStops(project);
    readStrikes(project);
    const recovered = await recoverFromCrash(project, place);
    const { workspace, record, events, warnings, left } = defined
      ? await prepareStart(frontend, place, id, defined, request)
      : await prepareResume(frontend, place, id, request.flags);
    taken.push(keepLifeSign(lifeSignOf(workspace.place), id));
    const journal = new LiveJournal(project, record, (...args) => frontend.onEntry(...args));
    taken.push(() => journal.close());
    for (const event of events) journal.emit(event);
    taken.push(workspace.repo && keepWarm(workspace.repo), stayAwake());
    for (const warning of [...recovered, ...warnings]) journal.warn(warning);
    const processes = new Processes((text) => journal.warn(text));
    taken.push(() => processes.release());
    const lane = new Lane(new Loop(frontend, processes, now), journal);
    lane.workAt({ tree: new Tree(project, workspace, journal), agent: frontend.agent });
    return { lane, left, release };
  } catch (error) {
    release();
    // Node's own messages say what failed, but not what it was for.
    throw errorCode(error)
      ? new Error(`Cannot keep the loop's records: ${diskReason(error)}`, { cause: error })
      : error;
  }
}

async function prepareStart(
  frontend: Frontend,
  place: Place,
  id: string,
  defined: DefinedJob,
  { flags }: LoopRequest,
): Promise<Opening> {
  const { project } = frontend;
  const job = { ...defined.job, prefix: place.prefix };
  const { settings } = job;
  if (!place.inGit && (runsTrials(settings) || flags.commit)) {
    const flag = settings.attempts ? "--attempts" : settings.score ? "--score" : "--commit";
    throw new Refusal(`${flag} needs a git repository. Run git init first.`);
  }
  if (settings.sandbox && !job.worktree) throw new Refusal("The config has changed meanwhile. Start the loop again.");
  if (runsTrials(settings)) refuseMidOperation(place);
  const warnings = [...defined.warnings, ...vetModels(frontend, job, flags)];
  if (!place.inGit) warnings.push("This is not a git repository, so undo is off.");
  const fromFiles = projectCommandsOf(job);
  const typed = commandsOf(job).filter((command) => !fromFiles.includes(command));
  await frontend.confirm?.(fromFiles, typed);

  if (place.inGit) await hideRecords(place);
  else hideRecordsFromLaterGit(place);
  const workspace = await workspaceFor(project, place, job, { newLoop: true });
  await forgetOldLoops(project, workspace);
  // A worktree's were noted in the user's checkout.
  if (workspace.repo && !job.worktree && (settings.commit || hasWorkers(settings)))
    await notePrivateFiles(workspace.repo, id, job);
  const { runId } = dropAutomaticStrikes(project);
  const start = { type: "start", version: JOURNAL_VERSION, id, job, runId, canUndo: place.inGit } as const;
  // The start entry then gives the record the time that the journal holds.
  return { workspace, warnings, record: startRecord({ ...start, at: new Date().toISOString() }), events: [start] };
}
