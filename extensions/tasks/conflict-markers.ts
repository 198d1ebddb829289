import { Refusal } from "../core/input/refusal.ts";
import { lineNumber } from "./document.ts";

/** A list in the middle of a merge holds both sides' tasks. Markers in the `quoted` spans are only examples. */
export function refuseConflictMarkers(text: string, file: string, quoted: { start: number; end: number }[] = []): void {
  let next = 0;
  for (const { index } of text.matchAll(/^(?:<{7}|>{7}|\|{7})(?: |$)/gm)) {
    while ((quoted[next]?.end ?? Infinity) <= index) next++;
    if ((quoted[next]?.start ?? Infinity) > index)
      throw new Refusal(`${file}:${lineNumber(text, index)}: a merge conflict begins here. Resolve it first.`);
  }
}
