// One stream of an agent's acts feeds both its transcript and what the loop shows of it now.
import { basename, join } from "node:path";
import { messageOf } from "../../core/input/refusal.ts";
import type { Act } from "../../core/journal/act.ts";
import { ActWords } from "../../report/account/acts.ts";
import { transcriptFolders } from "../../state/journal-folders.ts";
import { TranscriptWriter } from "../../state/transcript.ts";
import { closedPathsIn } from "../../system/sandbox/closed.ts";
import type { Lane } from "../lane.ts";

/** Throws, as `show` does, only when the journal cannot be written. */
export function watchRun(lane: Lane, kind: "working" | "reviewing") {
  const { journal } = lane;
  const file = basename(journal.newLog("transcript"));
  const [folder] = transcriptFolders(journal.home, lane.record.id);
  journal.emit({ type: "transcript", file, review: kind === "reviewing" || undefined });
  const words = new ActWords(Date.now());
  let writer: TranscriptWriter | undefined = new TranscriptWriter(join(folder, file));
  let shown: ActWords["doing"] | undefined;
  let isOver = false;

  function stopWriting(): void {
    writer?.close();
    writer = undefined;
  }

  return {
    show: (act: Act): void => {
      if (isOver) return;
      if (act.kind === "result" || act.kind === "stderr" || act.kind === "stdout")
        lane.noteClosed(closedPathsIn(act.text, lane.tree.project));
      const at = new Date();
      const passage = words.take(act, at.getTime());
      if (words.doing !== shown) {
        shown = words.doing;
        lane.enter({ kind, doing: shown.text, since: shown.since });
      }
      try {
        if (passage) writer?.write(passage, at);
      } catch (error) {
        stopWriting();
        journal.warn(`A transcript is not whole. ${messageOf(error)}`);
      }
    },
    end: (): void => {
      isOver = true;
      stopWriting();
      lane.enter({ kind: "working" });
    },
  };
}
