// How far an ending can be trusted, in words: what was disputed, reviewed or never checked.
import type { Iteration, Standing } from "../core/journal/events.ts";
import type { Job } from "../core/journal/job.ts";
import type { Judgement } from "../core/journal/judgement.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { acceptances, movedSinceJudged } from "../core/rules/results.ts";
import { patternFor } from "../core/rules/strikes.ts";
import { STATUS_WORDS, withoutMarkers } from "../core/rules/summaries.ts";
import { knowsCost } from "../core/rules/usage.ts";
import { count, oneLine, someOf, wholeCommand } from "../core/text/text.ts";
import { formatCost, formatTokens } from "../core/text/units.ts";
import { shellQuote } from "../system/programs.ts";

const QUOTE_LENGTH = 400;
const SHOWN = 5;

/** Every verdict that the files in place rest on. */
const verdictsInPlace = (record: LoopRecord): Standing[] => [...new Set([...acceptances(record), record.standing])];

export function disputedIn(record: LoopRecord): string[] {
  const texts = verdictsInPlace(record).flatMap(({ disputes = [] }) => disputes.map(({ text }) => text));
  return record.ending?.disputed ?? [...new Set(texts)];
}

export function nothingChecks({ testCommand }: Job): string | undefined {
  if (!testCommand) return undefined;
  const quoted = /["$`\\!]/.test(testCommand) ? shellQuote(testCommand) : `"${testCommand}"`;
  return `Nothing checks this loop. Try --check ${wholeCommand(quoted)}.`;
}

function quote(label: string, iteration?: Iteration): string[] {
  const words = oneLine(withoutMarkers(iteration?.closingWords ?? ""), QUOTE_LENGTH);
  return words ? [`${label}: "${words}"`] : [];
}

/** What was disputed, and the reviewer's verdict with its reason. */
export function judgementLines({ disputes = [], review }: Standing, length = QUOTE_LENGTH): string[] {
  return [
    ...disputes.map(({ text }) => `Disputed: ${oneLine(text, length)}`),
    ...(review ? [`The reviewer says ${review.verdict}: ${oneLine(review.reason, length) || "(no reason)"}`] : []),
  ];
}

/** `not tested: cli.js changed, and no test did`. What was reviewed keeps its reason. */
export function proofWords({ status, inPlaceOf, reason }: Judgement): string {
  const words = inPlaceOf ? `reviewed, ${STATUS_WORDS[inPlaceOf]}` : STATUS_WORDS[status];
  return `${words}: ${reason}`;
}

export const proofLine = (judgement: Judgement) => proofWords(judgement).replace(/^./, (first) => first.toUpperCase());

/** How the user allows what the loop has put back or refused. */
export function unprotectHints(job: Job, putBack: readonly string[], { objectors }: Standing): string[] {
  const paths = [...new Set(putBack)];
  const flags = paths.slice(0, 3).map((path) => `--unprotect "${patternFor(path, job.prefix)}"`);
  return [
    ...(paths.length > 0 ? [`If the job has to change what was put back, allow that with ${flags.join(" ")}.`] : []),
    ...(objectors?.includes("skips") ? ["If the job has to skip a test, name its file with --unprotect."] : []),
  ];
}

function verdictLines(record: LoopRecord): string[] {
  const { iterations, standing } = record;
  const telling = verdictsInPlace(record).filter(
    (judged) => judged.disputes ?? (judged === standing ? judged.review : judged.review?.verdict === "UNSURE"),
  );
  const lines = telling.slice(-SHOWN).flatMap((judged) => {
    // A baseline has no words of its own.
    const iteration = iterations.find((other) => other === judged);
    const isUnsettled = judged.disputes && judged.review?.verdict !== "PASS";
    const said = isUnsettled ? quote("The agent says", iteration ?? iterations.at(-1)) : [];
    const task = iteration?.task ? `${oneLine(iteration.task.title, 60)} · ` : "";
    return [...judgementLines(judged), ...said].map((line) => task + line);
  });
  const more = telling.length - SHOWN;
  return more > 0 ? [...lines, `The log has ${count(more, "earlier verdict")} of this kind.`] : lines;
}

function closingRunLine({ ending }: LoopRecord): string | undefined {
  if (!ending?.closingRun) return undefined;
  const { command, passed, headline, log } = ending.closingRun;
  const result = passed ? "passes" : `fails: ${oneLine(headline)} (all of it is in ${log})`;
  return `Run once at the end, only to let you know: ${wholeCommand(command)} ${result}`;
}

/** For the summary, `status` and the report alike. */
export function assuranceLines(record: LoopRecord): string[] {
  const { ending, iterations, winner, reviewUsage, job } = record;
  const lastWords = winner
    ? iterations[winner - 1]
    : iterations.findLast(({ closingWords }) => withoutMarkers(closingWords).trim());
  const lines = [
    record.main.overlay &&
      `Your originals lie over the agent's version of ${oneLine(someOf(record.main.overlay.paths))} for one run. After a crash, resume puts it back.`,
    movedSinceJudged(record) &&
      `Since the ${oneLine(record.saves.findLast(({ byHand }) => byHand)?.why ?? "undo")}, the files are no longer those that were judged.`,
    ...(ending?.outcome === "finished" ? quote("The agent's last words", lastWords) : []),
    ...verdictLines(record),
    ending?.outcome === "blocked" &&
      record.standing.review?.verdict === "FAIL" &&
      "If the job does call for this, say so in a note, or resume with --unprotect FILE or --no-review.",
    reviewUsage &&
      `Reviews: ${knowsCost(record) ? `${formatCost(reviewUsage.costUsd)} and ` : ""}${formatTokens(reviewUsage.tokens)} tokens of the total`,
    closingRunLine(record),
    nothingChecks(job),
  ];
  return lines.filter((line) => typeof line === "string");
}
