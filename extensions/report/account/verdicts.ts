// The one place that words a verdict: on a task or a job, and on an iteration.
import type { IterationResult, Settled, Standing } from "../../core/journal/iteration.ts";
import { type Job, runsTrials } from "../../core/journal/job.ts";
import type { Judgement, Status } from "../../core/journal/judgement.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { asksAboutDispute } from "../../core/rules/asking.ts";
import { passed, summaryOf } from "../../core/rules/summaries.ts";
import { oneLine, someOf } from "../../text/text.ts";

export type Tone = "good" | "bad" | "warn" | "plain";

export interface Worded {
  text: string;
  tone: Tone;
}

export const STATUSES: Record<Status, Worded & { mark: string }> = {
  verified: { mark: "✓", text: "verified", tone: "good" },
  reviewed: { mark: "◆", text: "reviewed", tone: "plain" },
  disputed: { mark: "?", text: "disputed", tone: "warn" },
  untested: { mark: "?", text: "not tested", tone: "warn" },
  "no-code": { mark: "○", text: "no code", tone: "plain" },
};

export const PASS: Worded = { text: "pass", tone: "good" };
export const FAIL: Worded = { text: "fail", tone: "bad" };
export const FLAKY: Worded = { text: "flaky", tone: "warn" };
const SET_ASIDE: Worded = { text: "set aside", tone: "plain" };
const plain = (text: string): Worded => ({ text, tone: "plain" });
const warn = (text: string): Worded => ({ text, tone: "warn" });

/** `not tested: cli.js changed, and no test did`. What was reviewed keeps its reason. */
export function proofWords({ status, inPlaceOf, reason }: Judgement): string {
  return `${STATUSES[status].text}${inPlaceOf ? `, ${STATUSES[inPlaceOf].text}` : ""}: ${reason}`;
}

/** What was disputed, and the reviewer's verdict with its reason. */
export function judgementLines({ disputes = [], review }: Standing, length = 400): string[] {
  return [
    ...disputes.map(({ text }) => `Disputed: ${oneLine(text, length)}`),
    ...(review ? [`The reviewer says ${review.verdict}: ${oneLine(review.reason, length) || "(no reason)"}`] : []),
  ];
}

/** Those lines, and then the proof, unless a dispute has taken its place. */
export function proofLines(standing: Standing, length: number): string[] {
  const proof = standing.judgement && !standing.disputes ? [proofWords(standing.judgement)] : [];
  return [...judgementLines(standing, length), ...proof.map((words) => words[0]!.toUpperCase() + words.slice(1))];
}

/** Every attempt is set aside, and the winner then comes back. */
export const stayed = ({ winner }: LoopRecord, { number, discarded }: Settled) => !discarded || number === winner;

/** "not yet": the checks pass, and only the finish line is not reached. Undefined when nothing judged the iteration. */
export function resultInWords(iteration: Settled, { settings }: Job): "pass" | "not yet" | "FAIL" | undefined {
  const result = passed(iteration);
  if (result !== false) return result && "pass";
  const checks = iteration.checks.filter(({ command }) => command !== settings.until);
  return checks.length > 0 && passed({ ...iteration, checks }) ? "not yet" : "FAIL";
}

/** An iteration in a word. Of a trial that failed no check, what counts is whether its files stayed. */
export function verdictOf(iteration: Settled, { settings }: Job): Worded {
  const { discarded, review, disputes } = iteration;
  const result = passed(iteration);
  if (result === false) return FAIL;
  if (discarded) return SET_ASIDE;
  if (review?.verdict === "PASS" && (disputes || !result)) return STATUSES.reviewed;
  if (disputes) return STATUSES.disputed;
  if (runsTrials(settings)) return { text: "kept", tone: "good" };
  return result ? PASS : plain("unchecked");
}

/** Work that is accepted earns the tick only if it is verified. Work that nothing has judged has no mark. */
export function markOf(iteration: Settled): string | undefined {
  const { judgement, task, review, disputes } = iteration;
  const result = passed(iteration);
  if (result === false && task?.verdict !== "done") return "✗";
  if (judgement && (result !== undefined || judgement.status === "reviewed")) return STATUSES[judgement.status].mark;
  if (result && !disputes) return STATUSES.verified.mark;
  return review?.verdict === "PASS" ? STATUSES.reviewed.mark : disputes && STATUSES.disputed.mark;
}

/** The calls that the loop made on it, in a few words each. One that `verdictOf` gives too is the very same value. */
export function callsOn(iteration: IterationResult): Worded[] {
  const { task, claimed, strike, score, discarded, putBack, commit, disputes, review, followsUp, halt } = iteration;
  const status = STATUSES[iteration.judgement?.status ?? "untested"];
  const isDone = task?.verdict === "done";
  const refused = task ? task.verdict === "refused" : claimed && passed(iteration) === false;
  const paths = putBack.map(({ path }) => oneLine(path));
  // A task's line has its title where another has its summary.
  const endedItself = ["crashed", "capped", "overflow"].includes(iteration.cutShort ?? "");
  const calls = [
    followsUp !== undefined && plain("asked for proof"),
    isDone && { text: status === STATUSES.verified ? "task done" : `task done, ${status.text}`, tone: status.tone },
    task?.verdict === "repeat" && plain("claim to be repeated"),
    asksAboutDispute(iteration) ? plain("sent back") : refused && warn("claim refused"),
    iteration.blocked !== undefined && plain("asks you"),
    disputes && !(isDone && status === STATUSES.disputed) && STATUSES.disputed,
    review && (review.verdict === "PASS" ? plain : warn)(`review ${review.verdict}`),
    paths.length > 0 && !strike && warn(`put back ${someOf(paths, 3)}`),
    strike && warn(`strike ${strike.count}: ${oneLine(strike.reason)}`),
    score !== undefined && plain(`score ${score}`),
    discarded && (task && !followsUp ? plain("not landed") : halt ? plain("not wholly set aside") : SET_ASIDE),
    endedItself && task && !strike && plain(summaryOf(iteration)),
    iteration.checks.some((check) => check.flaky) && FLAKY,
    commit && plain(`commit ${commit.slice(0, 7)}`),
  ];
  return calls.flatMap((call) => call || []);
}
