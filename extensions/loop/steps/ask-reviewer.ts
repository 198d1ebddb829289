// One run of the reviewer: a fresh agent whose writes are put back.
import { messageOf } from "../../core/input/refusal.ts";
import type { Settings } from "../../core/journal/settings.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { readVerdict } from "../../core/replies/marker.ts";
import { spentBudget } from "../../core/rules/budget.ts";
import { clip, oneLine } from "../../text/text.ts";
import { withOverlay } from "../../tree/overlay.ts";
import { takeBack } from "../../tree/take-back.ts";
import type { Agent } from "../agent.ts";
import type { Frontend } from "../frontend.ts";
import type { Lane } from "../lane.ts";
import { unlessLimited } from "./models.ts";
import { runAgent } from "./turn.ts";

const REASON_BYTES = 2000;
/** What agent programs load as their own instructions, settings or extensions. */
const INSTRUCTIONS =
  /(?:^|\/)(?:(?:AGENTS|CLAUDE|GEMINI)(?:\.\w+)?\.md$|opencode\.jsonc?$|\.(?:pi|agents|claude|codex|gemini|opencode)\/)/i;

const reviewerOf = ({ agent }: Pick<Frontend, "agent">, { review }: Settings) =>
  agent.fresh(typeof review === "string" ? review : undefined);

/** Throws a Refusal for a model that cannot be used. */
export function vetReviewer(frontend: Frontend, settings: Settings): void {
  if (typeof settings.review === "string") reviewerOf(frontend, settings);
}

/** Another agent program has no guard, so it reviews only when asked to. */
export function mayReview({ settings, job, record }: Lane): boolean {
  const wanted = settings.review ?? !job.agentCommand;
  return Boolean(wanted) && !spentBudget(record, Date.now());
}

/** With no `answer`, `words` say why there is none. */
type Answer = { answer?: string; words: string };

/** The agent must not brief its own reviewer, so such files among its `edits` are as the user left them meanwhile. */
export async function askReviewer(
  lane: Lane,
  message: string,
  edits: ReadonlyMap<string, SnapshotId> = new Map(),
): Promise<Answer> {
  const originals = new Map([...edits].filter(([path]) => INSTRUCTIONS.test(path)));
  if (originals.size === 0) return runReviewer(lane, message);
  const answer = await withOverlay(lane.tree, originals, () => runReviewer(lane, message));
  // The tree last saw the overlay, and lifting it is no edit of the user's.
  await lane.tree.lookAfresh();
  return answer;
}

async function runReviewer(lane: Lane, message: string): Promise<Answer> {
  const { tree, settings, record } = lane;
  let reviewer: Agent | undefined;
  try {
    const named = typeof settings.review === "string" ? settings.review : undefined;
    const { model, standIn } = unlessLimited(lane, { model: lane.agent.modelName?.(named) });
    reviewer = reviewerOf(lane, standIn ? { ...settings, review: model } : settings);
  } catch (error) {
    return { words: messageOf(error) };
  }
  const { reply, timedOut } = await tree.watchingAll(async () => {
    const start = await tree.lookAfresh();
    const { result, ...now } = await tree.own(() => runAgent(lane, message, settings.timeout, reviewer));
    const [before, after] = [start.snapshot, now.snapshot];
    const run = { number: record.iterations.length + 1, before, after, changes: await tree.changes(before, after) };
    await takeBack(tree, [{ ...run, positions: { before: start.position, after: now.position } }], {
      why: "putting back what changed during a review",
      now,
    });
    return result;
  });
  if (reply.kind !== "replied") {
    const cause = "detail" in reply ? oneLine(reply.detail, 300) : timedOut ? "it timed out." : "it was cut off.";
    return { words: `The review failed: ${cause}` };
  }
  const { answer, words } = readVerdict(reply.text);
  return { answer, words: `${answer ? "" : "It gave no verdict. "}${clip(words, REASON_BYTES, "end")}`.trim() };
}
