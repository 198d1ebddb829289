import { join } from "node:path";
import { type LaneView, standingOf } from "../core/journal/lanes.ts";
import { STRIKES_TO_RESET } from "../core/journal/record.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { explanationIn } from "../core/rules/summaries.ts";
import { shortStatus } from "../git/status.ts";
import type { Workspace } from "../git/workspace.ts";
import { resetDocuments } from "../state/protocol/state-files.ts";
import { type Strikes, errorGivenToReset } from "../state/strikes.ts";
import { writeWhole } from "../system/files.ts";
import { clip, fenced, joinParts, plain } from "../text/text.ts";
import { usersReasons } from "./brief.ts";
import { failures } from "./failures.ts";
import { section, wording } from "./parts.ts";
import { readPrompt } from "./read-prompt.ts";

const NAMES_SHOWN = 5;

export function failingError(view: LaneView): string | undefined {
  const [first] = failures({ record: view.record, lane: view.lane, task: view.lane.task });
  if (!first) return standingOf(view).objections[0];
  const names = first.failedTests?.names.slice(0, NAMES_SHOWN) ?? [];
  const lines = [
    `$ ${clip(first.command, 200)}`,
    ...names.map((name) => `Fails: ${name}`),
    first.excerpt || first.headline,
  ];
  return lines.join("\n");
}

/** The hard reset that comes before the next iteration, if any: after a third strike, or one made by hand. */
export function dueReset(view: LaneView, strikes: Strikes): { error: string; byHand: boolean } | undefined {
  const madeByHand = strikes.runId > view.record.runId;
  if (!madeByHand && strikes.strikes < STRIKES_TO_RESET) return undefined;
  // This reset clears the strikes, so it carries the user's reasons.
  const reasons = madeByHand ? [] : usersReasons(strikes);
  const failure = failingError(view) ?? (reasons.length > 0 ? "" : strikes.lastIssue);
  return {
    error: (madeByHand ? errorGivenToReset(strikes) : undefined) ?? joinParts([...reasons, failure]),
    byHand: madeByHand || strikes.automatic < strikes.strikes,
  };
}

/** All that a context holds after a hard reset, besides the job. */
export async function resetFacts(
  project: string,
  workspace: Workspace,
  error: string,
  view?: LaneView,
): Promise<string> {
  const explanation = view && explanationIn(view);
  const status = workspace.repo && (await shortStatus(workspace.repo));
  const shown = status !== undefined && (plain(status).trimEnd() || "Nothing is uncommitted.");
  return joinParts([
    section("Hard reset", wording("reset")),
    resetDocuments(project),
    section("The failing error", error && fenced(clip(plain(error), 2800))),
    section("What the last agent said of it", explanation && fenced(explanation)),
    shown && section("git status", fenced(clip(shown, 1000))),
  ]);
}

/** `view` is of the loop whose job is meant, if there is one. */
export async function resetContext(
  project: string,
  workspace: Workspace,
  view: LaneView | undefined,
  error: string,
): Promise<string> {
  const job = view && [readPrompt(project, view.record.job.prompt), view.lane.task && `Task: ${view.lane.task.title}`];
  return `${joinParts([section("The job", job && joinParts(job)), await resetFacts(project, workspace, error, view)])}\n`;
}

export async function writeResetContext(...args: Parameters<typeof resetContext>): Promise<string> {
  const text = await resetContext(...args);
  writeWhole(join(args[0], RECORDS.resetContext), text);
  return text;
}
