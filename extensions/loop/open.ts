import { rmSync } from "node:fs";
import { join } from "node:path";
import { needsCopy } from "../checks/protection.ts";
import { spentBudget } from "../core/budget.ts";
import { JOURNAL_VERSION } from "../core/events.ts";
import { type Job, type LoopRequest, checkCommands, modeOf } from "../core/job.ts";
import { type LoopRecord, applyEntry, startRecord } from "../core/record.ts";
import { RECORDS } from "../core/records.ts";
import { Refusal } from "../core/refusal.ts";
import type { Settings } from "../core/settings.ts";
import { type Place, type Workspace, hideRecords, locate, openWorkspace } from "../git/workspace.ts";
import { JournalWriter, lastWritten, loopIds, newLoopId, readLastLoop, readLoop } from "../state/journal.ts";
import { dropAutomaticStrikes, readStrikes } from "../state/strikes.ts";
import type { Frontend } from "./frontend.ts";
import { type StartRequest, defineJob } from "./job.ts";
import { takeLock } from "./loop-lock.ts";
import { settingsEvent } from "./mail.ts";
import { readPrompt } from "./prompt.ts";
import { protectionRules } from "./protect.ts";
import { Run } from "./run.ts";

const KEEP_DAYS = 30;
const KEEP_LOOPS = 20;

export interface Opened {
  run: Run;
  release(): void;
  /** For a resume: how the last sitting left things. */
  left?: Pick<LoopRecord, "open" | "winner" | "ending">;
}

/** The workspace of a job: it also saves protected files and the task list when git ignores them. */
export function workspaceFor(project: string, place: Place, job: Job): Promise<Workspace> {
  const rules = protectionRules(job, place.prefix);
  const named = [...job.settings.protect, ...(job.tasksFile ? [job.tasksFile] : [])];
  return openWorkspace(project, {
    keepCopies: (path) => needsCopy(rules, path),
    alsoSave: named.map((path) => place.prefix + path.replace(/^\.\//, "")),
  });
}

/** Takes the lock and opens the journal. On a Refusal nothing has been started or changed. */
export async function openLoop(request: LoopRequest, frontend: Frontend): Promise<Opened> {
  const { project } = frontend;
  const place = await locate(project);
  const start = request.kind === "start" ? await defineJob(project, request, frontend.expand) : undefined;
  const id = start ? newLoopId(project, new Date()) : resumable(project).id;
  const release = takeLock(place, { project, loopId: id });
  try {
    readStrikes(project);
    const opened =
      start && request.kind === "start"
        ? await begin(frontend, place, id, request, start)
        : await resume(frontend, place, id, request.flags);
    return { ...opened, release };
  } catch (error) {
    release();
    throw error;
  }
}

async function begin(
  frontend: Frontend,
  place: Place,
  id: string,
  request: StartRequest,
  defined: Awaited<ReturnType<typeof defineJob>>,
) {
  const { project } = frontend;
  const { job, warnings } = defined;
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

  await hideRecords(place);
  const workspace = await workspaceFor(project, place, job);
  await forgetOldLoops(project, workspace);
  const { runId } = dropAutomaticStrikes(project);
  const journal = new JournalWriter(project, id);
  const event = { type: "start", version: JOURNAL_VERSION, id, job, runId, canUndo: place.inGit } as const;
  const entry = { ...event, at: journal.append(event).at };
  const run = new Run(frontend, workspace, startRecord(entry), journal);
  frontend.onEntry(entry, run.record);
  for (const warning of warnings) run.warn(warning);
  return { run };
}

/** The last loop, unless it has nothing left to do. */
export function resumable(project: string): LoopRecord {
  const record = readLastLoop(project);
  if (!record) throw new Refusal("There is no loop to resume.");
  if (!isUnfinished(record))
    throw new Refusal(`The last loop is ${record.ending?.outcome}, so there is nothing to resume.`);
  return record;
}

/** An undo makes a finished loop unfinished again. */
export function isUnfinished({ ending, saves }: LoopRecord): boolean {
  return (ending?.outcome !== "complete" && ending?.outcome !== "finished") || saves.at(-1)?.byHand === true;
}

async function resume(frontend: Frontend, place: Place, id: string, flags: Partial<Settings>) {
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
  const left = { open: record.open, winner: record.winner, ending: record.ending };
  const run = new Run(frontend, await workspaceFor(project, place, trial.job), record, new JournalWriter(project, id));
  run.present = record.open?.before ?? record.snapshot ?? "";
  run.emit({ type: "resume" });
  if (Object.keys(flags).length > 0) run.emit(newSettings);
  for (const warning of warnings) run.warn(warning);
  return { run, left };
}

function refuseIfSpent(record: LoopRecord): void {
  const spent = spentBudget(record, Date.now());
  if (spent) throw new Refusal(`${spent.reason} To go on, resume with a higher limit, such as ${spent.resumeWith}.`);
  const { length } = record.iterations;
  if (length >= record.job.settings.maxIterations) {
    throw new Refusal(
      `The loop has had its ${length} iterations. To go on, resume with a higher cap, such as --max ${length * 2}.`,
    );
  }
}

function commandsOf({ settings, shownCommands }: Job): string[] {
  const hooks = Object.values(settings.hooks).filter((hook) => hook.trim());
  return [
    ...new Set([...checkCommands(settings), ...(settings.score ? [settings.score] : []), ...hooks, ...shownCommands]),
  ];
}

/** Journals are small and stay; snapshots and logs go. */
async function forgetOldLoops(project: string, workspace: Workspace): Promise<void> {
  const cutoff = Date.now() - KEEP_DAYS * 86_400_000;
  const old = loopIds(project)
    .slice(0, -KEEP_LOOPS)
    .filter((id) => lastWritten(project, id).getTime() < cutoff);
  if (old.length === 0) return;
  await workspace.repository?.forget(old);
  for (const id of old) rmSync(join(project, RECORDS.logs, id), { recursive: true, force: true });
}
