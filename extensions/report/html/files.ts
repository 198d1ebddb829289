import type { FileChange } from "../../core/journal/snapshot.ts";
import { count } from "../../text/text.ts";
import { colouredDiff, splitPatch } from "./diff.ts";
import { type Content, type Markup, code, gap, html, revealed } from "./markup.ts";
import type { Draft, Span } from "./subject.ts";

const MAX_FILES = 100;
const PATCH_BYTES = 200_000;
const PATCH_READS = 4;
/** Longer diffs start folded. */
const UNFOLDED_LINES = 60;

/**
 * The files that changed, each with its diff if `withDiffs` and there is room. State files come last. `seeAll` is the command
 * that prints the whole diff.
 */
export async function changedFiles(
  draft: Draft,
  span: Span,
  how: { withDiffs: boolean; seeAll: string },
): Promise<Content> {
  const { changes } = span;
  if (changes.length === 0) return false;
  const stateFiles = changes.filter(({ path }) => draft.isStateFile(path));
  const listed = [...changes.filter((change) => !stateFiles.includes(change)), ...stateFiles].slice(0, MAX_FILES);
  const wanted = draft.account.canUndo && how.withDiffs && draft.room.has("diffs");
  const patches = wanted ? await readPatches(draft, span, listed) : new Map<string, string>();
  const seeAll = [code(how.seeAll), " shows more."];

  let withoutDiff = 0;
  const files = listed.map((change) => {
    const patch = patches?.get(asDecoded(change.path));
    const diff = patch === undefined ? undefined : colouredDiff(patch);
    const markup = diff && draft.room.fit("diffs", diff.markup);
    if (!markup) {
      withoutDiff++;
      return html`<div class="file">${fileLabel(change)}</div>`;
    }
    const folded = diff.isCut || stateFiles.includes(change) || change.added + change.removed > UNFOLDED_LINES;
    return html`<details class="file" ${!folded && "open"}>
      <summary>${fileLabel(change)}</summary>
      ${markup}${diff.isCut && gap("This diff is cut short; ", seeAll)}
    </details>`;
  });

  function whyNoDiff(): Content {
    if (!draft.account.record.canUndo) return gap("No diffs: the loop ran outside git.");
    if (!draft.account.canUndo || !patches) return gap("No diffs: the snapshots are gone.");
    return withoutDiff > 0 && gap(`No room on this page for the diff of ${count(withoutDiff, "file")}; `, seeAll);
  }
  const unlisted = changes.length - listed.length;
  return [html`<h3>Changes</h3>`, files, unlisted > 0 && gap(`And ${count(unlisted, "more file")}.`), whyNoDiff()];
}

/** One huge file, such as a lock file, must not hide those after it: they are asked for again. */
async function readPatches({ sources }: Draft, span: Span, changes: readonly FileChange[]) {
  const patches = new Map<string, string>();
  let missing = changes.map(({ path }) => path);
  for (let read = 0; read < PATCH_READS && missing.length > 0; read++) {
    const patch = await sources.patch(span, missing, PATCH_BYTES);
    if (patch === undefined) return undefined;
    const isCut = patch.endsWith("…");
    const files = [...splitPatch(patch)];
    // The cut may have fallen in a small file, which the next read gets whole.
    if (isCut && files.length > 1) files.pop();
    for (const [path, part] of files) patches.set(path, part);
    missing = isCut ? missing.filter((path) => !patches.has(asDecoded(path))) : [];
  }
  return patches;
}

/** In a patch, the bytes of a name that are not UTF-8 have become replacement characters. */
function asDecoded(path: string): string {
  return Buffer.from(path).toString();
}

function fileLabel({ path, status, ...lines }: FileChange): Markup {
  return html`<code class="name">${revealed(path)}</code>
    <span class="quiet">${status !== "modified" && status} ${lineCounts(lines)}</span>`;
}

/** Nothing for binary files, and outside git, where lines are not counted. */
export function lineCounts({ added, removed }: { added: number; removed: number }): Content {
  return added + removed > 0 && html`<span class="good">+${added}</span> <span class="bad">−${removed}</span>`;
}
