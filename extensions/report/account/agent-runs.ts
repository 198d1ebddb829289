// Which iteration and task each transcript belongs to.
import type { JournalEntry } from "../../core/journal/events.ts";
import type { TaskName } from "../../core/journal/iteration.ts";

/** An iteration. A worker's gets its number when it ends, and a review outside any iteration has none. */
interface Round {
  number?: number;
  worker?: number;
  task?: TaskName;
  isFinished?: boolean;
}

/** One run of an agent. An iteration has several after an outage, or with a review. */
export interface AgentRun {
  file: string;
  isReview: boolean;
  round: Round;
}

/** Oldest first. */
export function agentRunsIn(entries: readonly JournalEntry[]): AgentRun[] {
  const runs: AgentRun[] = [];
  const rounds: Round[] = [];
  const open = new Map<number | undefined, Round>();
  const tasks = new Map<number | undefined, TaskName>();
  for (const entry of entries) {
    const { worker } = entry;
    switch (entry.type) {
      case "task-start":
        tasks.set(worker, entry.task);
        // The agent has reworded it, and its earlier rounds go along.
        if (entry.was !== undefined)
          for (const round of rounds) if (round.task?.key === entry.was) round.task = entry.task;
        break;
      case "task-failed":
      case "task-set-aside":
        tasks.delete(worker);
        break;
      case "iteration-start": {
        if (entry.landing) break;
        const round = { number: worker ? undefined : entry.number, worker, task: tasks.get(worker), isFinished: false };
        open.set(worker, round);
        rounds.push(round);
        break;
      }
      case "transcript":
        runs.push({ file: entry.file, isReview: Boolean(entry.review), round: open.get(worker) ?? { worker } });
        break;
      case "iteration": {
        const { number, task } = entry.iteration;
        Object.assign(open.get(worker) ?? {}, { number, task, isFinished: true });
        open.delete(worker);
        if (task?.verdict === "done") tasks.delete(worker);
        break;
      }
      case "resume":
        open.clear();
        break;
    }
  }
  return runs;
}
