import type { IterationResult, Settled, Work } from "../journal/events.ts";
import type { Status } from "../journal/judgement.ts";
import { type LaneView, iterationsOnTask } from "../journal/lanes.ts";
import { withoutConcerns } from "../replies/concern.ts";
import { clip, oneLine, someOf } from "../text/text.ts";
import { asksAboutDispute } from "./asking.ts";
import { qaConfirms } from "./recorded.ts";

const CUT_SHORT = {
  timeout: "timed out",
  overflow: "context overflow",
  budget: "cut off by the budget",
  interrupted: "interrupted",
  crashed: "crashed",
};

/** What a completion, or one iteration, rests on. */
export const MARKS: Record<Status, string> = {
  verified: "✓",
  reviewed: "◆",
  disputed: "?",
  untested: "?",
  "no-code": "○",
};
export const STATUS_WORDS: Record<Status, string> = {
  verified: "verified",
  reviewed: "reviewed",
  disputed: "disputed",
  untested: "not tested",
  "no-code": "no code",
};

export const withoutMarkers = (words: string) => words.replace(/[*`]*<promise>[^<]*<\/promise>[*`]*/gi, "");

/** One line on what the iteration did: the first line of its closing words that says something. */
export function summaryOf({ closingWords, cutShort }: Work): string {
  if (cutShort) return CUT_SHORT[cutShort];
  const lines = withoutConcerns(withoutMarkers(closingWords)).split("\n");
  return oneLine(
    lines.find((line) => /[\p{L}\p{N}]/u.test(line) && !/^#|:\s*$/.test(line)) ?? lines.join(" "),
    200,
  ).replace(/^[-*] /, "");
}

/** True only if a check ran and none failed, even one that gates nothing. Undefined when nothing judged the iteration. */
export function passed(iteration: Settled): boolean | undefined {
  const { checks, objections, task, cutShort } = iteration;
  if (cutShort === "interrupted") return undefined;
  const isRefused = !asksAboutDispute(iteration) && (task?.verdict === "refused" || objections.length > 0);
  if (isRefused || checks.some((check) => !check.passed)) return false;
  // Checks that were green anyway say nothing of a task that waits for a person.
  if (task && task.verdict !== "done" && iteration.blocked !== undefined) return undefined;
  return checks.length > 0 || task?.verification?.passed || qaConfirms(iteration) ? true : undefined;
}

/** Work that is accepted earns the tick only if it is verified. Work that nothing has judged has no mark. */
export function markOf(iteration: Settled): string | undefined {
  const { judgement, task, review, disputes } = iteration;
  const verdict = passed(iteration);
  if (verdict === false && task?.verdict !== "done") return "✗";
  if (judgement && (verdict !== undefined || judgement.status === "reviewed")) return MARKS[judgement.status];
  if (verdict && !disputes) return MARKS.verified;
  return review?.verdict === "PASS" ? MARKS.reviewed : disputes && MARKS.disputed;
}

/** The calls that the loop made on it, in a few words each. */
export function callsOn(iteration: IterationResult): string[] {
  const { task, claimed, strike, score, discarded, putBack, commit, disputes, review, judgement } = iteration;
  const status = judgement?.status ?? "untested";
  const refused = task ? task.verdict === "refused" : claimed && passed(iteration) === false;
  const paths = putBack.map(({ path }) => oneLine(path));
  const calls = [
    iteration.followsUp !== undefined && "asked for proof",
    task?.verdict === "done" && (status === "verified" ? "task done" : `task done, ${STATUS_WORDS[status]}`),
    task?.verdict === "repeat" && "claim to be repeated",
    asksAboutDispute(iteration) ? "sent back" : refused && "claim refused",
    iteration.blocked !== undefined && "asks you",
    disputes && !(task?.verdict === "done" && status === "disputed") && "disputed",
    review && `review ${review.verdict}`,
    paths.length > 0 && !strike && `put back ${someOf(paths, 3)}`,
    strike && `strike ${strike.count}: ${oneLine(strike.reason)}`,
    score !== undefined && `score ${score}`,
    discarded && (task && !iteration.followsUp ? "not landed" : iteration.halt ? "not wholly set aside" : "set aside"),
    iteration.cutShort === "crashed" && task && !strike && CUT_SHORT.crashed,
    iteration.checks.some((check) => check.flaky) && "flaky",
    commit && `commit ${commit.slice(0, 7)}`,
  ];
  return calls.filter((call) => typeof call === "string");
}

/** The agent's own latest words since it last made progress, on the task in hand if there is one. */
export function explanationIn(view: LaneView): string | undefined {
  const iterations = view.lane.task ? iterationsOnTask(view) : view.record.iterations;
  const first = Math.max(
    0,
    iterations.findLastIndex(({ progress }) => progress),
  );
  const words = iterations.slice(first).map(({ closingWords }) => withoutMarkers(closingWords).trim());
  return clip(words.findLast(Boolean) ?? "", 500, "end") || undefined;
}
