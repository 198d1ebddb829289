// Tests that live in a source file: Rust's test items and documentation examples, and Vitest's in-source blocks.
import { type Span, outermost } from "../../text/lines.ts";
import { type Member, membersOf } from "./declarations.ts";
import type { Node } from "./nodes.ts";
import type { Source } from "./parse.ts";
import { RUST_TEST } from "./test-blocks.ts";

const ONLY_UNDER_TEST = /^#\s*\[\s*cfg\s*\(\s*(?:all\s*\((?:[^()]*,)?\s*)?test\b/;
const EXAMPLE = /^[ \t]*\/\/[/!][ \t]*```.*\n(?:[ \t]*\/\/[/!].*\n)*?[ \t]*\/\/[/!][ \t]*```.*\n/gm;

export const isOnlyUnderTest = ({ attributes }: Member) => attributes.some(({ text }) => ONLY_UNDER_TEST.test(text));

export function isInlineTest(member: Member): boolean {
  const { node, attributes } = member;
  if (node.type === "if_statement") return /\bimport\.meta\.vitest\b/.test(node.field("condition")?.text ?? "");
  return isOnlyUnderTest(member) || attributes.some(({ text }) => RUST_TEST.test(text));
}

const allMembers = ({ root, language }: Source) =>
  root
    .find(/^(?:program|source_file|ERROR)$|block$|(?:declaration|variant|initializer)_list$/)
    .flatMap((list) => membersOf(list, language))
    .sort((a, b) => a.start - b.start);

/** The outermost ones, in file order. */
export const inlineTests = (source: Source) => outermost(allMembers(source).filter(isInlineTest));

/** `owner` is the item that an example documents, or undefined for the module. */
export function documentationExamples(source: Source): (Span & { owner: Node | undefined })[] {
  const examples = source.language === "rust" ? [...source.root.source.matchAll(EXAMPLE)] : [];
  const members = examples.length > 0 ? allMembers(source) : [];
  return examples.map(({ 0: text, index: start }) => {
    const end = start + text.length;
    const isOfModule = text.trimStart().startsWith("//!");
    return { start, end, owner: isOfModule ? undefined : members.find(({ node }) => node.start >= end)?.node };
  });
}
