// One question to the reviewer: a fresh agent whose writes are put back.
import { messageOf } from "../../core/input/refusal.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { readVerdict } from "../../core/replies/marker.ts";
import { spentBudget } from "../../core/rules/budget.ts";
import { clip, oneLine } from "../../text/text.ts";
import { withOverlay } from "../../tree/overlay.ts";
import { takeBack } from "../../tree/take-back.ts";
import type { Agent } from "../agent.ts";
import type { Unanswered } from "../gates/gate.ts";
import type { Lane } from "../lane.ts";
import { type Sent, keepTrying } from "./keep-trying.ts";
import { runAgent } from "./turn.ts";

const REASON_BYTES = 2000;
/** What agent programs load as their own instructions, settings or extensions. */
const INSTRUCTIONS =
  /(?:^|\/)(?:(?:AGENTS|CLAUDE|GEMINI)(?:\.\w+)?\.md$|opencode\.jsonc?$|\.(?:pi|agents|claude|codex|gemini|opencode)\/)/i;

/** Another agent program has no guard, so it reviews only when asked to. */
export function mayReview({ settings, job, record }: Lane): boolean {
  const wanted = settings.review ?? !job.agentCommand;
  return Boolean(wanted) && !spentBudget(record, Date.now());
}

/** With no `answer`, `words` say why there is none. */
type Answer = { answer?: string; words: string; unanswered?: Unanswered };

/** The agent must not brief its own reviewer, so such files among its `edits` are as the user left them meanwhile. */
export async function askReviewer(
  lane: Lane,
  message: string,
  edits: ReadonlyMap<string, SnapshotId> = new Map(),
): Promise<Answer> {
  const { tree, settings, record } = lane;
  const originals = new Map([...edits].filter(([path]) => INSTRUCTIONS.test(path)));
  const named = typeof settings.review === "string" ? settings.review : undefined;
  let model: string | undefined;
  try {
    model = lane.agent.modelName?.(named);
  } catch (error) {
    return { words: messageOf(error) };
  }
  const sent = await keepTrying(lane, {
    wanted: () => ({ model }),
    hasReplied: record.reviewUsage !== undefined,
    async make(choice, timeLeft) {
      const run = () => runReviewer(lane, message, choice.standIn ? choice.model : named, timeLeft);
      if (originals.size === 0) return run();
      const sent = await withOverlay(tree, originals, run);
      // The tree last saw the overlay, and lifting it is no edit of the user's.
      await tree.lookAfresh();
      return sent;
    },
  });
  if ("reply" in sent) return answerIn(sent);
  return { words: sent.ending?.reason ?? "The files changed while it waited for the provider.", unanswered: sent };
}

async function runReviewer(lane: Lane, message: string, model: string | undefined, timeoutMs: number): Promise<Sent> {
  const { tree, record } = lane;
  let reviewer: Agent;
  try {
    reviewer = lane.agent.fresh(model);
  } catch (error) {
    return { reply: { kind: "failed", detail: messageOf(error) }, timedOut: false };
  }
  return tree.watchingAll(async () => {
    const start = await tree.lookAfresh();
    const { result, ...now } = await tree.own(() => runAgent(lane, message, timeoutMs, reviewer));
    const [before, after] = [start.snapshot, now.snapshot];
    const run = { number: record.iterations.length + 1, before, after, changes: await tree.changes(before, after) };
    await takeBack(tree, [{ ...run, positions: { before: start.position, after: now.position } }], {
      why: "putting back what changed during a review",
      now,
    });
    return result;
  });
}

function answerIn({ reply, timedOut }: Sent): Answer {
  if (reply.kind !== "replied") {
    const cause = "detail" in reply ? oneLine(reply.detail, 300) : timedOut ? "it timed out." : "it was cut off.";
    return { words: `The review failed: ${cause}` };
  }
  const { answer, words } = readVerdict(reply.text);
  return { answer, words: `${answer ? "" : "It gave no verdict. "}${clip(words, REASON_BYTES, "end")}`.trim() };
}
