import { clip, oneLine } from "../../text/text.ts";
import type { Settled, Work } from "../journal/iteration.ts";
import { type LaneView, iterationsOnTask } from "../journal/lanes.ts";
import { qaConfirms } from "../journal/upgrade.ts";
import { withoutConcerns } from "../replies/concern.ts";
import { asksAboutDispute } from "./asking.ts";

const CUT_SHORT = {
  timeout: "timed out",
  overflow: "context overflow",
  capped: "stopped at the program's own cap",
  budget: "cut off by the budget",
  interrupted: "interrupted",
  crashed: "crashed",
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

/** For a commit or a pull request. `[P]` only says that the task may run beside others. */
export const subjectOf = (title: string) => title.replace(/\[P\] */i, "").trim() || title;
