import { modeOf } from "../core/journal/job.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import type { Task } from "../core/project/task.ts";
import type { Workspace } from "../git/workspace.ts";
import { stateFilesBrief } from "../state/protocol/state-files.ts";
import type { Strikes } from "../state/strikes.ts";
import { feedback, joinParts, lastIteration, notes, recentCommits, rules, strikeGuidance, whatFails } from "./brief.ts";
import { readPrompt } from "./read-prompt.ts";
import { resetFacts } from "./reset-context.ts";

const COMMITS_SHOWN = 5;

export interface Situation {
  project: string;
  workspace: Workspace;
  record: LoopRecord;
  strikes: Strikes;
  task?: Task;
}

/** The next iteration's message: the prompt, then what never changes (so that provider caches hit), then what does. */
export async function composeMessage({ project, workspace, record, strikes, task }: Situation): Promise<string> {
  const { job, reset } = record;
  const prompt = readPrompt(project, job.prompt);
  const withBrief = (parts: Parameters<typeof joinParts>[0]) =>
    joinParts([prompt, joinParts(parts) && "---", ...parts]);
  const mode = modeOf(job.settings);
  const taskParts = task && (await import("./task-brief.ts")).taskBrief(project, task);
  const steering = [notes(record.notes), strikeGuidance(strikes, { byHandOnly: !job.hasGoal })];

  const omit = "file" in job.prompt ? [job.prompt.file] : [];
  const files = stateFilesBrief(project, job.settings.plansDir, { omit, tasksFile: job.tasksFile });
  const bare = !job.hasGoal && !files.steady;
  if (reset?.beforeIteration === record.iterations.length + 1 && (!bare || reset.byHand)) {
    return withBrief([
      job.hasGoal && rules(job),
      taskParts?.task,
      ...steering,
      await resetFacts(project, workspace, reset.error),
    ]);
  }
  const handsOn = mode !== "attempts";
  if (bare) {
    const tampered = handsOn && Boolean(record.iterations.at(-1)?.putBack.length);
    return withBrief([...steering, tampered && feedback(record, false)]);
  }

  return withBrief([
    job.hasGoal && rules(job),
    files.steady,
    taskParts?.background,
    taskParts?.task,
    ...steering,
    files.changing,
    handsOn && lastIteration(record),
    recentCommits((await workspace.repository?.recentCommits(COMMITS_SHOWN)) ?? []),
    handsOn && feedback(record, Boolean(job.tasksFile || job.plan || job.settings.qa.enabled)),
    whatFails(record),
  ]);
}
