import { join } from "node:path";
import type { LoopRecord } from "../core/journal/record.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { clip, fenced, plain } from "../core/text/text.ts";
import type { Workspace } from "../git/workspace.ts";
import { resetDocuments } from "../state/protocol/state-files.ts";
import { writeWhole } from "../system/files.ts";
import { failures, joinParts, section, wording } from "./brief.ts";
import { readPrompt } from "./read-prompt.ts";

export function failingError(record: LoopRecord): string | undefined {
  const [first] = failures(record);
  return first ? `$ ${clip(first.command, 200)}\n${first.excerpt || first.headline}` : record.standing.objections[0];
}

/** All that a context holds after a hard reset, besides the job. */
export async function resetFacts(project: string, workspace: Workspace, error: string): Promise<string> {
  const status = await workspace.repository?.statusText();
  return joinParts([
    section("Hard reset", wording("reset")),
    resetDocuments(project),
    section("The failing error", error && fenced(clip(plain(error), 2800))),
    section(
      "git status",
      status === undefined ? "" : fenced(clip(plain(status).trimEnd() || "Nothing is uncommitted.", 1000)),
    ),
  ]);
}

/** `record` is the loop whose job is meant, if there is one. */
export async function resetContext(
  project: string,
  workspace: Workspace,
  record: LoopRecord | undefined,
  error: string,
): Promise<string> {
  const job =
    record &&
    section(
      "The job",
      joinParts([readPrompt(project, record.job.prompt), record.task && `Task: ${record.task.title}`]),
    );
  return `${joinParts([job, await resetFacts(project, workspace, error)])}\n`;
}

export async function writeResetContext(...args: Parameters<typeof resetContext>): Promise<string> {
  const text = await resetContext(...args);
  writeWhole(join(args[0], RECORDS.resetContext), text);
  return text;
}
