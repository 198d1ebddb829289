import { Refusal } from "../../core/input/refusal.ts";
import { withEntries } from "../../core/journal/apply.ts";
import type { LoopEvent } from "../../core/journal/events.ts";
import { commandsOf, hasWorkers, runsTrials } from "../../core/journal/job.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import type { Settings } from "../../core/journal/settings.ts";
import { spentBudget } from "../../core/rules/budget.ts";
import { cap } from "../../core/rules/decide.ts";
import { capWithRoomFor } from "../../core/rules/more-work.ts";
import { withGitFolders } from "../../git/place.ts";
import { operationIn } from "../../git/position/operation.ts";
import { type Place, type Workspace, hideRecords, withoutGit } from "../../git/workspace.ts";
import { cutOffInPlace } from "../../history/cut-off-in-place.ts";
import { timelineOf } from "../../history/timeline.ts";
import { readPrompt } from "../../prompt/read-prompt.ts";
import { readLoop } from "../../state/journal.ts";
import { load } from "../../system/load.ts";
import { count } from "../../text/text.ts";
import { resolvePatterns } from "../../tree/patterns.ts";
import { withTree } from "../../tree/tree.ts";
import { savedWorkspace, workspaceFor } from "../../tree/workspace.ts";
import type { Frontend } from "../frontend.ts";
import type { Leftovers } from "../modes/mode.ts";
import { finishFirst } from "../modes/trial.ts";
import { vetModels } from "../steps/models.ts";
import { settingsEvent } from "../steps/steering.ts";
import { NO_MODEL_FOR_PROGRAM } from "./job.ts";
import { moreWorkFor } from "./more-work.ts";

/** A start or resume that nothing refuses any more. */
export interface Opening {
  workspace: Workspace;
  warnings: string[];
  /** As it is before the `events`, which are the first lines to write. */
  record: LoopRecord;
  events: LoopEvent[];
  left?: Leftovers;
}

/** Call it under the lock. */
export async function prepareResume(
  frontend: Frontend,
  place: Place,
  id: string,
  flags: Partial<Settings>,
): Promise<Opening> {
  const { project } = frontend;
  const record = readLoop(project, id);
  if (!record) throw new Refusal("There is no loop to resume.");
  // Since the start, the user may have linked a protected file to another.
  const { protect } = record.job.settings;
  const patterns = await resolvePatterns(project, flags, { implied: protect });
  const { protect: guarded = [], ...others } = { ...flags, ...patterns.resolved };
  const added = guarded.filter((pattern) => !protect.includes(pattern));
  const changes = added.length > 0 ? { ...others, protect: added } : others;
  const newSettings = Object.keys(changes).length > 0 ? [settingsEvent(record.job.settings, changes)] : [];
  const more = await moreWorkFor(project, record);
  const capAhead = "maxIterations" in changes ? undefined : capWithRoomFor(record, more.tasks);
  const events: LoopEvent[] = [...more.events, { type: "resume", cap: more.cap, capAhead }, ...newSettings];
  const resumed = withEntries(record, events, new Date());
  if (record.ending) refuseIfSpent(resumed, more.tasks);
  readPrompt(project, record.job.prompt);
  if (record.job.agentCommand && typeof flags.review === "string") throw new Refusal(NO_MODEL_FOR_PROGRAM);
  if (hasWorkers(flags)) await (await load(() => import("./workers.ts"))).vetWorkers(project, resumed.job, flags);
  const warnings = [...patterns.warnings, ...vetModels(frontend, resumed.job, flags)];
  // The journal is a project file too, so its commands count as the user's own only if they were typed on this machine.
  await frontend.confirm?.(commandsOf(resumed.job), []);

  await hideRecords(place);
  // Ahead of the journal, so that the notice of the resume shows the new limits.
  record.job = resumed.job;
  const workspace = record.canUndo
    ? await savedWorkspace(project, place, record)
    : await workspaceFor(project, withoutGit(project), record.job);
  const timeline = record.canUndo ? await timelineOf(workspace, record) : undefined;
  const { winner, winnerPositions, ending, undone } = record;
  const { open } = record.main;
  const left = {
    open,
    winner,
    winnerPositions,
    ending,
    cutOff:
      undone && timeline?.cutOff
        ? await withTree(project, workspace, record, (tree) => cutOffInPlace(tree, timeline))
        : timeline?.cutOff,
    died: timeline?.died,
    hasMoreWork: more.hasMoreWork,
  };
  // What the cut-off trial itself left under way goes back with it.
  if (runsTrials(record.job.settings)) refuseMidOperation(place, open ? left.died : undefined);
  return { workspace, warnings, left, record, events };
}

/** Trials move branch and index. With `since`, only an operation that was touched after that time counts. */
export function refuseMidOperation(place: Place, since?: number): void {
  const operation = operationIn(withGitFolders(place), since);
  if (operation) throw new Refusal(finishFirst(operation));
}

function refuseIfSpent(record: LoopRecord, newTasks: number): void {
  const spent = spentBudget(record, Date.now());
  if (spent) throw new Refusal(`${spent.reason} To go on, resume with a higher limit, such as ${spent.resumeWith}.`);
  const capped = cap(record);
  if (!capped || (capWithRoomFor(record, newTasks) ?? 0) > record.iterations.length) return;
  const remedy = capped.resumeWith ? `resume with a higher cap, such as ${capped.resumeWith}` : "start a new loop";
  throw new Refusal(`The loop has had its ${count(record.iterations.length, "iteration")}. To go on, ${remedy}.`);
}
