import { elapsedMs } from "../../core/journal/record.ts";
import { movedSinceJudged } from "../../core/rules/results.ts";
import { knowsCost, knowsTokens } from "../../core/rules/usage.ts";
import { clip, count, oneLine } from "../../core/text/text.ts";
import { formatCost, formatDuration, formatTokens } from "../../core/text/units.ts";
import { branchNote, nextSteps, remarks, shortHeadline } from "../summary.ts";
import { brokeAt } from "../table.ts";
import { type Content, type Markup, type Tone, bullets, code, definitions, html, section } from "./markup.ts";
import { type Subject, commandFor } from "./subject.ts";
import { clock, day } from "./times.ts";
import { anchorOf } from "./verdict.ts";

const REASON_BYTES = 2000;

export const titleOf = ({ record, running }: Subject) => shortHeadline(record, running);

function toneOf({ record, running }: Subject): Tone {
  const { ending } = record;
  if (running || ending?.outcome === "stopped" || ending?.outcome === "finished") return "plain";
  if (!ending || ending.outcome === "blocked") return "warn";
  if (ending.outcome !== "complete") return "bad";
  if (movedSinceJudged(record)) return "warn";
  return ending.verified ? "good" : ending.reviewed ? "plain" : "warn";
}

export function header(subject: Subject): Markup {
  const { record, running, projectName, now } = subject;
  const reason = running
    ? `This page shows the loop as it stood at ${clock(now)}.`
    : (record.ending?.reason ?? "Its process ended before the loop did.");
  return html`<header>
    <p class="quiet">
      <bdi>${projectName}</bdi> · ${day(record.startedAt)}, ${clock(record.startedAt)}${branchNote(record)}
    </p>
    <h1 class="${toneOf(subject)}">${titleOf(subject)}</h1>
    <p class="reason">${clip(reason, REASON_BYTES)}</p>
    <dl class="totals">${totals(subject)}</dl>
  </header>`;
}

function totals({ record, running, now }: Subject): Content {
  const { iterations, costUsd, tokens, modelCalls, standing, firstStanding, job } = record;
  const { maxIterations, maxCost, maxTime, maxTokens, attempts } = job.settings;
  const total = (label: string, value: string | number, note?: Content) =>
    html`<div>
      <dt>${label}</dt>
      <dd>${value} <small>${note}</small></dd>
    </div>`;
  const of = (limit: number | undefined, format: (limit: number) => string) =>
    limit !== undefined && `of ${format(limit)}`;
  const time = running ? elapsedMs(record, now.getTime()) : record.elapsedMs;
  const strikes = iterations.filter(({ strike }) => strike).length;
  const calls = !job.agentCommand && `in ${count(modelCalls, "call")}`;
  const tasks = record.movedTasks ?? standing.tasks;
  const noPrice = costUsd === 0 && tokens > 0 && "no price known";
  return [
    total(attempts ? "Attempts" : "Iterations", iterations.length, of(maxIterations, String)),
    tasks && total("Tasks done", tasks.done, of(tasks.total, String)),
    standing.score !== undefined && total("Score", standing.score, `from ${firstStanding?.score ?? "none"}`),
    total("Time", formatDuration(time), of(maxTime, formatDuration)),
    knowsCost(record) && total("Cost", formatCost(costUsd), noPrice || of(maxCost, formatCost)),
    knowsTokens(record) && total("Tokens", formatTokens(tokens), of(maxTokens, formatTokens) || calls),
    strikes > 0 && total("Strikes", strikes),
  ];
}

/** What to know and what to do, before any detail. */
export function briefing(subject: Subject): Markup {
  const { record } = subject;
  const link = (number: number, text: string) => html`<a href="#${anchorOf(number)}">${text}</a>`;
  const broke = brokeAt(record);
  const lines = [
    ...(broke ? [link(broke, `A check that had passed has failed since iteration ${broke}.`)] : []),
    ...(record.winner ? [link(record.winner, `Attempt ${record.winner} won.`)] : []),
    // It has a place of its own on the page.
    ...remarks({ ...record, canUndo: subject.canUndo }).filter((remark) => !remark.startsWith("Score: ")),
    ...record.warnings.slice(-5).map((warning) => oneLine(warning, 400)),
  ];
  const worthKnowing = lines.length > 0 && section("know", "Worth knowing", bullets(lines));
  return html`<div class="briefing">${worthKnowing}${whatNext(subject)}</div>`;
}

/** By the first words of the command. */
const MEANINGS: Record<string, string> = {
  "diff --all": "shows all that the loop changed",
  "diff --task": "shows what that task changed",
  "undo --task": "takes back one task, and keeps the later ones",
  merge: "brings the work onto your branch, if the checks pass there",
  note: "answers the question",
  undo: "puts the files back as they were before that iteration",
  restore: "puts the files as they were after that attempt",
  resume: "goes on from where the loop stopped",
  diff: "shows what the last iteration changed",
  log: "lists the iterations",
  status: "shows how the loop stands now",
  pause: "waits before the next iteration",
  stop: "ends the loop after this iteration",
  loop: "works through the plan",
  "/ralph_mode": "works through the plan",
  "/ux": "designs the interface",
  "/ux_validation": "checks the design against the contract",
};
const NEED_SNAPSHOTS = ["undo", "restore", "diff"];
const TAKE_A_LOOP = [...NEED_SNAPSHOTS, "log"];

/** The summary's own suggestions, less those that no longer work. */
function whatNext(subject: Subject): Content {
  const { record, prefix, running, isLast, canUndo } = subject;
  const commands = running
    ? ["status", record.paused ? "resume" : "pause", "stop"].map((verb) => `${prefix} ${verb}`)
    : nextSteps(record, prefix, "").split(" · ");
  const steps = commands.flatMap((command): [Content, Content][] => {
    const words = command.startsWith(`${prefix} `) ? command.slice(prefix.length + 1) : command;
    const verb = words.split(" ", 1)[0]!;
    const meaning = MEANINGS[words.split(" ", 2).join(" ")] ?? MEANINGS[verb] ?? [];
    if (verb === "report" || (NEED_SNAPSHOTS.includes(verb) && !canUndo)) return [];
    if (record.branch.end) return [[code(command), meaning]];
    if (TAKE_A_LOOP.includes(verb) || record.job.worktree) return [[code(commandFor(subject, words)), meaning]];
    return isLast ? [[code(command), meaning]] : [];
  });
  return steps.length > 0 && section("next", "What to type next", definitions("next", steps));
}
