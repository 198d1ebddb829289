import { type LoopRecord, elapsedMs } from "../../core/journal/record.ts";
import { clip, count, oneLine } from "../../core/text/text.ts";
import { formatCost, formatDuration, formatTokens } from "../../core/text/units.ts";
import { headline, isSuccess, remarks } from "../summary.ts";
import { brokeAt } from "../table.ts";
import { type Content, type Markup, type Tone, bullets, html } from "./markup.ts";
import { whatNext } from "./next-steps.ts";
import type { Subject } from "./subject.ts";
import { clock, day } from "./times.ts";
import { anchorOf } from "./verdict.ts";

const REASON_BYTES = 2000;

/** The summary's headline, less the figures after it. */
export function titleOf({ record, running }: Subject): string {
  if (!running) return headline(record).split(" · ", 1)[0]!;
  return `${record.paused ? "‖ Paused" : "● Running"} after ${count(record.iterations.length, "iteration")}`;
}

function toneOf({ record: { ending }, running }: Subject): Tone {
  if (running || ending?.outcome === "stopped") return "plain";
  if (!ending || ending.outcome === "blocked" || (ending.outcome === "complete" && !ending.verified)) return "warn";
  return isSuccess(ending) ? "good" : "bad";
}

export function header(subject: Subject): Markup {
  const { record, running, projectName, now } = subject;
  const reason = running
    ? `This page shows the loop as it stood at ${clock(now)}.`
    : (record.ending?.reason ?? "Its process ended before the loop did.");
  return html`<header>
    <p class="quiet"><bdi>${projectName}</bdi> · ${day(record.startedAt)}, ${clock(record.startedAt)}</p>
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
  const noPrice = costUsd === 0 && tokens > 0 && "no price known";
  return [
    total(attempts ? "Attempts" : "Iterations", iterations.length, of(maxIterations, String)),
    standing.tasks && total("Tasks done", standing.tasks.done, of(standing.tasks.total, String)),
    standing.score !== undefined && total("Score", standing.score, `from ${firstStanding?.score ?? "none"}`),
    total("Time", formatDuration(time), of(maxTime, formatDuration)),
    // Another agent program does not say what it spends.
    !job.agentCommand && [
      total("Cost", formatCost(costUsd), noPrice || of(maxCost, formatCost)),
      total("Tokens", formatTokens(tokens), of(maxTokens, formatTokens) || `in ${count(modelCalls, "call")}`),
    ],
    strikes > 0 && total("Strikes", strikes),
  ];
}

/** What to know and what to do, before any detail. */
export function briefing(subject: Subject): Markup {
  const { record } = subject;
  const lines = [
    ...landmarks(record),
    // These have places of their own on the page.
    ...remarks(record).filter((remark) => !/^(Score:|Failed task) /.test(remark)),
    ...record.warnings.slice(-5).map((warning) => oneLine(warning, 400)),
  ];
  const worthKnowing =
    lines.length > 0 &&
    html`<section aria-labelledby="know">
      <h2 id="know">Worth knowing</h2>
      ${bullets(lines)}
    </section>`;
  return html`<div class="briefing">${worthKnowing}${whatNext(subject)}</div>`;
}

function landmarks(record: LoopRecord): Markup[] {
  const link = (number: number | undefined, text: string) =>
    number === undefined ? [] : [html`<a href="#${anchorOf(number)}">${text}</a>`];
  const broke = brokeAt(record);
  return [
    ...link(broke, `A check that had passed has failed since iteration ${broke}.`),
    ...link(record.winner, `Attempt ${record.winner} won.`),
  ];
}
