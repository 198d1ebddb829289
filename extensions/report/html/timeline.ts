import type { JournalEntry } from "../../core/journal/events.ts";
import type { Iteration } from "../../core/journal/iteration.ts";
import { count } from "../../text/text.ts";
import { formatCost } from "../../text/units.ts";
import { type Round, inRounds } from "../account/agent-runs.ts";
import { typed } from "../account/steps.ts";
import { eventLine } from "./events.ts";
import { iterationCards } from "./iteration.ts";
import { type Content, type Markup, badge, code, gap, html, pageSection } from "./markup.ts";
import type { Draft } from "./subject.ts";
import { clock, day } from "./times.ts";

/** An agent can run into the guard hundreds of times. */
const ALIKE_IN_AN_ITERATION = 10;

export async function timeline(draft: Draft): Promise<Markup> {
  const cards = await iterationCards(draft);
  const steps = inRounds(draft.entries);
  const latestRounds = new Map(steps.flatMap((step) => (step.type === "round" ? [[step.worker, step] as const] : [])));
  let leftOut = 0;
  let today = "";

  function fitted(markup: Markup | undefined): Markup | undefined {
    const kept = markup && draft.room.fit("events", markup);
    if (markup && !kept) leftOut++;
    return kept;
  }

  function round(step: Round): Content {
    const { open } = (step.worker && draft.account.record.workers.get(step.worker)) || draft.account.record.main;
    const isOpen = step === latestRounds.get(step.worker) && open !== undefined;
    const { iteration, during } = step;
    const card = iteration ? cards.get(iteration.number) : unfinishedCard(draft, step, isOpen);
    const { shown, more } = withoutFloods(iteration ? withoutOwnSave(during, iteration) : during);
    const events = shown.flatMap((entry) => fitted(eventLine(draft, entry)) ?? []);
    const rest = more > 0 && gap(`And ${more} more like these; the journal has them.`);
    return [card, events.length > 0 && html`<div class="during">${events}${rest}</div>`];
  }

  function item(at: string, kind: string, content: Content): Markup {
    const previous = today;
    today = new Date(at).toDateString();
    return html`${previous !== "" && previous !== today && html`<li class="day">${day(at)}</li>`}
      <li class="${kind}">
        <time datetime="${at}">${clock(at)}</time>
        <div>${content}</div>
      </li>`;
  }

  const items = steps.map((step) => {
    if (step.type === "round") return item(step.at, "round", round(step));
    const event = eventLine(draft, step);
    return fitted(event && item(step.at, "moment", event));
  });
  const list = html`<ol class="timeline">
    ${items}
  </ol>`;
  const rest = leftOut > 0 && gap(`No room on this page for ${count(leftOut, "later event")}; the journal has them.`);
  return pageSection("timeline", "Timeline", list, rest);
}

/** The card of an iteration that was set aside says how to get its files back, so the save that holds them is no news. */
function withoutOwnSave(during: JournalEntry[], { discarded, changes, putBack }: Iteration): JournalEntry[] {
  const hasOwn = discarded && (changes.length > 0 || putBack.length === 0);
  const own = hasOwn && during.findLast(({ type }) => type === "saved");
  return during.filter((entry) => entry !== own && !(entry.type === "saved" && entry.save.task));
}

function withoutFloods(entries: readonly JournalEntry[]): { shown: JournalEntry[]; more: number } {
  const seen = { "blocked-call": 0, wait: 0 };
  const shown = entries.filter(
    ({ type }) => (type !== "blocked-call" && type !== "wait") || ++seen[type] <= ALIKE_IN_AN_ITERATION,
  );
  return { shown, more: entries.length - shown.length };
}

/** `isOpen`: the loop has neither ended nor been resumed since it began. */
function unfinishedCard({ account, reader }: Draft, { number, during, worker }: Round, isOpen: boolean): Markup {
  const cost = during.reduce((sum, entry) => sum + (entry.type === "usage" ? entry.costUsd : 0), 0);
  const underWay = isOpen && account.running;
  const diff = isOpen &&
    !worker &&
    account.canUndo && [code(typed(reader, "diff", number)), " shows any changes since it began."];
  return html`<div class="card unfinished">
    <span class="number">${number}</span>
    ${badge({ text: underWay ? "running" : "cut off", tone: "plain" })}
    <span class="what">${underWay ? "Under way." : "It did not finish."} ${diff}</span>
    <span class="figures"
      >${worker && html`<span>worker ${worker}</span>`} ${cost > 0 && html`<span>${formatCost(cost)}</span>`}</span
    >
  </div>`;
}
