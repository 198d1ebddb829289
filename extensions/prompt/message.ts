import { join } from "node:path";
import type { Judgement } from "../core/journal/judgement.ts";
import { type LaneView, isWorker, lastIteration } from "../core/journal/lanes.ts";
import { notesFor } from "../core/journal/talk.ts";
import type { Task } from "../core/project/task.ts";
import { latestCommits } from "../git/refs.ts";
import type { Workspace } from "../git/workspace.ts";
import { stateFilesBrief } from "../state/protocol/state-files.ts";
import type { Strikes } from "../state/strikes.ts";
import { orUndefined } from "../system/errors.ts";
import { readBytes } from "../system/files.ts";
import { load } from "../system/load.ts";
import type { TaskList } from "../tasks/task-list.ts";
import { joinParts } from "../text/text.ts";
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
import { section } from "./parts.ts";
import { readPrompt } from "./read-prompt.ts";
import { dueReset, resetFacts } from "./reset-context.ts";
import { neighbours, planGoal, reopened, taskRules, taskText } from "./task-setting.ts";

const COMMITS_SHOWN = 5;

export interface Situation extends LaneView {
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
  const { record, lane } = situation;
  const briefed = { record, lane, task: list && task?.key !== lane.task?.key ? task : lane.task };
  const { job, mode } = record;
  const { reset, strikes } = nextReset(situation);
  const prompt = readPrompt(project, job.prompt);
  const withBrief = (parts: Parameters<typeof joinParts>[0]) =>
    joinParts([prompt, joinParts(parts) && "---", ...parts]);
  const assigned = [
    task && section("Your task", taskText(task)),
    list && taskRules(briefed, task),
    task && !unproven && reopened(record, task),
    earlierWork,
    unproven && proofWanted(unproven),
  ];
  const steering = [notes(notesFor(record.talk, briefed.task)), strikeGuidance(strikes, { byHandOnly: !job.hasGoal })];

  const omit = "file" in job.prompt ? [job.prompt.file] : [];
  const files = stateFilesBrief(project, job.settings.plansDir, { omit, tasksFile: job.tasksFile });
  const bare = !job.hasGoal && !files.steady;
  if (reset && (!bare || reset.byHand)) {
    return withBrief([
      job.hasGoal && rules(briefed),
      planGoal(list?.goal),
      ...assigned,
      ...steering,
      await resetFacts(project, workspace, reset.error, situation),
    ]);
  }
  const handsOn = mode !== "attempts";
  if (bare) {
    const tampered = handsOn && Boolean(lastIteration(briefed)?.putBack.length);
    return withBrief([...steering, (tampered || Boolean(record.branch.failure)) && feedback(briefed, false)]);
  }

  return withBrief([
    job.hasGoal && rules(briefed),
    files.steady,
    planGoal(list?.goal),
    task && (await load(() => import("./task-background.ts"))).taskBackground(project, task, job.tasksFile),
    ...assigned,
    ...steering,
    handsOn && feedback(briefed, Boolean(job.tasksFile || job.plan || job.settings.qa.enabled)),
    whatFails(briefed),
    usersChanges(briefed, (path) => hasMarkers(join(workspace.place.root, path))),
    handsOn && lastWords(briefed, (path) => isBookkeeping(job, workspace.place.prefix, path)),
    list && neighbours(record, list, task),
    files.changing,
    recentCommits(workspace.repo ? await latestCommits(workspace.repo, COMMITS_SHOWN) : []),
  ]);
}

function hasMarkers(file: string): boolean {
  return /^<{7} /m.test(String(orUndefined(() => readBytes(file)) ?? ""));
}

/** The hard reset that comes before the next iteration, done or still due, and the strikes that stand after it. */
function nextReset(situation: Situation) {
  const { record, lane, strikes } = situation;
  const done = lane.reset && lane.reset.beforeIteration > (lastIteration(situation)?.number ?? 0) && lane.reset;
  // A worker's reset that was due has been done before its message is written.
  if (done || isWorker(lane)) return { reset: done || undefined, strikes };
  const reset = dueReset(situation, strikes);
  // A reset by hand has cleared the strikes already, so any that stand came after it.
  return {
    reset,
    strikes: reset && strikes.runId <= record.runId ? { ...strikes, strikes: 0, automatic: 0 } : strikes,
  };
}
