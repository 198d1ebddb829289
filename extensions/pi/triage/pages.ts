// A long text, a windowful at a time.
import { oneLine } from "../../text/text.ts";
import { type BodyLine, type PiDialogs, cutTo } from "../screen/dialogs.ts";

const [NEXT, NEXT_FILE, PREVIOUS, BACK] = ["Next page", "Next file", "Previous page", "Back"] as const;
const MOST_CHOICES = 4;
/** Wrapping is slow on a minified file's one line. */
const PIECE = /[^]{1,2000}/gu;

interface PageLine extends BodyLine {
  /** Set on the first line of a file in a diff. */
  file?: string;
}

/** A patch with its colours, less the lines that only git reads. */
export function patchLines(patch: string): PageLine[] {
  let inHeader = false;
  return patch
    .trimEnd()
    .split("\n")
    .flatMap((text): PageLine[] => {
      if (text.startsWith("diff --git ")) {
        inHeader = true;
        const file = /^diff --git a\/(.*) b\/\1$/.exec(text)?.[1] ?? text.slice("diff --git ".length);
        return [{ text: file, colour: "accent", file }];
      }
      if (text.startsWith("@@")) inHeader = false;
      if (inHeader && /^(index |--- |\+\+\+ )/.test(text)) return [];
      if (inHeader || text.startsWith("@@")) return [{ text, colour: "muted" }];
      return [
        {
          text,
          colour: text.startsWith("+") ? "toolDiffAdded" : text.startsWith("-") ? "toolDiffRemoved" : "toolDiffContext",
        },
      ];
    });
}

export async function showPages(dialogs: PiDialogs, title: string, lines: readonly PageLine[]): Promise<void> {
  // Lines are wrapped only as far as the user reads.
  const rows: (BodyLine & { line: number })[] = [];
  let wrapped = 0;
  function wrapNext(): void {
    const { text, colour } = lines[wrapped]!;
    const parts = (text.match(PIECE) ?? [""]).flatMap((piece) => dialogs.wrap(piece));
    for (const part of parts) rows.push({ text: part, colour, line: wrapped });
    wrapped++;
  }

  for (let top = 0; ;) {
    const height = dialogs.rowsBeside(MOST_CHOICES);
    while (rows.length <= top + height && wrapped < lines.length) wrapNext();
    const body = rows.slice(top, top + height);
    const [first, last] = [body[0]?.line ?? 0, body.at(-1)?.line ?? 0];
    const hasMore = rows.length > top + height;
    const nextFile = lines.findIndex(({ file }, at) => at > first && file !== undefined);
    const choices = hasMore
      ? [NEXT, ...(nextFile > 0 ? [NEXT_FILE] : []), ...(top > 0 ? [PREVIOUS] : []), BACK]
      : [BACK, ...(top > 0 ? [PREVIOUS] : [])];
    const place = hasMore || top > 0 ? ` · ${first + 1}-${last + 1} of ${lines.length}` : "";
    const file = lines[first]?.file ? undefined : lines.findLast(({ file }, at) => at < first && file)?.file;
    const heading = cutTo(oneLine(file ?? title), dialogs.width - place.length) + place;
    const choice = choices[(await dialogs.select(heading, choices, { body })) ?? -1];
    if (choice === NEXT) top += height;
    else if (choice === PREVIOUS) top = Math.max(0, top - height);
    else if (choice !== NEXT_FILE) return;
    else {
      while (wrapped <= nextFile) wrapNext();
      top = rows.findIndex(({ line }) => line === nextFile);
    }
  }
}
