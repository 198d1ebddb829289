import { Refusal } from "../../core/input/refusal.ts";
import { JOURNAL_VERSION } from "../../core/journal/events.ts";
import { type Job, type LoopRequest, checkCommands, modeOf } from "../../core/journal/job.ts";
import { type LoopRecord, applyEntry, startRecord } from "../../core/journal/record.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { spentBudget } from "../../core/rules/budget.ts";
import { cap } from "../../core/rules/decide.ts";
import { count } from "../../core/text/text.ts";
import { type Place, hideRecords, hideRecordsFromLaterGit, locate, withoutGit } from "../../git/workspace.ts";
import { lifeSignOf, timelineOf } from "../../history/timeline.ts";
import { readPrompt } from "../../prompt/read-prompt.ts";
import { JournalWriter, newLoopId, readLoop, resumable } from "../../state/journal.ts";
import { dropAutomaticStrikes, readStrikes } from "../../state/strikes.ts";
import { demandWritableRecords } from "../../state/writable.ts";
import { diskReason, surviveSizeLimit } from "../../system/disk-errors.ts";
import { errorCode } from "../../system/files.ts";
import { keepLifeSign } from "../../system/life-sign.ts";
import { takeLock } from "../../tree/lock.ts";
import { forgetOldLoops, savedWorkspace, workspaceFor } from "../../tree/workspace.ts";
import type { Frontend } from "../frontend.ts";
import { Run } from "../run.ts";
import { dropUnreadStops, settingsEvent } from "../steering.ts";
import type { LeftTrials } from "../trials.ts";
import { keepCutOff } from "./cut-off.ts";
import { type StartRequest, defineJob } from "./job.ts";

export interface Opened {
  run: Run;
  release(): void;
  /** For a resume: how the last sitting left things. */
  left?: LeftTrials & Pick<LoopRecord, "ending">;
}

/** What is given back when the loop ends, or fails to start. The journal is the driver's to close once it has the run. */
interface Taken {
  unlock?: () => void;
  endLifeSign?: () => void;
  journal?: JournalWriter;
}

/** Takes the lock and opens the journal. When it throws, nothing has been started. */
export async function openLoop(request: LoopRequest, frontend: Frontend): Promise<Opened> {
  const { project } = frontend;
  surviveSizeLimit();
  const place = await locate(project);
  const start = request.kind === "start" ? await defineJob(project, request, frontend.expand) : undefined;
  const id = start ? newLoopId(project, new Date()) : resumable(project).id;
  const taken: Taken = {};
  const release = () => {
    taken.endLifeSign?.();
    taken.unlock?.();
  };
  try {
    demandWritableRecords(project);
    taken.unlock = takeLock(place, { project, loopId: id });
    dropUnreadStops(project);
    readStrikes(project);
    const opened =
      start && request.kind === "start"
        ? await begin(frontend, place, id, request, start, taken)
        : await resume(frontend, place, id, request.flags, taken);
    return { ...opened, release };
  } catch (error) {
    taken.journal?.close();
    release();
    // Node's own messages say what failed, but not what it was for.
    throw errorCode(error)
      ? new Error(`Cannot keep the loop's records: ${diskReason(error)}`, { cause: error })
      : error;
  }
}

function openRecords(project: string, place: Place, id: string, taken: Taken): JournalWriter {
  taken.endLifeSign = keepLifeSign(lifeSignOf(place), id);
  return (taken.journal = new JournalWriter(project, id));
}

async function begin(
  frontend: Frontend,
  place: Place,
  id: string,
  request: StartRequest,
  { job, warnings }: Awaited<ReturnType<typeof defineJob>>,
  taken: Taken,
) {
  const { project } = frontend;
  const { settings } = job;
  if (!place.inGit && (modeOf(settings) !== "steps" || request.flags.commit)) {
    const flag = settings.attempts ? "--attempts" : settings.score ? "--score" : "--commit";
    throw new Refusal(`${flag} needs a git repository. Run git init first.`);
  }
  warnings.push(...(frontend.vet?.(settings) ?? []));
  if (!place.inGit) warnings.push("This is not a git repository, so undo is off.");
  await frontend.confirm?.(
    job.shownCommands,
    commandsOf(job).filter((command) => !job.shownCommands.includes(command)),
  );

  if (place.inGit) await hideRecords(place);
  else hideRecordsFromLaterGit(place);
  const workspace = await workspaceFor(project, place, job, { newLoop: true });
  await forgetOldLoops(project, workspace);
  const { runId } = dropAutomaticStrikes(project);
  const journal = openRecords(project, place, id, taken);
  Object.assign(job, { prefix: place.prefix, model: request.model });
  const event = { type: "start", version: JOURNAL_VERSION, id, job, runId, canUndo: place.inGit } as const;
  const entry = { ...event, at: journal.append(event).at };
  const run = new Run(frontend, workspace, startRecord(entry), journal);
  frontend.onEntry(entry, run.record);
  for (const warning of warnings) run.warn(warning);
  return { run };
}

async function resume(frontend: Frontend, place: Place, id: string, flags: Partial<Settings>, taken: Taken) {
  const { project } = frontend;
  // Read again under the lock: once to try the new limits on, once to go on with.
  const [trial, record] = [readLoop(project, id), readLoop(project, id)];
  if (!trial || !record) throw new Refusal("There is no loop to resume.");
  const newSettings = settingsEvent(record.job.settings, flags);
  for (const event of [{ type: "resume" } as const, newSettings])
    applyEntry(trial, { ...event, at: new Date().toISOString() });
  if (record.ending) refuseIfSpent(trial);
  readPrompt(project, record.job.prompt);
  const warnings = frontend.vet?.(trial.job.settings, trial.job.agentCommand) ?? [];
  // The journal is a project file too, so its commands count as the user's own only if they were typed on this machine.
  await frontend.confirm?.(commandsOf(record.job), []);

  await hideRecords(place);
  // Ahead of the journal, so that the notice of the resume shows the new limits.
  record.job = trial.job;
  const workspace = record.canUndo
    ? await savedWorkspace(project, place, record)
    : await workspaceFor(project, withoutGit(project), record.job);
  const timeline = record.canUndo ? await timelineOf(project, workspace, record) : undefined;
  const cutOff = record.undone ? undefined : timeline?.cutOff;

  const { open, winner, winnerPosition, ending } = record;
  const left = { open, winner, winnerPosition, ending, cutOff, died: timeline?.died };
  const run = new Run(frontend, workspace, record, openRecords(project, workspace.place, id, taken));
  run.present = record.open?.before ?? record.snapshot ?? "";
  run.emit({ type: "resume" });
  if (Object.keys(flags).length > 0) run.emit(newSettings);
  // An attempt or a ratchet takes a cut-off iteration out again.
  if (cutOff && modeOf(run.settings) === "steps") await keepCutOff(run, cutOff);
  for (const warning of warnings) run.warn(warning);
  return { run, left };
}

function refuseIfSpent(record: LoopRecord): void {
  const spent = spentBudget(record, Date.now());
  if (spent) throw new Refusal(`${spent.reason} To go on, resume with a higher limit, such as ${spent.resumeWith}.`);
  const capped = cap(record);
  if (!capped) return;
  const remedy = capped.resumeWith ? `resume with a higher cap, such as ${capped.resumeWith}` : "start a new loop";
  throw new Refusal(`The loop has had its ${count(record.iterations.length, "iteration")}. To go on, ${remedy}.`);
}

function commandsOf({ settings, shownCommands }: Job): string[] {
  const hooks = Object.values(settings.hooks).filter((hook) => hook.trim());
  return [
    ...new Set([...checkCommands(settings), ...(settings.score ? [settings.score] : []), ...hooks, ...shownCommands]),
  ];
}
