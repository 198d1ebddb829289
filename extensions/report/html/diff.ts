import { clip } from "../../text/text.ts";
import { type Markup, html, revealed } from "./markup.ts";

const MAX_LINES = 400;
const LINE_BYTES = 500;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };
const KINDS: Record<string, string> = { "+": "add", "-": "del", " ": "same" };
const SAID_ELSEWHERE = /^(diff --git |index |--- |\+\+\+ |(new|deleted) file mode 100644)/;

/** Each file's part of a unified diff, by path. */
export function splitPatch(patch: string): Map<string, string> {
  const files = new Map<string, string>();
  // Not a multiline ^, which also matches after a carriage return inside a file's line.
  for (const part of patch.split(/(?<=\n)(?=diff --git )/).filter(Boolean)) {
    const path = pathIn(part.split("\n", 1)[0]!);
    // A file that became a symlink has two parts.
    files.set(path, (files.get(path) ?? "") + part);
  }
  return files;
}

/** Without renames, the header's two names differ only in their a/ and b/. */
function pathIn(header: string): string {
  const names = header.slice("diff --git ".length);
  const name = names.slice(0, (names.length - 1) / 2);
  if (!name.startsWith('"')) return name.slice("a/".length);
  return name
    .slice('"a/'.length, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, escape: string) =>
      escape.length === 3 ? String.fromCharCode(parseInt(escape, 8)) : (ESCAPES[escape] ?? escape),
    );
}

/** One file's diff, with the line numbers of the new file. */
export function colouredDiff(patch: string): { markup: Markup; isCut: boolean } {
  const lines = patch.replace(/\n$/, "").split("\n");
  const content = lines.filter((line) => KINDS[line.charAt(0)] && !SAID_ELSEWHERE.test(line));
  // Line ends are worth showing only where they differ.
  const isCrlf = content.every((line) => line.endsWith("\r"));
  const rows: Markup[] = [];
  let isCut = !patch.endsWith("\n");
  let next: number | undefined;
  for (const line of lines) {
    if (line.startsWith("diff --git ")) next = undefined;
    if (next === undefined && SAID_ELSEWHERE.test(line)) continue;
    if (rows.length === MAX_LINES) {
      isCut = true;
      break;
    }
    const whole = isCrlf ? line.replace(/\r$/, "") : line;
    const text = clip(whole, LINE_BYTES);
    isCut ||= text !== whole;
    const hunkStart = /^@@ -\S+ \+(\d+)/.exec(line)?.[1];
    if (hunkStart) next = Number(hunkStart);
    const kind = KINDS[line.charAt(0)] ?? "meta";
    const number = next !== undefined && (kind === "add" || kind === "same") && next++;
    rows.push(html`<span class="${kind}" data-line="${number}">${revealed(text)}</span>`);
  }
  return { markup: html`<pre class="diff">${rows}</pre>`, isCut };
}
