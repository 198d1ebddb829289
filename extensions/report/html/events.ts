import type { JournalEntry } from "../../core/journal/events.ts";
import type { Standing } from "../../core/journal/iteration.ts";
import { clip, count } from "../../text/text.ts";
import { type EventAccount, eventOf } from "../account/events.ts";
import { tasksDone } from "../account/tasks.ts";
import { checkResults } from "./checks.ts";
import { remarkList } from "./iteration.ts";
import { type Content, type Markup, code, html } from "./markup.ts";
import type { Draft } from "./subject.ts";

const TEXT_BYTES = 2500;

/** What the timeline says of an entry, if anything. Iterations have cards instead. */
export function eventLine(draft: Draft, entry: JournalEntry): Markup | undefined {
  if (entry.type === "baseline") return baseline(draft, entry.standing);
  const event = eventOf(entry, draft.account.record, draft.reader);
  if (!event) return undefined;
  // A hook's verdict is at the end of what it prints.
  const output = event.output && clip(event.output, TEXT_BYTES, entry.type === "commit-refused" ? "end" : "start");
  return line(event, output && html`<pre>${output}</pre>`);
}

/** With a body, the line unfolds. */
function line({ tone, lead, rest }: EventAccount, body: Content): Markup {
  const words = rest.map((part) =>
    typeof part === "string" ? clip(part, TEXT_BYTES) : "code" in part && code(clip(part.code, TEXT_BYTES)),
  );
  const summary = html`<div class="event"><b class="${tone}">${clip(lead, TEXT_BYTES)}</b><bdi>${words}</bdi></div>`;
  if (!body) return summary;
  return html`<details class="aside">
    <summary>${summary}</summary>
    <div class="body">${body}</div>
  </details>`;
}

function baseline(draft: Draft, { checks, objections, score, tasks }: Standing): Markup | undefined {
  const facts = [
    checks.length > 0 && `${checks.filter((check) => check.passed).length} of ${count(checks.length, "check")} passing`,
    score !== undefined && `score ${score}`,
    tasks && tasksDone(tasks),
  ].filter(Boolean);
  if (facts.length === 0) return undefined;
  const body = checks.length + objections.length > 0 && [remarkList(objections), checkResults(draft, checks)];
  return line({ tone: "plain", lead: "Baseline", rest: [`: ${facts.join(" · ")}`] }, body);
}
