import type { Iteration } from "../../core/journal/iteration.ts";
import { feedbackOn } from "../../core/project/qa.ts";
import { clip, count, oneLine, someOf } from "../../text/text.ts";
import { formatCost, formatDuration, formatTokens } from "../../text/units.ts";
import type { IterationAccount } from "../account/iterations.ts";
import { typed } from "../account/steps.ts";
import { tasksDone } from "../account/tasks.ts";
import { proofLines } from "../account/verdicts.ts";
import { checkResults } from "./checks.ts";
import { changedFiles, lineCounts } from "./files.ts";
import { type Content, type Markup, anchorOf, atMost, badge, bulletList, code, gap, html, revealed } from "./markup.ts";
import { qaResult } from "./qa.ts";
import type { Draft } from "./subject.ts";

/** Each costs two git processes. */
const ITERATIONS_WITH_DIFFS = 200;
const MAX_REMARKS = 30;
const REMARK_BYTES = 3000;

/** Every iteration's card, by number. Those that a reader looks for first get room first, then the newest. */
export async function iterationCards(draft: Draft): Promise<Map<number, Markup>> {
  const { iterations, record } = draft.account;
  const isTelling = ({ number, brokeHere }: IterationAccount) =>
    brokeHere || number === (record.winner ?? iterations.at(-1)?.number);
  const byInterest = new Set([...iterations.filter(isTelling), ...iterations.toReversed()]);
  const cards = new Map<number, Markup>();
  let withChanges = 0;
  for (const iteration of byInterest) {
    const { number, changes } = iteration;
    if (changes.length > 0) withChanges++;
    const body = draft.room.has("text") && (await details(draft, iteration, withChanges <= ITERATIONS_WITH_DIFFS));
    const fitted = body && draft.room.fit("text", body);
    const card = html`<details class="card" id="iteration-${number}" ${isTelling(iteration) && "open"}>
      <summary>${row(draft, iteration)}</summary>
      <div class="body" id="${anchorOf(number)}">
        ${fitted || gap("No room on this page for its details; the journal has them.")}
      </div>
    </details>`;
    cards.set(number, card);
  }
  return cards;
}

function row({ account }: Draft, iteration: IterationAccount): Markup {
  const { number, title, verdict, changes, lines, worker, model, costUsd, durationMs } = iteration;
  const calls = iteration.calls.filter((call) => call !== verdict);
  return html`<span class="number">${number}</span> ${badge(verdict)}
    <span class="what">
      <bdi>${oneLine(title, 200)}</bdi>
      ${iteration.brokeHere && html`<strong class="mark bad">broke here</strong>`}
      ${iteration.isWinner && html`<strong class="mark good">winner</strong>`}
      ${calls.map(({ text, tone }) => html`<span class="call ${tone}">${oneLine(text, 160)}</span> `)}
    </span>
    <span class="figures">
      <span> ${changes.length > 0 ? count(changes.length, "file") : "no change"} ${lineCounts(lines)} </span>
      ${worker && html`<span>worker ${worker}</span>`} ${model && html`<span>${model}</span>`}
      ${account.record.costUsd > 0 && html`<span>${formatCost(costUsd)}</span>`}
      <span>${formatDuration(durationMs)}</span>
    </span>`;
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
    await changedFiles(draft, iteration, { withDiffs, seeAll: typed(draft.reader, "diff", iteration.number) }),
    footnote(draft, iteration),
  ]}`;
}

function footnote({ account, reader }: Draft, { number, changes, tokens, tasks, discarded }: Iteration): Content {
  const [verb, effect] = discarded ? ["restore", "brings these files back"] : ["undo", "goes back to before this"];
  const canMove = account.canUndo && !account.running && changes.length > 0;
  const facts = [
    tokens > 0 && `${formatTokens(tokens)} tokens`,
    tasks && tasksDone(tasks),
    canMove && html`${code(typed(reader, verb, number))} ${effect}`,
  ].filter(Boolean);
  return facts.length > 0 && html`<p class="footnote">${facts.map((fact, at) => [at > 0 && " · ", fact])}</p>`;
}

function remarksOn(iteration: Iteration): string[] {
  const { blocked, strike, putBack, editedTests, objections, feedback, qa, judgement } = iteration;
  // QA's findings have their own section.
  const findings = qa?.layers.flatMap(feedbackOn) ?? [];
  const remarks = [
    blocked !== undefined && `The agent needs a person: ${blocked}`,
    strike && `Strike ${strike.count}: ${strike.reason}`,
    ...putBack.map(({ path, reason }) => `Put back ${revealed(path)}: ${reason}`),
    editedTests.length > 0 && `Existing tests edited: ${someOf(editedTests.map(revealed))}`,
    ...proofLines(iteration, REMARK_BYTES),
    judgement && judgement.tests.length > 1 && `Proven by: ${judgement.tests.join("; ")}`,
    ...objections,
    ...feedback.filter((text) => !findings.includes(text)),
  ];
  return [...new Set(remarks.filter((remark) => typeof remark === "string"))];
}

export function remarkList(remarks: readonly string[]): Content {
  return atMost(MAX_REMARKS, remarks, (shown) => bulletList(shown.map((remark) => clip(remark, REMARK_BYTES))));
}
