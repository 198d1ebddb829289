// The last gate: the reviewer settles a dispute, and with `--review` judges every completion.
import { isDeepStrictEqual } from "node:util";
import { type Evidence, resultsIn } from "../../core/journal/iteration.ts";
import type { Review } from "../../core/journal/review.ts";
import { notesFor } from "../../core/journal/talk.ts";
import type { Task } from "../../core/project/task.ts";
import { mayAskAboutDispute } from "../../core/rules/asking.ts";
import { afterReview, disputed } from "../../core/rules/judge.ts";
import { agentsEdits, allAgentsEdits } from "../../core/rules/origin.ts";
import { oneLine } from "../../text/text.ts";
import { mendOrExplain, reviewersRefusal } from "../../prompt/feedback.ts";
import { load } from "../../system/load.ts";
import type { Lane } from "../lane.ts";
import { askReviewer, mayReview } from "../steps/ask-reviewer.ts";
import { type Candidate, type Gate, type Unanswered, verdict } from "./gate.ts";
import { withoutEarlierRounds } from "./rounds.ts";

const REFUSALS_TO_BLOCK = 3;
const VERDICTS = ["PASS", "FAIL", "UNSURE"] as const;

export interface ReviewOptions {
  task?: Task;
  /** That of the task's plan. */
  goal?: string;
  /** Even with `--review`. */
  onlyDisputes?: boolean;
  /** A trial hands nothing on, so its agent is neither asked nor has it ignored a refusal. */
  isTrial?: boolean;
}

export const reviewGate = (lane: Lane, when: Gate["when"], options: ReviewOptions = {}): Gate => ({
  name: "review",
  when,
  async judge(candidate, soFar) {
    const { state, settings } = lane;
    const { disputes, judgement } = soFar;
    if (!disputes && (!settings.review || options.onlyDisputes)) return { status: "passed" };
    const review = await reviewOf(lane, candidate, soFar, options);
    if (review && !("verdict" in review)) return { status: "passed", unanswered: review };
    if (review?.verdict === "FAIL") {
      const needsPerson = !options.isTrial && state.refusals >= REFUSALS_TO_BLOCK;
      const halt = needsPerson
        ? `The reviewer has refused the work ${REFUSALS_TO_BLOCK} times: ${oneLine(review.reason, 600)}`
        : undefined;
      return verdict("a reviewer refused it.", {
        evidence: { review, halt, judgement: undefined, objections: [reviewersRefusal(review.reason)] },
      });
    }
    if (review?.verdict === "UNSURE") lane.journal.warn(`The reviewer is unsure. ${oneLine(review.reason, 400)}`);
    const mayAsk = !options.isTrial && mayAskAboutDispute(lane.journal, candidate.work?.number, Date.now());
    if (!disputes || review?.verdict === "PASS" || !mayAsk)
      return { status: "passed", evidence: { review, judgement: judgement && afterReview(judgement, review) } };
    return verdict("its checks are disputed.", {
      evidence: { review, judgement: { ...disputed(disputes), ask: "dispute" }, objections: [mendOrExplain(disputes)] },
    });
  },
});

async function reviewOf(
  lane: Lane,
  candidate: Candidate,
  soFar: Evidence,
  options: ReviewOptions,
): Promise<Review | Unanswered | undefined> {
  const { journal, record, state, tree, settings } = lane;
  const { snapshot, work } = candidate;
  if (settings.review === false) return undefined;
  for (const { notes, ...review } of state.reviews.toReversed()) {
    if (review.verdict === "UNSURE" && !review.answered) continue;
    // A note may change what the job calls for.
    if (
      !isDeepStrictEqual(notes, notesFor(record.talk, state.task)) ||
      tree.workIn(await tree.changes(review.snapshot, snapshot)).length > 0
    )
      continue;
    if (work) journal.emit({ type: "review", review, again: true });
    return review;
  }
  if (!mayReview(lane)) return undefined;

  const { reviewMessage } = await load(() => import("../../prompt/reviewer-message.ts"));
  const { disputes = [], judgement } = soFar;
  const checks = resultsIn(soFar);
  // What is disputed may be older than the task.
  const disputed = new Set(disputes.flatMap(({ paths }) => paths));
  const edits = agentsEdits(record, work);
  const older = [
    ...[...allAgentsEdits(record, work)].filter(([path]) => !edits.has(path)),
    ...checks.flatMap(({ command }) => [...agentsEdits(record, work, command)]),
  ].filter(([path]) => disputed.has(path));
  const beforeRound = await tree.workspace.compose(snapshot, new Map([...edits, ...older]));
  const original = await withoutEarlierRounds(lane, beforeRound);
  const { task, goal, isTrial } = options;
  const earlier = isTrial ? [] : state.reviews;
  const subject = { original, now: snapshot, task, goal, checks, disputes, judgement, earlier };
  const message = await reviewMessage(tree, subject);
  // What the checks have written is no change of the reviewer's.
  await tree.look();
  const { answer, words, unanswered } = await askReviewer(lane, message, allAgentsEdits(record, work));
  if (unanswered || lane.control.interruption) return unanswered;
  const review: Review = { verdict: VERDICTS.find((known) => known === answer) ?? "UNSURE", reason: words, snapshot };
  if (answer === "UNSURE") review.answered = true;
  await tree.keep("reviewed", snapshot);
  journal.emit({ type: "review", review });
  return review;
}
