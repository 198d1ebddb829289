import { join } from "node:path";
import { type LoopRecord, STRIKES_TO_RESET } from "../core/journal/record.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { clip, fenced, joinParts, plain } from "../core/text/text.ts";
import type { Workspace } from "../git/workspace.ts";
import { resetDocuments } from "../state/protocol/state-files.ts";
import type { Strikes } from "../state/strikes.ts";
import { writeWhole } from "../system/files.ts";
import { failures, section, wording } from "./brief.ts";
import { readPrompt } from "./read-prompt.ts";

export function failingError(record: LoopRecord): string | undefined {
  const [first] = failures(record);
  return first ? `$ ${clip(first.command, 200)}\n${first.excerpt || first.headline}` : record.standing.objections[0];
}

/** The hard reset that comes before the next iteration, if any: after a third strike, or one made by hand. */
export function dueReset(record: LoopRecord, strikes: Strikes): { error: string; byHand: boolean } | undefined {
  const madeByHand = strikes.runId > record.runId;
  if (!madeByHand && strikes.strikes < STRIKES_TO_RESET) return undefined;
  return {
    error: (madeByHand ? errorGivenToReset(strikes) : undefined) ?? failingError(record) ?? strikes.lastIssue ?? "",
    byHand: madeByHand || strikes.automatic < strikes.strikes,
  };
}

function errorGivenToReset({ history }: Strikes): string | undefined {
  const last = history.findLast(({ issue }) => issue.startsWith("HARD RESET"));
  return /^HARD RESET: (.*)/s.exec(last?.issue ?? "")?.[1];
}

/** All that a context holds after a hard reset, besides the job. */
export async function resetFacts(project: string, workspace: Workspace, error: string): Promise<string> {
  const status = await workspace.repository?.statusText();
  const shown = status !== undefined && (plain(status).trimEnd() || "Nothing is uncommitted.");
  return joinParts([
    section("Hard reset", wording("reset")),
    resetDocuments(project),
    section("The failing error", error && fenced(clip(plain(error), 2800))),
    shown && section("git status", fenced(clip(shown, 1000))),
  ]);
}

/** `record` is the loop whose job is meant, if there is one. */
export async function resetContext(
  project: string,
  workspace: Workspace,
  record: LoopRecord | undefined,
  error: string,
): Promise<string> {
  const job = record && [readPrompt(project, record.job.prompt), record.task && `Task: ${record.task.title}`];
  return `${joinParts([section("The job", job && joinParts(job)), await resetFacts(project, workspace, error)])}\n`;
}

export async function writeResetContext(...args: Parameters<typeof resetContext>): Promise<string> {
  const text = await resetContext(...args);
  writeWhole(join(args[0], RECORDS.resetContext), text);
  return text;
}
