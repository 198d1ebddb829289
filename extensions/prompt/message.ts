import type { Judgement } from "../core/journal/judgement.ts";
import { type LoopRecord, lastIteration } from "../core/journal/record.ts";
import { notesFor } from "../core/journal/talk.ts";
import type { Task } from "../core/project/task.ts";
import { joinParts } from "../core/text/text.ts";
import { latestCommits } from "../git/refs.ts";
import type { Workspace } from "../git/workspace.ts";
import { stateFilesBrief } from "../state/protocol/state-files.ts";
import type { Strikes } from "../state/strikes.ts";
import { load } from "../system/load.ts";
import type { TaskList } from "../tasks/task-list.ts";
import { isBookkeeping } from "../tree/bookkeeping.ts";
import {
  feedback,
  lastWords,
  notes,
  proofWanted,
  recentCommits,
  rules,
  strikeGuidance,
  usersChanges,
} from "./brief.ts";
import { whatFails } from "./failures.ts";
import { readPrompt } from "./read-prompt.ts";
import { dueReset, resetFacts } from "./reset-context.ts";

const COMMITS_SHOWN = 5;

export interface Situation {
  record: LoopRecord;
  strikes: Strikes;
  /** The next to be handed over. */
  task?: Task;
  list?: TaskList;
  /** What became of the changes that this task had when it was set aside. */
  earlierWork?: string;
  /** For a second round: how the first was judged. */
  unproven?: Judgement;
}

/**
 * The next iteration's message: the prompt, then what never changes (so that provider caches hit), then what does.
 * It is the same before and after that iteration's reset and task are in the journal, so it can be previewed.
 */
export async function composeMessage(
  { project, workspace }: { project: string; workspace: Workspace },
  { task, list, earlierWork, unproven, ...situation }: Situation,
): Promise<string> {
  const inHand = situation.record.task;
  const record = { ...situation.record, task: list && task?.key !== inHand?.key ? task : inHand };
  const { job, mode } = record;
  const { reset, strikes } = nextReset(situation);
  const prompt = readPrompt(project, job.prompt);
  const withBrief = (parts: Parameters<typeof joinParts>[0]) =>
    joinParts([prompt, joinParts(parts) && "---", ...parts]);
  const taskParts = task && (await load(() => import("./task-brief.ts"))).taskBrief(project, task, job.tasksFile);
  const setting = list && (await load(() => import("./task-setting.ts")));
  const assigned = [taskParts?.task, setting?.taskRules(record, task), earlierWork, unproven && proofWanted(unproven)];
  const steering = [notes(notesFor(record.talk, record.task)), strikeGuidance(strikes, { byHandOnly: !job.hasGoal })];

  const omit = "file" in job.prompt ? [job.prompt.file] : [];
  const files = stateFilesBrief(project, job.settings.plansDir, { omit, tasksFile: job.tasksFile });
  const bare = !job.hasGoal && !files.steady;
  if (reset && (!bare || reset.byHand)) {
    return withBrief([
      job.hasGoal && rules(record),
      list && setting?.planGoal(list),
      ...assigned,
      ...steering,
      await resetFacts(project, workspace, reset.error, situation.record),
    ]);
  }
  const handsOn = mode !== "attempts";
  if (bare) {
    const tampered = handsOn && Boolean(lastIteration(record)?.putBack.length);
    return withBrief([...steering, (tampered || Boolean(record.branch.failure)) && feedback(record, false)]);
  }

  return withBrief([
    job.hasGoal && rules(record),
    files.steady,
    list && setting?.planGoal(list),
    taskParts?.background,
    ...assigned,
    whatFails(record),
    handsOn && feedback(record, Boolean(job.tasksFile || job.plan || job.settings.qa.enabled)),
    ...steering,
    usersChanges(record),
    handsOn && lastWords(record, (path) => isBookkeeping(job, workspace.place.prefix, path)),
    list && setting?.neighbours(record, list, task),
    files.changing,
    recentCommits(workspace.repo ? await latestCommits(workspace.repo, COMMITS_SHOWN) : []),
  ]);
}

/** The hard reset that comes before the next iteration, done or still due, and the strikes that stand after it. */
function nextReset({ record, strikes }: Situation) {
  const done = record.reset && record.reset.beforeIteration > (lastIteration(record)?.number ?? 0) && record.reset;
  // A worker's reset that was due has been done before its message is written.
  if (done || record.worker) return { reset: done || undefined, strikes };
  const reset = dueReset(record, strikes);
  // A reset by hand has cleared the strikes already, so any that stand came after it.
  return {
    reset,
    strikes: reset && strikes.runId <= record.runId ? { ...strikes, strikes: 0, automatic: 0 } : strikes,
  };
}
