import type { Iteration } from "../../core/journal/events.ts";
import { callsOn, summaryOf } from "../../core/rules/summaries.ts";
import { clip, count, oneLine, someOf } from "../../core/text/text.ts";
import { formatCost, formatDuration, formatTokens } from "../../core/text/units.ts";
import { judgementLines, proofLine } from "../assurance.ts";
import { brokeAt } from "../table.ts";
import { checkResults } from "./checks.ts";
import { changedFiles, lineCounts } from "./files.ts";
import { type Content, type Markup, type Tone, badge, bullets, code, gap, html, revealed } from "./markup.ts";
import { qaResult } from "./qa.ts";
import { type Draft, commandFor } from "./subject.ts";
import { anchorOf, verdict } from "./verdict.ts";

/** Each costs two git processes. */
const ITERATIONS_WITH_DIFFS = 200;
const MAX_REMARKS = 30;
const REMARK_BYTES = 3000;

/** Every iteration's card, by number. Those that a reader looks for first get room first, then the newest. */
export async function iterationCards(draft: Draft): Promise<Map<number, Markup>> {
  const { iterations, winner } = draft.record;
  const broke = brokeAt(draft.record);
  const telling = [broke, winner ?? iterations.at(-1)?.number];
  const isTelling = ({ number }: Iteration) => telling.includes(number);
  const byInterest = new Set([...iterations.filter(isTelling), ...iterations.toReversed()]);
  const cards = new Map<number, Markup>();
  let withChanges = 0;
  for (const iteration of byInterest) {
    const { number, changes } = iteration;
    if (changes.length > 0) withChanges++;
    const body = draft.room.has("text") && (await details(draft, iteration, withChanges <= ITERATIONS_WITH_DIFFS));
    const fitted = body && draft.room.fit("text", body);
    const card = html`<details class="card" id="iteration-${number}" ${isTelling(iteration) && "open"}>
      <summary>${row(draft, iteration, number === broke)}</summary>
      <div class="body" id="${anchorOf(number)}">
        ${fitted || gap("No room on this page for its details; the journal has them.")}
      </div>
    </details>`;
    cards.set(number, card);
  }
  return cards;
}

function row({ record }: Draft, iteration: Iteration, brokeHere: boolean): Markup {
  const { number, changes, task, costUsd, durationMs } = iteration;
  const { word, tone } = verdict(record, iteration);
  const isWinner = number === record.winner;
  const calls = callsOn({ ...iteration, discarded: iteration.discarded && !isWinner }).filter((call) => call !== word);
  const lines = (field: "added" | "removed") => changes.reduce((sum, change) => sum + change[field], 0);
  return html`<span class="number">${number}</span> ${badge(word, tone)}
    <span class="what">
      <bdi>${oneLine(task?.title ?? summaryOf(iteration), 200)}</bdi>
      ${brokeHere && html`<strong class="mark bad">broke here</strong>`}
      ${isWinner && html`<strong class="mark good">winner</strong>`}
      ${calls.map((call) => html`<span class="call ${toneOfCall(call)}">${oneLine(call, 160)}</span> `)}
    </span>
    <span class="figures">
      <span>
        ${changes.length > 0 ? count(changes.length, "file") : "no change"}
        ${lineCounts(lines("added"), lines("removed"))}
      </span>
      ${iteration.worker && html`<span>worker ${iteration.worker}</span>`}
      ${iteration.model && html`<span>${iteration.model}</span>`}
      ${record.costUsd > 0 && html`<span>${formatCost(costUsd)}</span>`}
      <span>${formatDuration(durationMs)}</span>
    </span>`;
}

function toneOfCall(call: string): Tone {
  if (call === "task done") return "good";
  return /^(strike|claim refused|put back|flaky|disputed|review (FAIL|UNSURE)|task done, (disputed|not tested))/.test(
    call,
  )
    ? "warn"
    : "plain";
}

async function details(draft: Draft, iteration: Iteration, withDiffs: boolean): Promise<Markup> {
  const { closingWords, checks, task, qa } = iteration;
  const remarks = remarksOn(iteration);
  return html`${[
    html`<h3>Closing words</h3>`,
    closingWords ? html`<pre class="words">${closingWords}</pre>` : gap("The agent left none."),
    remarks.length > 0 && [html`<h3>The loop's calls</h3>`, remarkList(remarks)],
    checkResults(draft, task?.verification ? [...checks, task.verification] : checks),
    qa && qaResult(draft, qa),
    await changedFiles(draft, iteration, withDiffs),
    footnote(draft, iteration),
  ]}`;
}

function footnote(draft: Draft, { number, changes, tokens, tasks, discarded }: Iteration): Content {
  const [verb, effect] = discarded ? ["restore", "brings these files back"] : ["undo", "goes back to before this"];
  const canMove = draft.canUndo && !draft.running && changes.length > 0;
  const facts = [
    tokens > 0 && `${formatTokens(tokens)} tokens`,
    tasks && `${tasks.done} of ${count(tasks.total, "task")} done`,
    canMove && html`${code(commandFor(draft, `${verb} ${number}`))} ${effect}`,
  ].filter(Boolean);
  return facts.length > 0 && html`<p class="footnote">${facts.map((fact, at) => [at > 0 && " · ", fact])}</p>`;
}

function remarksOn(iteration: Iteration): string[] {
  const { blocked, strike, putBack, editedTests, objections, feedback, qa, judgement, disputes } = iteration;
  // QA's findings have their own section.
  const findings = qa?.layers.flatMap((layer) => layer.findings) ?? [];
  const remarks = [
    blocked !== undefined && `The agent needs a person: ${blocked}`,
    strike && `Strike ${strike.count}: ${strike.reason}`,
    ...putBack.map(({ path, reason }) => `Put back ${revealed(path)}: ${reason}`),
    editedTests.length > 0 && `Existing tests edited: ${someOf(editedTests.map(revealed))}`,
    ...judgementLines(iteration, REMARK_BYTES),
    judgement && !disputes && proofLine(judgement),
    judgement && judgement.tests.length > 1 && `Proven by: ${judgement.tests.join("; ")}`,
    ...objections,
    ...feedback.filter((text) => !findings.some((finding) => text.endsWith(finding))),
  ];
  return [...new Set(remarks.filter((remark) => typeof remark === "string"))];
}

export function remarkList(remarks: readonly string[]): Content {
  return [
    bullets(remarks.slice(0, MAX_REMARKS).map((remark) => clip(remark, REMARK_BYTES))),
    remarks.length > MAX_REMARKS && gap(`And ${remarks.length - MAX_REMARKS} more.`),
  ];
}
