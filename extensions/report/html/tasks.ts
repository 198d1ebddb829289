// The tasks, or the one job: what was asked, what proves it, and what changed.
import { isUnfinished } from "../../core/journal/record.ts";
import type { Task } from "../../core/project/task.ts";
import { clip, count, oneLine } from "../../text/text.ts";
import { formatCost, formatDuration, sumOf } from "../../text/units.ts";
import { taskArgument, typed } from "../account/steps.ts";
import { type Row, type TaskAccount, taskLabel, tasksOf } from "../account/tasks.ts";
import { STATUSES, type Worded, judgementLines } from "../account/verdicts.ts";
import { changedFiles } from "./files.ts";
import { type Content, type Markup, anchorOf, badge, bulletList, code, gap, html, pageSection } from "./markup.ts";
import { morning } from "./overview.ts";
import type { Draft } from "./subject.ts";

const MAX_TASKS = 200;
const TEXT_BYTES = 5000;
/** With more, unfolded cards would hide how the night went as a whole. */
const ALL_UNFOLDED = 3;
const ORDER: (Row["group"] | undefined)[] = ["needs", "look", "undone", undefined, "no-code", "verified"];

/** A task, with what the summary says of it. */
interface Card {
  task: TaskAccount;
  rows: Row[];
  /** As the list has it now. */
  listed?: Task;
}

const isAbout = (task: TaskAccount, about: Row["about"]) =>
  about?.key === undefined ? task.id === about?.id && task.title === about.title : task.key === about.key;

/** Those that need a person come first. */
export async function taskSection(draft: Draft): Promise<Content> {
  const { record, tasks, groups } = draft.account;
  const rows = groups.flatMap((group) => group.rows);
  const notBegun = draft.listed.length > 0 && isUnfinished(record) ? tasksOf(record, draft.listed) : [];
  const begunAt = ({ iterations }: TaskAccount) => iterations[0]?.number ?? 0;
  const cards = [...tasks.toSorted((a, b) => begunAt(a) - begunAt(b)), ...notBegun.filter((task) => !begunAt(task))]
    .map((task): Card => ({
      task,
      rows: rows.filter(({ about }) => isAbout(task, about)),
      // The list may have become another since, with the same ids.
      listed: draft.listed.find(({ key, title }) => key === task.key && title === task.title),
    }))
    .sort((a, b) => ORDER.indexOf(a.rows[0]?.group) - ORDER.indexOf(b.rows[0]?.group));
  const shown = cards.slice(0, MAX_TASKS);
  const firstDone = shown.find(({ task }) => task.judgement);
  const list: Markup[] = [];
  for (const card of shown) {
    const body = draft.room.has("text") && draft.room.fit("text", await details(draft, card));
    const isUnfolded = card === firstDone || (shown.length <= ALL_UNFOLDED && card.task.iterations.length > 0);
    list.push(
      html`<details class="task" ${isUnfolded && "open"}>
        <summary>${summary(draft, card)}</summary>
        <div class="body">${body || gap("No room on this page for its details.")}</div>
      </details>`,
    );
  }
  const told = new Set(cards.flatMap((card) => card.rows));
  return [
    morning(groups.map((group) => ({ ...group, rows: group.rows.filter((row) => !told.has(row)) }))),
    list.length > 0 &&
      pageSection(
        "tasks",
        record.mode === "tasks" ? "Tasks" : "The job",
        html`<div class="card tasks">${list}</div>`,
        cards.length > shown.length && gap(`And ${cards.length - shown.length} more.`),
      ),
  ];
}

function statusOf({ task: { judgement, status }, rows }: Card): Worded {
  if (judgement) return STATUSES[judgement.status];
  if (status === "failed") return { text: status, tone: "bad" };
  return rows[0]?.group === "needs" ? { text: "needs you", tone: "bad" } : { text: status, tone: "plain" };
}

function summary({ account }: Draft, card: Card): Markup {
  const { iterations } = card.task;
  const status = statusOf(card);
  const workers = [...new Set(iterations.flatMap(({ worker }) => worker ?? []))];
  // The badge has said the status.
  const lines = card.rows.map(({ says }) => says.replace(new RegExp(`^${status.text}[:,] `), ""));
  const figures = [
    workers.length > 0 && `worker ${workers.join(", ")}`,
    count(iterations.length, "iteration"),
    account.record.costUsd > 0 && formatCost(sumOf(iterations, "costUsd")),
    formatDuration(sumOf(iterations, "durationMs")),
  ];
  return html`${badge(status)}
    <span class="what">
      <b><bdi>${oneLine(taskLabel(card.task), 200)}</bdi></b>
      ${lines.map((line) => html`<bdi class="says">${oneLine(line, 1000)}</bdi> `)}
    </span>
    <span class="figures">
      ${iterations.length > 0 && figures.map((figure) => figure && html`<span>${figure}</span> `)}
    </span>`;
}

async function details(draft: Draft, { task, listed }: Card): Promise<Markup> {
  const { account, reader, sources } = draft;
  const last = task.iterations.at(-1);
  const text = clip(listed?.details.trim() ?? "", TEXT_BYTES);
  if (!last) return html`${part("The task", text)}${gap("No iteration has ended on it.")}`;
  const tests = task.judgement?.tests ?? [];
  const proof = [...(tests.length > 1 ? tests : []), ...(task.judgement ? judgementLines(last, 1000) : [])];
  const command = (verb: string) =>
    last.task
      ? typed(reader, verb, "--task", taskArgument(task))
      : typed(reader, verb, verb === "diff" ? "--all" : last.number);
  const span = await sources.span(last.task);
  const isSetAside = task.status === "parked" || task.status === "failed";
  return html`${[
    part("The task", text),
    proof.length > 0 && [html`<h3>Proof</h3>`, bulletList(proof.map((line) => oneLine(line, 1000)))],
    part("The agent's last words", last.closingWords),
    span
      ? await changedFiles(draft, span, { seeAll: command("diff"), withDiffs: true })
      : !account.canUndo && gap("No diff: there are no snapshots."),
    isSetAside && Boolean(span?.changes.length) && gap("The loop did not accept these changes."),
    html`<p class="footnote">
      <a href="#${anchorOf(last.number)}">Iteration ${last.number}</a> has the checks' output ·
      ${code(command("transcript"))} shows all that the agent did
    </p>`,
  ]}`;
}

const part = (title: string, text: string): Content =>
  text !== "" &&
  html`<h3>${title}</h3>
    <pre class="words">${text}</pre>`;
