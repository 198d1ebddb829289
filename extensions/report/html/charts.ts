// Positions are percentages, not a viewBox: a chart fits any width while its text and dots keep their size.
import type { Iteration } from "../../core/journal/iteration.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { formatCost, formatDuration } from "../../text/units.ts";
import type { Account } from "../account.ts";
import type { IterationAccount } from "../account/iterations.ts";
import { type Content, type Markup, anchorOf, html } from "./markup.ts";
import { type Scale, labelledNumbers, percent, scaleFor } from "./scale.ts";

interface Chart {
  id: string;
  title: string;
  /** The gist, in words. Each value is in the timeline too. */
  gist: string;
  scale: Scale;
  tickLabel(tick: number): string;
  columns: Columns;
  marks: Content;
  /** Each word, with the class of the marks that it explains. */
  legend: Map<string, string>;
}

/** So that a lone bar is no wall. */
const MIN_COLUMNS = 4;
const MANY_COLUMNS = 60;
const TIME_UNITS = [
  { ms: 60_000, name: "m" },
  { ms: 1000, name: "s" },
];

type Columns = ReturnType<typeof columnsFor>;

function columnsFor(first: number, last: number) {
  const slots = Math.max(MIN_COLUMNS, last - first + 1);
  const margin = (slots - (last - first + 1)) / 2;
  return {
    labels: labelledNumbers(first, last),
    crowded: slots > MANY_COLUMNS,
    width: 1 / slots,
    /** The middle of an iteration's column, moved by `offset` columns. */
    x: (number: number, offset = 0) => percent((margin + number - first + 0.5 + offset) / slots),
  };
}

/** Cost, and beside it the score or else the time. */
export function charts({ record, iterations }: Account): Content {
  if (iterations.length === 0) return false;
  const cost = iterations.some(({ costUsd }) => costUsd > 0) ? costChart(iterations) : undefined;
  const score = scoreChart(record);
  const shown = [cost, score, cost && score ? undefined : timeChart(iterations)].filter((chart) => chart !== undefined);
  return html`<section class="charts" aria-label="Charts">${shown.map(figure)}</section>`;
}

function costChart(iterations: IterationAccount[]): Chart {
  const chart = bars(iterations, ({ costUsd }) => costUsd, formatCost);
  const step = chart.scale.ticks[1] ?? 1;
  const decimals = Math.min(8, Math.max(2, Math.ceil(-Math.log10(step))));
  return { ...chart, id: "cost", title: "Cost per iteration", tickLabel: (usd) => `$${usd.toFixed(decimals)}` };
}

function timeChart(iterations: IterationAccount[]): Chart {
  const longest = Math.max(...iterations.map(({ durationMs }) => durationMs));
  const { ms, name } = TIME_UNITS.find((unit) => longest >= 2 * unit.ms) ?? { ms: 1, name: "ms" };
  const format = (units: number) => formatDuration(units * ms);
  const chart = bars(iterations, ({ durationMs }) => durationMs / ms, format);
  return { ...chart, id: "time", title: "Time per iteration", tickLabel: (units) => `${units}${name}` };
}

function bars(iterations: IterationAccount[], valueOf: (it: Iteration) => number, format: (value: number) => string) {
  const values = iterations.map(valueOf);
  const most = Math.max(...values);
  const scale = scaleFor([0, most || 1]);
  const columns = columnsFor(1, iterations.length);
  const filled = columns.crowded ? 1 : 0.64;
  const legend = new Map<string, string>();
  const marks = iterations.map((iteration, at) => {
    const { text: word, tone } = iteration.verdict;
    legend.set(word, tone);
    const [x, y] = [columns.x(iteration.number, -filled / 2), scale.y(values[at]!)];
    const [width, height] = [percent(columns.width * filled), percent(1 - y / 100)];
    const bar = html`<rect class="${tone}" x="${x}%" y="${y}%" width="${width}%" height="${height}%">
      <title>Iteration ${iteration.number}: ${format(values[at]!)}, ${word}</title>
    </rect>`;
    return linked(iteration.number, bar);
  });
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const gist = values.length === 1 ? format(most) : `${format(mean)} on average; at most ${format(most)}`;
  return { gist, scale, columns, marks, legend };
}

function scoreChart({ iterations, firstStanding, winner, job, mode }: LoopRecord): Chart | undefined {
  const start = { number: 0, score: firstStanding?.score, discarded: false };
  const points = [start, ...iterations].flatMap(({ number, score, discarded }) =>
    score !== undefined && Number.isFinite(score) ? [{ number, score, kept: !discarded || number === winner }] : [],
  );
  if (points.length === 0) return undefined;
  const scale = scaleFor(points.map(({ score }) => score));
  const columns = columnsFor(0, iterations.length);
  const legend = new Map<string, string>();
  const dots = points.map(({ number, score, kept }) => {
    const [kind, word] = number === 0 ? ["plain", "baseline"] : kept ? ["kept", "kept"] : ["dropped", "set aside"];
    legend.set(word, kind);
    const name = number === 0 ? `Baseline: ${score}` : `Iteration ${number}: ${score}, ${word}`;
    const [x, y, radius] = [columns.x(number), scale.y(score), columns.crowded ? 2 : 5];
    const dot = html`<circle class="${kind}" cx="${x}%" cy="${y}%" r="${radius}">
      <title>${name}</title>
    </circle>`;
    return number === 0 ? dot : linked(number, dot);
  });

  // A ratchet's best so far. Attempts do not build on each other, so no line joins them.
  const climb = mode === "ratchet" ? points.filter(({ kept }) => kept) : [];
  const path = climb.map(({ number, score }, at) =>
    at === 0 ? `M${columns.x(number)} ${scale.y(score)}` : `H${columns.x(number)}V${scale.y(score)}`,
  );
  const line =
    path.length > 0 &&
    html`<svg viewBox="0 0 100 100" preserveAspectRatio="none">
      <path d="${path}H${columns.x(iterations.length)}"></path>
    </svg>`;
  const gist = `${job.settings.minimize ? "Lower" : "Higher"} is better`;
  // A crowd of dots would hide the line.
  const marks = columns.crowded ? [dots, line] : [line, dots];
  return { id: "score", title: "Score", gist, scale, tickLabel: String, columns, marks, legend };
}

/** A short cut for the pointer only: a keyboard or screen reader gets every value from the timeline. */
function linked(number: number, mark: Markup): Markup {
  return html`<a href="#${anchorOf(number)}" tabindex="-1">${mark}</a>`;
}

function figure({ id, title, gist, scale, tickLabel, columns, marks, legend }: Chart): Markup {
  const grid = scale.ticks.map(scale.y).map((y) => html`<line x2="100%" y1="${y}%" y2="${y}%"></line>`);
  const numbers = columns.labels.map((at) => html`<text x="${columns.x(at)}%" y="100%" dy="20">${at}</text>`);
  const ticks = scale.ticks.toReversed().map((tick) => html`<span>${tickLabel(tick)}</span>`);
  const keys = [...legend].map(([word, kind]) => html`<span><i class="${kind}"></i>${word}</span>`);
  return html`<figure class="chart" id="${id}">
    <figcaption><b>${title}</b> <span class="quiet">${gist}</span></figcaption>
    <div class="plot">
      <div class="ticks" aria-hidden="true">${ticks}</div>
      <svg aria-hidden="true">${grid}${marks}${numbers}</svg>
    </div>
    <div class="legend" aria-hidden="true">${keys}</div>
  </figure>`;
}
