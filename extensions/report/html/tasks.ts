import type { Iteration } from "../../core/journal/events.ts";
import type { Status } from "../../core/journal/judgement.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { heldTasks } from "../../core/journal/talk.ts";
import { judgementOf, tasksInPlace } from "../../core/rules/results.ts";
import { STATUS_WORDS } from "../../core/rules/summaries.ts";
import { count, oneLine } from "../../core/text/text.ts";
import { formatCost, formatDuration } from "../../core/text/units.ts";
import { type Content, type Markup, type Tone, badge, gap, html, section } from "./markup.ts";
import type { Subject } from "./subject.ts";
import { type Verdict, anchorOf } from "./verdict.ts";

const MAX_TASKS = 200;

interface Worked {
  title: string;
  iterations: Iteration[];
  state: Verdict;
  /** Its proof, or why it failed. */
  note?: string;
}

/** What became of each task that the loop worked on, and what it cost. */
export function taskSection(subject: Subject): Content {
  const { record } = subject;
  const tasks = workedTasks(subject);
  if (tasks.length === 0) return false;
  // Where they do not all fit, those that need a person come first.
  const isDone = ({ state }: Worked) => Number(state.word === STATUS_WORDS.verified);
  const shown = new Set(tasks.toSorted((a, b) => isDone(a) - isDone(b)).slice(0, MAX_TASKS));
  const list = html`<ul class="card tasks">
    ${tasks.filter((task) => shown.has(task)).map((task) => row(record, task))}
  </ul>`;
  const rest = tasks.length > shown.size && gap(`And ${tasks.length - shown.size} more; the timeline has them.`);
  return section("tasks", "Tasks worked on", list, rest);
}

function workedTasks({ entries, record }: Subject): Worked[] {
  const tasks: Iteration[][] = [];
  const byKey = new Map<string, Iteration[]>();
  for (const entry of entries) {
    // A task that the agent rewords gets a new key.
    const earlier = entry.type === "task-start" && entry.was !== undefined && byKey.get(entry.was);
    if (earlier) byKey.set(entry.task.key, earlier);
    if (entry.type !== "iteration" || !entry.iteration.task) continue;
    const iterations = byKey.get(entry.iteration.task.key) ?? [];
    if (iterations.length === 0) tasks.push(iterations);
    iterations.push(entry.iteration);
    byKey.set(entry.iteration.task.key, iterations);
  }
  const inPlace = new Map(tasksInPlace(record).map((accepted) => [accepted.number, accepted]));
  const held = heldTasks(record.talk);
  return tasks.map((iterations): Worked => {
    const { id, key, title } = iterations.at(-1)!.task!;
    const worked = { title: `${id ?? ""} ${title}`, iterations };
    const [accepted] = iterations.flatMap(({ number }) => inPlace.get(number) ?? []);
    if (accepted) {
      const { status, reason } = judgementOf(record, accepted);
      return { ...worked, note: reason, state: { word: STATUS_WORDS[status], tone: TONES[status] } };
    }
    const failed = record.failedTasks.findLast((task) => byKey.get(task.key) === iterations);
    if (failed) return { ...worked, note: failed.reason, state: { word: "failed", tone: "bad" } };
    return { ...worked, state: { word: held.get(key) ?? "open", tone: "plain" } };
  });
}

const TONES: Record<Status, Tone> = {
  verified: "good",
  reviewed: "plain",
  "no-code": "plain",
  disputed: "warn",
  untested: "warn",
};

function row(record: LoopRecord, { title, iterations, state, note }: Worked): Markup {
  const sum = (field: "costUsd" | "durationMs") => iterations.reduce((total, iteration) => total + iteration[field], 0);
  const workers = [...new Set(iterations.flatMap(({ worker }) => worker ?? []))];
  return html`<li>
    ${badge(state.word, state.tone)}
    <span class="what">
      <bdi>${oneLine(title, 200)}</bdi> ${note && html`<bdi class="quiet">${oneLine(note, 400)}</bdi>`}
    </span>
    <span class="figures">
      ${workers.length > 0 && html`<span>worker ${workers.join(", ")}</span>`}
      <a href="#${anchorOf(iterations.at(-1)!.number)}">${count(iterations.length, "iteration")}</a>
      ${record.costUsd > 0 && html`<span>${formatCost(sum("costUsd"))}</span>`}
      <span>${formatDuration(sum("durationMs"))}</span>
    </span>
  </li>`;
}
