// What a person who watches a loop is told as it goes.
import type { JournalEntry } from "../../core/journal/events.ts";
import type { Iteration, TaskName } from "../../core/journal/iteration.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { heldTasks } from "../../core/journal/talk.ts";
import { count, oneLine } from "../../text/text.ts";
import { type EventAccount, eventOf, sentenceOf, tookAway } from "../account/events.ts";
import { iterationAccount } from "../account/iterations.ts";
import { jobLine, limitsOf, nothingChecks, settingsOf, switchesOf } from "../account/job.ts";
import { unprotectHints } from "../account/remarks.ts";
import { taskArgument } from "../account/steps.ts";
import { questionLine } from "../account/tasks.ts";
import { judgementLines } from "../account/verdicts.ts";
import { iterationLine } from "./table.ts";

const RECAPPED = 5;

interface Notice {
  text: string;
  level: "info" | "warning";
  /** In Pi's UI the widget shows it already. */
  inWidget?: boolean;
}

/** Undefined for an entry that is not worth telling. The ending has its own summary. */
export function noticeFor(entry: JournalEntry, record: LoopRecord, prefix: string): Notice | undefined {
  const told = (event?: EventAccount): Notice | undefined =>
    event && { text: sentenceOf(event), level: event.tone === "plain" ? "info" : "warning" };
  const event = eventOf(entry, record, { prefix });
  switch (entry.type) {
    case "start":
      return { text: startNotice(record, false), level: "info" };
    case "resume":
      return { text: startNotice(record, true, entry.capAhead), level: "info" };
    case "iteration":
      return iterationNotice(entry.iteration, record);
    case "note":
      return entry.typed ? { text: keptNote(entry.text, record.talk.notes.length, prefix), level: "info" } : undefined;
    case "warning":
      return { text: oneLine(entry.text), level: "warning" };
    case "saved":
      return record.canUndo && tookAway(entry.save) && entry.save.task === undefined ? told(event) : undefined;
    case "commit":
      return entry.added.length > 0 ? told(event) : undefined;
    case "task-set-aside": {
      const question = record.talk.questions.find(({ task }) => task?.key === entry.task.key);
      if (question) return { text: parkedNotice(entry.task, question.text, prefix), level: "warning" };
      const isSkipped = heldTasks(record.talk).get(entry.task.key) === "skipped";
      return isSkipped ? told(eventOf({ ...entry, type: "task-skipped" }, record, { prefix })) : undefined;
    }
    default:
      return event?.isQuiet ? undefined : told(event);
  }
}

/** The loop so far, in short: how it was started, and its latest notes, warnings and iterations. */
export function recapNotice(record: LoopRecord): string {
  return [
    startNotice(record, false),
    ...record.talk.notes.map(({ text }, at) => keptNote(text, at + 1, "/ralph")).slice(-RECAPPED),
    ...record.warnings.slice(-RECAPPED).map((warning) => `Warning: ${oneLine(warning, 400)}`),
    ...record.iterations.slice(-RECAPPED).map((it) => iterationLine(iterationAccount(record, it), record)),
  ].join("\n");
}

function startNotice(
  { job, iterations }: LoopRecord,
  resumed: boolean,
  maxIterations = job.settings.maxIterations,
): string {
  const { attempts, maxCost, maxTokens, maxTime, timeout } = job.settings;
  const title = resumed ? `Loop resumed after ${count(iterations.length, "iteration")}` : "Loop started";
  const cap = attempts ? count(maxIterations, "attempt") : `at most ${count(maxIterations, "iteration")}`;
  const lines = [
    `${title}: ${[cap, ...limitsOf({ maxCost, maxTokens, maxTime, timeout }), ...switchesOf(job)].join(" · ")}`,
    ...[["prompt", jobLine(job)], ...settingsOf(job)].map(([label, value]) => value && `${label}: ${value}`),
    nothingChecks(job),
  ];
  return lines.filter(Boolean).join("\n  ");
}

const keptNote = (text: string, number: number, prefix: string) =>
  `Kept as a note for later iterations: "${oneLine(text, 60)}". ${prefix} note --drop ${number} removes it.`;

const parkedNotice = (task: TaskName, question: string, prefix: string) =>
  `${questionLine(task, question)} The task is parked; to answer: ${prefix} note --task ${taskArgument(task)} ANSWER`;

function iterationNotice(iteration: Iteration, record: LoopRecord): Notice {
  // An unsure reviewer has a warning of its own.
  const review = iteration.review?.verdict === "UNSURE" ? undefined : iteration.review;
  const putBack = iteration.putBack.map(({ path }) => path);
  const notes = [...judgementLines({ ...iteration, review }), ...unprotectHints(record.job, putBack, iteration)];
  // Other lines come between this one and the task's next.
  if (iteration.worker && iteration.task?.refusal) notes.unshift(oneLine(iteration.task.refusal, 300));
  const line = iterationLine(iterationAccount(record, iteration), record);
  return { text: [line, ...notes].join("\n  "), level: "info", inWidget: notes.length === 0 };
}
