// Which iteration and task each entry of a journal belongs to, for the timeline and for transcripts.
import type { JournalEntry } from "../../core/journal/events.ts";
import type { Iteration, TaskName } from "../../core/journal/iteration.ts";

/** An iteration, with what happened while it ran. */
export interface Round {
  type: "round";
  at: string;
  /** A worker's gets its number when it ends. */
  number?: number;
  worker?: number;
  task?: TaskName;
  /** Set once it has ended. */
  iteration?: Iteration;
  during: JournalEntry[];
}

/** One run of an agent. An iteration has several after an outage, or with a review. */
export interface AgentRun {
  file: string;
  isReview: boolean;
  /** A review outside any iteration has only its worker. */
  round: Partial<Round>;
}

/** The rounds, and the entries that belong to none, in the order in which they began. */
export function inRounds(entries: readonly JournalEntry[]): (Round | JournalEntry)[] {
  const steps: (Round | JournalEntry)[] = [];
  const open = new Map<number | undefined, Round>();
  const tasks = new Map<number | undefined, TaskName>();
  for (const entry of entries) {
    const { type, at, worker } = entry;
    // After a crash no entry closes the iteration, but these cannot have happened inside it.
    if (type === "resume" || type === "end" || (type === "saved" && entry.save.byHand)) open.clear();
    if (type === "task-failed" || type === "task-set-aside") tasks.delete(worker);
    if (type === "task-start") {
      tasks.set(worker, entry.task);
      // The agent has reworded it, and its earlier rounds go along.
      if (entry.was !== undefined)
        for (const step of steps) if (step.type === "round" && step.task?.key === entry.was) step.task = entry.task;
    }

    if (type === "iteration-start") {
      if (entry.landing) continue;
      const number = worker ? undefined : entry.number;
      const round: Round = { type: "round", at, number, worker, task: tasks.get(worker), during: [] };
      open.set(worker, round);
      steps.push(round);
    } else if (type === "iteration") {
      const { iteration } = entry;
      Object.assign(open.get(worker) ?? {}, { iteration, number: iteration.number, task: iteration.task });
      open.delete(worker);
      if (iteration.task?.verdict === "done") tasks.delete(worker);
    } else (open.get(worker)?.during ?? steps).push(entry);
  }
  return steps;
}

/** Oldest first. */
export function agentRunsIn(entries: readonly JournalEntry[]): AgentRun[] {
  const rounds = inRounds(entries).filter((step) => step.type === "round");
  const roundOf = new Map(rounds.flatMap((round) => round.during.map((entry) => [entry, round])));
  return entries
    .filter((entry) => entry.type === "transcript")
    .map((entry) => {
      const { file, review, worker } = entry;
      return { file, isReview: Boolean(review), round: roundOf.get(entry) ?? { worker } };
    });
}
