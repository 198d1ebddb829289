// The top of the page: how the loop stands, what to know and what to do.
import { clip, count, oneLine } from "../../text/text.ts";
import type { Account, Meter } from "../account.ts";
import { brokeAt } from "../account/iterations.ts";
import { type Group, type Row, taskLabel } from "../account/tasks.ts";
import {
  type Content,
  type Markup,
  anchorOf,
  atMost,
  bulletList,
  code,
  definitions,
  html,
  pageSection,
} from "./markup.ts";
import type { Subject } from "./subject.ts";
import { clock, day } from "./times.ts";

const REASON_BYTES = 2000;
/** Keeps the page within its size. */
const MOST_ROWS = 200;
/** What still works on a loop in the checkout once a later one has started. */
const FOR_EARLIER_LOOPS = ["undo", "restore", "diff", "log"];

export function header({ account, reader, projectName }: Subject): Markup {
  const { record, running, state, title, branch } = account;
  const reason = running
    ? `This page shows the loop as it stood at ${clock(reader.at)}.`
    : account.reason || account.progress;
  return html`<header>
    <p class="quiet">
      <bdi>${projectName}</bdi> · ${day(record.startedAt)}, ${clock(record.startedAt)}${branch && ` · ${branch}`}
    </p>
    <h1 class="${state.tone}">${title}</h1>
    <p class="reason">${clip(reason ?? "", REASON_BYTES)}</p>
    <dl class="totals">${totals(account)}</dl>
  </header>`;
}

function totals({ record, tally, spent: { time, cost, tokens } }: Account): Content {
  const { iterations, modelCalls, standing, firstStanding, job } = record;
  const { maxIterations, attempts } = job.settings;
  const total = (label: string, value: string | number, note?: Content) =>
    html`<div>
      <dt>${label}</dt>
      <dd>${value} <small>${note}</small></dd>
    </div>`;
  const of = ({ limit }: Meter) => limit && `of ${limit}`;
  const strikes = iterations.filter(({ strike }) => strike).length;
  const calls = !job.agentCommand && `in ${count(modelCalls, "call")}`;
  const noPrice = record.costUsd === 0 && record.tokens > 0 && "no price known";
  return [
    total(attempts ? "Attempts" : "Iterations", iterations.length, `of ${maxIterations}`),
    tally && total("Tasks done", tally.done, `of ${tally.total}`),
    standing.score !== undefined && total("Score", standing.score, `from ${firstStanding?.score ?? "none"}`),
    total("Time", time.used, of(time)),
    cost && total("Cost", cost.used, noPrice || of(cost)),
    tokens && total("Tokens", tokens.used, of(tokens) || calls),
    strikes > 0 && total("Strikes", strikes),
  ];
}

export function morning(groups: readonly Group[]): Content {
  const row = ({ about, says }: Row) =>
    html`<p>${about && html`<b><bdi>${oneLine(taskLabel(about), 120)}</bdi></b> `}${oneLine(says, 1000)}</p>`;
  const terms = groups
    .filter(({ rows }) => rows.length > 0)
    .map(
      ({ text, tone, rows }) =>
        html`<dt class="${tone}">${text}</dt>
          <dd>${atMost(MOST_ROWS, rows, (shown) => shown.map(row))}</dd>`,
    );
  return terms.length > 0 && html`<dl class="morning card">${terms}</dl>`;
}

export function briefing(subject: Subject): Markup {
  const { record, remarks } = subject.account;
  const link = (number: number, text: string) => html`<a href="#${anchorOf(number)}">${text}</a>`;
  const broke = brokeAt(record);
  const lines = [
    ...(broke ? [link(broke, `A check that had passed has failed since iteration ${broke}.`)] : []),
    ...(record.winner ? [link(record.winner, `Attempt ${record.winner} won.`)] : []),
    // The score is among the totals.
    ...Object.values({ ...remarks, score: [] }).flat(),
  ];
  const worthKnowing = lines.length > 0 && pageSection("know", "Worth knowing", bulletList(lines));
  return html`<div class="briefing">${worthKnowing}${whatNext(subject)}</div>`;
}

function whatNext({ account: { steps, record }, reader }: Subject): Content {
  const isEarlier = reader.loop && !record.job.worktree;
  const rows = steps
    .filter(({ verb = "" }) => verb !== "report" && (!isEarlier || FOR_EARLIER_LOOPS.includes(verb)))
    .map(({ command, meaning }): [Content, Content] => [code(command), meaning ?? []]);
  return rows.length > 0 && pageSection("next", "What to type next", definitions("next", rows));
}
