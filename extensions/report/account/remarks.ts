// What a reader should know of a loop besides its tasks and iterations.
import type { Iteration, Standing } from "../../core/journal/iteration.ts";
import type { Save } from "../../core/journal/save.ts";
import type { Job } from "../../core/journal/job.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { isUndone, lastByHand } from "../../core/journal/runs.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { tookOneCommit } from "../../core/journal/upgrade.ts";
import { acceptances, isTakenBack, movedSinceJudged } from "../../core/rules/results.ts";
import { patternFor } from "../../core/rules/strikes.ts";
import { withoutMarkers } from "../../core/rules/summaries.ts";
import { count, oneLine, someOf, wholeCommand } from "../../text/text.ts";
import { formatCost, formatTokens } from "../../text/units.ts";
import { eventOf, heldBy, saveSentence, sentenceOf, tookAway } from "./events.ts";
import { knowsCost } from "./iterations.ts";
import { nothingChecks } from "./job.ts";
import type { Audience } from "./steps.ts";
import { unheardLines } from "./unheard.ts";
import { judgementLines, stayed } from "./verdicts.ts";

const LINE_LENGTH = 400;
const VERDICTS_SHOWN = 5;
const SAVES_SHOWN = 10;
const WARNINGS_SHOWN = 8;

/** Lines of text by topic, in the order in which they are shown. */
export type Remarks = Record<
  "plan" | "unheard" | "trust" | "failures" | "score" | "besides" | "saves" | "refusedCommit" | "warnings",
  string[]
>;

const lines = (all: (string | false | undefined)[], length = LINE_LENGTH) =>
  all.flatMap((line) => (line ? [oneLine(line, length)] : []));

export function remarksOf(record: LoopRecord, reader: Audience): Remarks {
  const { iterations, standing, firstStanding, refusedCommit, branch, warnings, listed } = record;
  const refusal = refusedCommit && !branch.end && eventOf({ ...refusedCommit, type: "commit-refused" }, record, reader);
  return {
    plan: iterations.at(-1)?.planned?.lines ?? [],
    unheard: reader.running ? [] : unheardLines(record),
    trust: trust(record),
    failures: failures(record),
    score: lines([standing.score !== undefined && `Score: ${firstStanding?.score ?? "none"} → ${standing.score}`]),
    besides: besides(record),
    saves: record.canUndo && !reader.snapshotsGone ? saves(record, reader.prefix) : [],
    refusedCommit: refusal ? [sentenceOf(refusal)] : [],
    warnings: lines(warnings.filter((text) => !listed.some((other) => other.text === text)).slice(-WARNINGS_SHOWN)),
  };
}

/** Every verdict that the files in place rest on. */
function verdictsInPlace(record: LoopRecord): Standing[] {
  const gone = new Set<Standing>(acceptances(record).filter((accepted) => isTakenBack(record, accepted)));
  return [...new Set([...acceptances(record), record.standing])].filter((verdict) => !gone.has(verdict));
}

export function disputedIn(record: LoopRecord): string[] {
  const texts = verdictsInPlace(record).flatMap(({ disputes = [] }) => disputes.map(({ text }) => text));
  return record.ending?.disputed ?? [...new Set(texts)];
}

/** How far an ending can be trusted: what was disputed, reviewed or never checked. */
function trust(record: LoopRecord): string[] {
  const { ending, iterations, winner, reviewUsage, job, standing } = record;
  const { overlay } = record.main;
  const lastWords = winner
    ? iterations[winner - 1]
    : iterations.findLast(({ closingWords }) => withoutMarkers(closingWords).trim());
  const run = ending?.closingRun;
  const result = run && (run.passed ? "passes" : `fails: ${oneLine(run.headline)} (all of it is in ${run.log})`);
  return [
    overlay &&
      `Your originals lie over the agent's version of ${oneLine(someOf(overlay.paths))} for one run. After a crash, resume puts it back.`,
    movedSinceJudged(record) &&
      `Since the ${oneLine(lastByHand(record)?.save?.why ?? "undo")}, the files are no longer those that were judged.`,
    ...(ending?.outcome === "finished" ? quote("The agent's last words", lastWords) : []),
    ...verdictLines(record),
    ending?.outcome === "blocked" &&
      standing.review?.verdict === "FAIL" &&
      "If the job does call for this, say so in a note, or resume with --unprotect FILE or --no-review.",
    reviewUsage &&
      `Reviews: ${knowsCost(record) ? `${formatCost(reviewUsage.costUsd)} and ` : ""}${formatTokens(reviewUsage.tokens)} tokens of the total`,
    run && `Run once at the end, only to let you know: ${wholeCommand(run.command)} ${result}`,
    nothingChecks(job),
  ].filter((line) => typeof line === "string");
}

function quote(label: string, iteration?: Iteration): string[] {
  const words = oneLine(withoutMarkers(iteration?.closingWords ?? ""), LINE_LENGTH);
  return words ? [`${label}: "${words}"`] : [];
}

function verdictLines(record: LoopRecord): string[] {
  const { iterations, standing } = record;
  const telling = verdictsInPlace(record).filter(
    (judged) => judged.disputes ?? (judged === standing ? judged.review : judged.review?.verdict === "UNSURE"),
  );
  const shown = telling.slice(-VERDICTS_SHOWN).flatMap((judged) => {
    // A baseline has no words of its own.
    const iteration = iterations.find((other) => other === judged);
    const isUnsettled = judged.disputes && judged.review?.verdict !== "PASS";
    const said = isUnsettled ? quote("The agent says", iteration ?? iterations.at(-1)) : [];
    const task = iteration?.task ? `${oneLine(iteration.task.title, 60)} · ` : "";
    return [...judgementLines(judged), ...said].map((line) => task + line);
  });
  const more = telling.length - VERDICTS_SHOWN;
  return more > 0 ? [...shown, `The log has ${count(more, "earlier verdict")} of this kind.`] : shown;
}

function failures(record: LoopRecord): string[] {
  const { iterations, standing, ending } = record;
  const last = iterations.at(-1);
  const marker = !last?.claimed && ending?.outcome !== "complete" && last?.ignoredMarker;
  const refusedBy = last?.task?.verdict === "refused" ? last.task.verification : undefined;
  const failure = [refusedBy, ...standing.checks].find((check) => check?.passed === false);
  return lines([
    marker && `The agent's last ${marker} did not count: it was quoted, in code or part of a sentence.`,
    failure && `Last failure: ${failure.headline}`,
    ...objections(record),
  ]);
}

/** What the agent is told of a dispute or a review says the same as the lines on them, and that of a merge is an order. */
function objections({ standing, branch }: LoopRecord): string[] {
  if (standing.disputes || standing.review) return [];
  if (!standing.objectors?.includes("merge")) return standing.objections.slice(0, 3);
  const conflicts = branch.failure?.conflicts ?? [];
  const where = conflicts.length > 0 ? `: it conflicted in ${someOf(conflicts)}` : "";
  return [`The merge with your commits is not mended${where}.`];
}

function besides(record: LoopRecord): string[] {
  const { iterations, standing, blockedCalls } = record;
  const kept = iterations.filter((iteration) => stayed(record, iteration) && !isUndone(record, iteration.number));
  const browser = kept
    .flatMap(({ qa }) => qa?.layers ?? [])
    .findLast(({ name, status }) => name === "visual_semantic" && status !== "skipped");
  const putBack = iterations.flatMap((iteration) => iteration.putBack.map(({ path }) => path));
  const lists: Record<string, string[]> = {
    "Neither done nor picked": standing.tasks?.passedOver ?? [],
    "Put back": putBack,
    "New files committed": stillCommitted(record, kept),
    "Existing tests edited": stillEdited(kept),
  };
  for (const { label, names } of record.listed) lists[label] = [...(lists[label] ?? []), ...names];
  return lines([
    ...Object.entries(lists).map(([label, names]) => names.length > 0 && `${label}: ${someOf([...new Set(names)])}`),
    ...unprotectHints(record.job, putBack, standing),
    browser?.note && `QA in the browser: ${browser.note}`,
    blockedCalls > 0 && `The guard blocked ${count(blockedCalls, "call")}.`,
  ]);
}

/** In the checkout an undo leaves the commits as they are. From a worktree, undone work goes nowhere. */
function stillCommitted({ committed, iterations, job }: LoopRecord, kept: readonly Iteration[]): string[] {
  const pathsIn = (some: readonly Iteration[]) => new Set(some.flatMap(({ changes }) => pathsOf(changes)));
  const [ever, still] = [pathsIn(iterations), pathsIn(kept)];
  return job.worktree ? committed.filter((path) => still.has(path) || !ever.has(path)) : committed;
}

function stillEdited(iterations: readonly Iteration[]): string[] {
  const paths = new Set<string>();
  for (const { editedTests, restoredTests = [] } of iterations) {
    for (const path of editedTests) paths.add(path);
    for (const path of restoredTests) paths.delete(path);
  }
  return [...paths];
}

/** How the user allows what the loop has put back or refused. */
export function unprotectHints(job: Job, putBack: readonly string[], { objectors }: Standing): string[] {
  const paths = [...new Set(putBack)];
  const flags = paths.slice(0, 3).map((path) => `--unprotect "${patternFor(path, job.prefix)}"`);
  return [
    ...(paths.length > 0 ? [`If the job has to change what was put back, allow that with ${flags.join(" ")}.`] : []),
    ...(objectors?.includes("skips") ? ["If the job has to skip a test, name its file with --unprotect."] : []),
  ];
}

/** What the loop has moved or removed, and how to get it back. A save that holds more than files gets a line of its own. */
function saves({ saves, iterations, winner = 0, talk }: LoopRecord, prefix: string): string[] {
  // The winner is back in place, and a worker's work may have landed since.
  const isStillAside = ({ id, snapshot, task, env }: Save) =>
    task === undefined ? env || snapshot !== iterations[winner - 1]?.after : talk.setAside.get(task) === id;
  const all = saves.filter((save) => tookAway(save) && isStillAside(save));
  // Agents commit all the time. Anything more is likelier to be the user's.
  const weight = (save: Save) => (save.taken?.length ?? 0) - Number(tookOneCommit(save));
  const ownLine = all
    .filter(({ taken, task, env }) => taken?.length || env || task !== undefined)
    .sort((a, b) => weight(b) - weight(a))
    .slice(0, SAVES_SHOWN);
  const rest = all.filter((save) => !ownLine.includes(save));
  const own = all.filter((save) => ownLine.includes(save) || rest.length === 1).map((it) => saveSentence(it, prefix));
  if (rest.length < 2) return own;
  const held = heldBy({ ...rest[0]!, paths: [...new Set(rest.flatMap(({ paths }) => paths))], taken: [] }, 8);
  const more = rest.some(({ taken }) => taken?.length) ? ", and more commits" : "";
  const wayBack = `${prefix} log lists them, for ${prefix} restore ID.`;
  return [...own, oneLine(`Set aside in ${count(rest.length, "saved state")}: ${held}${more}. ${wayBack}`)];
}
