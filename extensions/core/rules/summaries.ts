import type { IterationResult, Settled, Work } from "../journal/events.ts";
import { oneLine, someOf } from "../text/text.ts";

const CUT_SHORT = {
  timeout: "timed out",
  overflow: "context overflow",
  budget: "cut off by the budget",
  interrupted: "interrupted",
};

/** One line on what the iteration did: the first line of its closing words that says something. */
export function summaryOf({ closingWords, cutShort }: Work): string {
  if (cutShort) return CUT_SHORT[cutShort];
  const lines = closingWords.replace(/[*`]*<promise>[^<]*<\/promise>[*`]*/gi, "").split("\n");
  return oneLine(
    lines.find((line) => /[\p{L}\p{N}]/u.test(line) && !/^#|:\s*$/.test(line)) ?? lines.join(" "),
    200,
  ).replace(/^[-*] /, "");
}

/** Undefined when nothing judged the iteration. */
export function passed({ checks, objections, task, cutShort }: Settled): boolean | undefined {
  if (cutShort === "interrupted") return undefined;
  if (task?.verdict === "done" || task?.verdict === "refused") return task.verdict === "done";
  if (objections.length > 0 || checks.some((check) => !check.passed)) return false;
  return checks.length > 0 ? true : undefined;
}

/** The calls that the loop made on it, in a few words each. */
export function callsOn(iteration: IterationResult): string[] {
  const { task, claimed, strike, score, discarded, putBack, commit } = iteration;
  const refused = task ? task.verdict === "refused" : claimed && passed(iteration) === false;
  const paths = putBack.map(({ path }) => oneLine(path));
  const calls = [
    task?.verdict === "done" && (task.verified ? "task done" : "task done, unverified"),
    task?.verdict === "repeat" && "claim to be repeated",
    refused && "claim refused",
    paths.length > 0 && !strike && `put back ${someOf(paths, 3)}`,
    strike && `strike ${strike.count}: ${oneLine(strike.reason)}`,
    score !== undefined && `score ${score}`,
    discarded && "set aside",
    iteration.checks.some((check) => check.flaky) && "flaky",
    commit && `commit ${commit.slice(0, 7)}`,
  ];
  return calls.filter((call) => typeof call === "string");
}
