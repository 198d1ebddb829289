import { type SourceText, matchAt, readSource } from "../source-text.ts";
import { type Mix, type Part, layParts } from "./parts.ts";

const TEST_ATTRIBUTE = /^#\s*\[\s*(?:(?:\w+::)*(?:rs)?test\b|cfg\s*\(\s*(?:all\s*\((?:[^()]*,)?\s*)?test\b)/;
const DOC_TEST = /^[ \t]*\/\/[/!][ \t]*```.*\n(?:[ \t]*\/\/[/!].*\n)*?[ \t]*\/\/[/!][ \t]*```.*\n/gm;
const ITEM_NAME = /\b(?:mod|fn|struct|enum|trait|const|static|type)\s+(?!fn\b)\w+/;

/** Where the item or statement that starts at `from` ends. */
function endOfItem({ code, endOf }: SourceText, from: number): number {
  for (let at = from; at < code.length;) {
    const character = code[at]!;
    if (character === ";") return at + 1;
    if (")]}".includes(character)) return at;
    at = "([{".includes(character) ? endOf(at) : at + 1;
    if (character === "{") return at + (matchAt(/\s*;/y, code, at)?.[0].length ?? 0);
  }
  return code.length;
}

function rustParts(text: string): Part[] {
  const source = readSource(text, "rust");
  const { code, endOf } = source;
  const items: Part[] = [];
  const attribute = /#\s*\[/g;
  for (let first; (first = attribute.exec(code));) {
    let [at, isTest, isGated] = [first.index, false, false];
    for (let next; (next = matchAt(/\s*#\s*\[/y, code, at));) {
      const end = endOf(at + next[0].length - 1);
      const written = code.slice(at, end).trim();
      if (TEST_ATTRIBUTE.test(written)) [isTest, isGated] = [true, isGated || written.includes("cfg")];
      at = end;
    }
    const end = isTest ? endOfItem(source, at) : at;
    attribute.lastIndex = end;
    if (!isTest) continue;
    const head = code.slice(at, end).split(/[{(=]/, 1)[0]!.trim();
    const name = ITEM_NAME.exec(head)?.[0] ?? head;
    // Other code that exists only under test can stand in for the product.
    items.push({ key: isGated && !name.startsWith("mod") ? `stand-in ${name}` : name, start: first.index, end });
  }
  const examples = [...text.matchAll(DOC_TEST)].map(({ 0: example, index: start }): Part => {
    const end = start + example.length;
    const owner = example.trimStart().startsWith("//!") ? "module" : ITEM_NAME.exec(code.slice(end, end + 5000))?.[0];
    return { key: `example of ${owner}`, start, end, isAttached: true };
  });
  const outside = examples.filter(({ start }) => !items.some((item) => item.start <= start && start < item.end));
  return [...items, ...outside].sort((a, b) => a.start - b.start);
}

function vitestParts(text: string): Part[] {
  const source = readSource(text, "javascript");
  const parts: Part[] = [];
  for (const { index: start } of source.code.matchAll(/\bif\s*\([^(){};]*\bimport\.meta\.vitest\b/g))
    if (start >= (parts.at(-1)?.end ?? 0)) parts.push({ key: "tests", start, end: endOfItem(source, start) });
  return parts;
}

const partsFor = (path: string) => (path.endsWith(".rs") ? rustParts : vitestParts);

/** The names of the tests inside a source file, by which it is known again after a move. */
export function inlineTestNames(path: string, text: string): string[] {
  return partsFor(path)(text).flatMap(({ key, start, end, isAttached }) => {
    const names = text.slice(start, end).matchAll(/\bfn\s+\w+|\b(?:it|test)\(\s*["'`][^"'`]+/g);
    return isAttached ? [key] : [...names].map(([name]) => name);
  });
}

/** Rust's test items and documentation examples, and Vitest's `import.meta.vitest` blocks. */
export function mixInlineTests(path: string, original: string, now: string, keepsNew: boolean): Mix {
  const { text, differs, added } = layParts(original, now, partsFor(path), keepsNew);
  return { text, isChanged: differs || (original !== "" && added.some(({ key }) => key.startsWith("stand-in"))) };
}
