import { waitingNotes } from "../../core/journal/talk.ts";
import { NOTE_UNHEARD } from "../../prompt/feedback.ts";
import type { Lane } from "../lane.ts";
import { readSteering } from "../steps/steering.ts";
import { type Gate, verdict } from "./gate.ts";

/** Whether the task in hand has got a note since the agent's message was written. */
export function hasLateNote({ main, record, state }: Lane): boolean {
  readSteering(main);
  return waitingNotes(record.talk).some(
    ({ task, number }) => task && task.key === state.task?.key && number > (state.open?.notes ?? Infinity),
  );
}

/** A note that comes later still, or in a second round, reopens the task once that is accepted. */
export const notesGate = (lane: Lane): Gate => ({
  name: "notes",
  when: "claimed",
  judge: async ({ work }) => verdict(!work?.followsUp && hasLateNote(lane) && NOTE_UNHEARD),
});
