import { commitMark } from "../../core/journal/commit-mark.ts";
import type { Settled } from "../../core/journal/iteration.ts";
import { subjectOf, summaryOf } from "../../core/rules/summaries.ts";
import { judgementLines, proofLines } from "../../report/account/verdicts.ts";
import { oneLine, wholeCommand } from "../../text/text.ts";
import { commitAgentsWork } from "../../tree/commit.ts";
import { privateFilesOf } from "../../tree/private/files.ts";
import { withoutSecrets } from "../../tree/private/marks.ts";
import type { Lane } from "../lane.ts";

export async function commitWork(
  { tree, record, control, settings, processes }: Lane,
  iteration: Settled,
): Promise<string | undefined> {
  if (!tree.repo) return undefined;
  const told = withoutSecrets(iteration, (await privateFilesOf(tree.repo, record)).sources);
  const subject = oneLine(
    told.task ? subjectOf(told.task.title) : summaryOf(told) || `Iteration ${iteration.number}`,
    72,
  );
  const message = `${subject}\n\n${whatWasChecked(told)}\n${commitMark(record.id, iteration.number)}`;
  const options = { signal: control.signal, timeoutMs: settings.checkTimeout, env: processes.env };
  return commitAgentsWork(tree, iteration, message, options);
}

function whatWasChecked(iteration: Settled): string {
  const { checks, task, qa } = iteration;
  const lines = [
    ...[...checks, ...(task?.verification ? [task.verification] : [])].map(
      ({ command, passed }) => `${passed ? "Passed" : "Still fails"}: ${oneLine(wholeCommand(command), 200)}`,
    ),
    ...(qa ? [`QA: ${qa.verdict}`] : []),
  ];
  if (lines.length + judgementLines(iteration).length === 0) return "Nothing checked this.";
  return [...lines, ...proofLines(iteration, 200)].join("\n");
}
