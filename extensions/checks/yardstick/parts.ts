import { edited, replace } from "../../text/edits.ts";
import type { Span } from "../../text/lines.ts";

/** A stretch of a mixed file that belongs to the yardstick. */
export interface Part extends Span {
  /** Finds the same part in another version of the file. */
  key: string;
  /** It means something only where it stands, so it is lost with the code around it. */
  isAttached?: boolean;
}

/** A mixed file as it is for the run on the original yardstick. */
export interface Mix {
  text: string;
  /** False when the only difference is new tests. */
  isChanged: boolean;
  /** It changes how sources are compiled. */
  rebuilds?: boolean;
}

interface Laid {
  text: string;
  rewritten: [original: string, now: string][];
  losesParts: boolean;
  added: Part[];
}

/** The agent's text with the original's parts: each in its place, lost ones at the end, and new ones only if kept. */
export function layParts(original: string, now: string, partsOf: (text: string) => Part[], keepsNew: boolean): Laid {
  const waiting = partsOf(original);
  const added: Part[] = [];
  const rewritten: Laid["rewritten"] = [];
  const edits = partsOf(now).map((part) => {
    const index = waiting.findIndex(({ key }) => key === part.key);
    const [old] = index < 0 ? [] : waiting.splice(index, 1);
    const present = now.slice(part.start, part.end);
    const laid = old ? original.slice(old.start, old.end) : keepsNew ? present : "";
    if (old && laid.trim() !== present.trim()) rewritten.push([laid, present]);
    if (!old && !keepsNew) added.push(part);
    return replace(part, laid);
  });
  const text = edited(now, { start: 0, end: now.length }, edits);
  const lost = waiting.filter((part) => !part.isAttached).map(({ start, end }) => `\n${original.slice(start, end)}\n`);
  return { text: text + lost.join(""), rewritten, losesParts: waiting.length > 0, added };
}
