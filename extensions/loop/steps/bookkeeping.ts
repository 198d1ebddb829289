import { Refusal } from "../../core/input/refusal.ts";
import type { IterationResult } from "../../core/journal/iteration.ts";
import { pathsOf } from "../../core/journal/snapshot.ts";
import { allPass, checksHold } from "../../core/rules/ranking.ts";
import { summaryOf } from "../../core/rules/summaries.ts";
import { callsOn, resultInWords } from "../../report/account/verdicts.ts";
import { hasStateFiles } from "../../state/protocol/layout.ts";
import { type ProgressRow, appendProgress, appendStrikeRow } from "../../state/protocol/progress.ts";
import { trimStateDoc } from "../../state/protocol/state-doc.ts";
import { oneLine, someOf } from "../../text/text.ts";
import { Tree } from "../../tree/tree.ts";
import type { Lane } from "../lane.ts";
import type { Mode } from "../modes/mode.ts";
import { commitWork } from "./commit.ts";

/** Updates the state files, takes the snapshot that the iteration is remembered by, and commits if that is due. */
export async function keepResult(lane: Lane, mode: Mode, result: IterationResult): Promise<IterationResult> {
  const { tree, settings } = lane;
  if (mode.logsProgress && hasStateFiles(tree.project, settings.plansDir))
    await tree.outside(() => updateStateFiles(lane, result));
  if (result.discarded) return result;

  const kept = await asFilesAre(tree, result);
  if (!settings.commit || !isGreen(lane, kept)) return kept;
  const commit = await commitWork(lane, kept);
  // A hook may have formatted the work.
  return { ...(await asFilesAre(tree, kept)), commit };
}

async function asFilesAre(tree: Tree, result: IterationResult): Promise<IterationResult> {
  const { snapshot: after } = await tree.look();
  await tree.keep(`${result.number}-after`, after);
  // What a check wrote, or the user saved meanwhile, is not the loop's to undo or commit.
  const own = new Set(pathsOf(result.changes));
  const all = after === result.after ? result.changes : await tree.changes(result.before, after);
  return { ...result, after, changes: all.filter(({ path }) => own.has(path) || tree.isBookkeeping(path)) };
}

function isGreen({ settings }: Lane, iteration: IterationResult): boolean {
  if (iteration.task) return iteration.task.verdict === "done";
  if (iteration.cutShort || !iteration.worked)
    return allPass(iteration) && iteration.checks.length > 0 && !iteration.cutShort;
  // With nothing but a finish line, only reaching it shows that the work is sound.
  return settings.checks.length > 0 || settings.score ? checksHold(iteration, settings) : allPass(iteration);
}

function updateStateFiles(lane: Lane, iteration: IterationResult): void {
  const { strike } = iteration;
  const { project } = lane.tree;
  const { plansDir } = lane.settings;
  const calls = callsOn(iteration).map(({ text }) => text);
  logProgress(lane, {
    task: iteration.task?.title ?? `Iteration ${iteration.number}`,
    action: summaryOf(iteration),
    result: [resultInWords(iteration, lane.record.job) ?? "unchecked", ...calls].join("; "),
    next: whatIsLeft(iteration),
    files: someOf(iteration.changes.map(({ path }) => lane.tree.inProject(path))),
  });
  if (strike) orWarn(lane, () => appendStrikeRow(project, plansDir, { strikes: strike.count }, strike.reason));
  orWarn(lane, () => {
    const trimmed = trimStateDoc(project);
    if (trimmed)
      lane.journal.warn(
        `confucius.md was trimmed to ${trimmed.lines} lines; the whole of it is in ${trimmed.archived}.`,
      );
  });
}

function whatIsLeft({ blocked, task, checks }: IterationResult): string {
  const failing = [task?.verification, ...checks].find((check) => check?.passed === false);
  return blocked ?? failing?.headline ?? oneLine(task?.refusal ?? "", 200);
}

/** Adds a row to progress.txt, in a project with state files. */
export function logProgress(lane: Lane, row: ProgressRow): void {
  const { project } = lane.main.tree;
  const { plansDir } = lane.settings;
  if (hasStateFiles(project, plansDir)) orWarn(lane, () => appendProgress(project, plansDir, row));
}

/** A state file that cannot be updated is no reason to lose the iteration. */
function orWarn(lane: Lane, update: () => unknown): void {
  try {
    update();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    lane.journal.warn(error.message);
  }
}
