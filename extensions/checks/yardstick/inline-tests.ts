import { onlyAddsTests } from "../syntax/added-tests.ts";
import { documentationExamples, inlineTests, isOnlyUnderTest } from "../syntax/inline-tests.ts";
import type { Node } from "../syntax/nodes.ts";
import { parseLoosely } from "../syntax/parse.ts";
import { type Mix, type Part, layParts } from "./parts.ts";

/** A file with none of these needs no parsing. */
export const INLINE_TEST_SIGN = /#\s*\[[^\]]{0,200}test|^[ \t]*\/\/[/!][ \t]*```|\bimport\.meta\.vitest\b/m;

function nameOf(node: Node): string {
  const name = node.field("name")?.text;
  return name ? `${node.type} ${name}` : node.text.split(/[{(=]/, 1)[0]!.trim();
}

async function partsOf(path: string, text: string): Promise<Part[]> {
  if (!INLINE_TEST_SIGN.test(text)) return [];
  const source = await parseLoosely(path, text);
  if ("unreadable" in source) return [{ key: "unreadable", start: 0, end: text.length }];
  const items = inlineTests(source).map((member): Part => {
    // Other code that exists only under test can stand in for the product.
    const standsIn = isOnlyUnderTest(member) && member.node.type !== "mod_item";
    return { key: `${standsIn ? "stand-in " : ""}${nameOf(member.node)}`, start: member.start, end: member.end };
  });
  const examples = documentationExamples(source)
    .filter(({ start }) => !items.some((item) => item.start <= start && start < item.end))
    .map(({ start, end, owner }) => ({
      key: `example of ${owner ? nameOf(owner) : "module"}`,
      start,
      end,
      isAttached: true,
    }));
  return [...items, ...examples].sort((a, b) => a.start - b.start);
}

/** The names of the tests inside a source file, by which it is known again after a move. */
export async function inlineTestNames(path: string, text: string): Promise<string[]> {
  return (await partsOf(path, text)).flatMap(({ key, start, end, isAttached }) => {
    const names = text.slice(start, end).matchAll(/\bfn\s+\w+|\b(?:it|test)\(\s*["'`][^"'`]+/g);
    return isAttached ? [key] : [...names].map(([name]) => name);
  });
}

/** Rust's test items and documentation examples, and Vitest's `import.meta.vitest` blocks. */
export async function mixInlineTests(path: string, original: string, now: string, keepsNew: boolean): Promise<Mix> {
  const [oldParts, parts] = [await partsOf(path, original), await partsOf(path, now)];
  const laid = layParts(original, now, (text) => [...(text === original ? oldParts : parts)], keepsNew);
  let isChanged = laid.losesParts || (original !== "" && laid.added.some(({ key }) => key.startsWith("stand-in")));
  for (const [before, after] of laid.rewritten) isChanged ||= !(await onlyAddsTests({ path, before, after }));
  return { text: laid.text, isChanged };
}
