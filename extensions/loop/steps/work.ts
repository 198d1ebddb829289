import type { Work } from "../../core/journal/events.ts";
import { DEFAULT_PROMISE } from "../../core/journal/job.ts";
import type { Ending } from "../../core/journal/outcome.ts";
import { readMarker } from "../../core/replies/marker.ts";
import { clip, oneLine, plain } from "../../core/text/text.ts";
import { adviceOnCutShort, adviceOnPutBack } from "../../prompt/feedback.ts";
import { putBackTampering } from "../../tree/tampering.ts";
import type { Look, Tree } from "../../tree/tree.ts";
import type { Loop } from "../loop.ts";
import type { Assignment, Finished } from "../modes/mode.ts";
import { mustYield, takeTurn } from "./turn.ts";

const CLOSING_WORDS_BYTES = 2000;

/** The agent's run, and what is left of it once tampering is put back. With no candidate, there was no iteration. */
export async function workInTree(
  loop: Loop,
  assignment: Assignment,
  message: string,
): Promise<{ candidate?: Finished; ending?: Ending }> {
  const { journal, tree, record, control } = loop;
  const start = await tree.look();
  const nestedBefore = await tree.workspace.nestedStamp?.();
  if (mustYield(loop) || control.interruption) return { ending: control.requestedEnding };

  const [number, before] = [record.iterations.length + 1, start.snapshot];
  journal.emit({ type: "iteration-start", number, before, position: assignment.position });
  const { result: turn, ...end } = await tree.own(() => takeTurn(loop, message));
  // A failure that did nothing is no iteration.
  if (turn.ending && end.snapshot === before && end.head === start.head) return { ending: turn.ending };

  const mended = await assignment.mend?.();
  const { snapshot } = await tree.look();
  const step = { number, before, after: snapshot, changes: await tree.changes(before, snapshot) };
  const { after, originals, editedTests, ...found } = await putBackTampering(tree, step);
  const changes = after === snapshot ? step.changes : await tree.changes(before, after);
  const workedInNested = (await tree.workspace.nestedStamp?.()) !== nestedBefore;
  const said = readWords(turn.text, loop.settings.promise);
  const putBack = found.putBack.map(({ path, reason }) => ({ path, reason }));
  const work: Work = {
    ...{ number, before, after, changes, putBack, editedTests, cutShort: turn.cutShort },
    ...said,
    claimed: said.claimed || Boolean(mended?.claimed),
    worked: workedInNested || tree.workIn(changes).length > 0 || (await committedWork(tree, start, end)),
    feedback: [
      ...putBack.map(({ path, reason }) => adviceOnPutBack(tree.inProject(path), reason)),
      ...adviceOnCutShort(turn.cutShort),
      ...(mended?.feedback ?? []),
    ],
  };
  const judgedBefore = !workedInNested && changes.length === 0 && before === record.snapshot;
  return { candidate: { snapshot: after, originals, judgedBefore, work }, ending: turn.ending };
}

function readWords(text: string, promise = DEFAULT_PROMISE): Pick<Work, "closingWords" | "claimed" | "blocked"> {
  const marker = readMarker(text, promise);
  const words = plain(text).trim();
  const half = CLOSING_WORDS_BYTES / 2;
  return {
    closingWords:
      Buffer.byteLength(words) <= CLOSING_WORDS_BYTES ? words : `${clip(words, half)}\n${clip(words, half, "end")}`,
    claimed: marker.kind === "claim",
    blocked: marker.kind === "blocked" ? oneLine(marker.reason, 600) : undefined,
  };
}

/** Committing earlier work changes no file, yet it is progress. An empty commit is not. */
async function committedWork(tree: Tree, { head: from }: Look, { head: to }: Look): Promise<boolean> {
  if (to === null || to === from) return false;
  return from === null || tree.workIn(await tree.changes(from, to)).length > 0;
}
