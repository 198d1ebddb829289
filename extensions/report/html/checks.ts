import type { CheckResult } from "../../core/journal/check.ts";
import { oneLine, plain, wholeCommand } from "../../text/text.ts";
import { formatDuration } from "../../text/units.ts";
import { FAIL, FLAKY, PASS } from "../account/verdicts.ts";
import { type Content, type Markup, badge, code, gap, html, revealed } from "./markup.ts";
import type { Draft } from "./subject.ts";

const LOG_START_BYTES = 8_000;
const LOG_END_BYTES = 24_000;
/** Longer output starts folded, behind the line that names the failure. */
const UNFOLDED_LINES = 12;

const ENDINGS: Record<Exclude<CheckResult["ending"], "exited">, string> = {
  "no-tests": "no test ran",
  timeout: "timed out",
  killed: "killed",
  aborted: "interrupted",
  "not-started": "did not start",
};

export function checkResults(draft: Draft, checks: readonly CheckResult[]): Content {
  return checks.length > 0 && [html`<h3>Checks</h3>`, checks.map((check) => checkResult(draft, check))];
}

function checkResult(draft: Draft, check: CheckResult): Markup {
  const { command, passed, ending, exitCode, durationMs, excerpt, headline, flaky } = check;
  const facts = [ending === "exited" ? `exit ${exitCode}` : ENDINGS[ending], formatDuration(durationMs)];
  const isLong = excerpt.trim().split("\n").length > UNFOLDED_LINES;
  return html`<details class="check" ${!passed && !isLong && "open"}>
    <summary>
      ${badge(passed ? PASS : FAIL)}
      <code class="name">${wholeCommand(command)}</code>
      <span class="quiet">${flaky && badge(FLAKY)} ${facts.join(" · ")}</span>
      ${!passed && isLong && html`<code class="headline bad">${oneLine(headline, 300)}</code>`}
    </summary>
    ${excerpt.trim() === "" ? gap("It printed nothing.") : [html`<pre>${excerpt}</pre>`, wholeLog(draft, check)]}
  </details>`;
}

/** Nothing when the excerpt is all that the command printed. */
function wholeLog({ sources, room }: Draft, check: CheckResult): Content {
  const log = sources.log(check.log, LOG_START_BYTES, LOG_END_BYTES);
  if (!log) return gap("The log is gone.");
  const { path, start, skippedBytes, end } = log;
  if (skippedBytes === 0 && oneLine(start) === oneLine(check.excerpt)) return false;
  const where = code(revealed(path));
  const noRoom = gap("No room on this page for the log; it is in ", where, ".");
  if (!room.has("logs")) return noRoom;
  const skipped = `${skippedBytes.toLocaleString("en")} bytes are left out here; the whole log is in `;
  const markup = html`<details class="log">
    <summary>${skippedBytes > 0 ? "Start and end of the log" : "Whole log"}</summary>
    <pre>${plain(start).trimEnd()}</pre>
    ${skippedBytes > 0 && [gap(skipped, where, "."), html`<pre>${plain(end).trimEnd()}</pre>`]}
  </details>`;
  return room.fit("logs", markup) ?? noRoom;
}
