// YAML as the tree that JSON gives, so that one reader serves both.
import type { Node } from "jsonc-parser";
import { Composer, Lexer, type ParsedNode, Parser, type YAMLError, isAlias, isScalar, isSeq } from "yaml";
import { Refusal } from "../../core/input/refusal.ts";
import { oneLine } from "../../text/text.ts";
import { refusalAt } from "../document.ts";
import { MAX_NESTING, TOO_DEEP } from "./json-arrays.ts";

const MAX_MEGABYTES = 2;
/** A few lines of aliases can stand for billions of values. */
const MAX_VALUES = 1_000_000;
const REMEDIES: Partial<Record<YAMLError["code"], string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put text that holds ": " in quotes.',
  TAB_AS_INDENT: "Indent with spaces.",
};

const NO_BREAK_SPACES = "The file has no-break spaces where YAML needs plain ones.";
/** What comes along when a list is copied from a chat or a web page. */
const PASTED: [sign: RegExp, remedy: string][] = [
  [/^```/m, "Remove the ``` lines around it."],
  [/^ *(?:-|(?:- )?\w+:)?\u00a0/m, NO_BREAK_SPACES],
];

export interface YamlNode extends Node {
  children?: YamlNode[];
  /** Written in brackets or braces. */
  isFlow?: boolean;
  /** An alias, or what one stands for: an edit here would show in another place too. */
  isShared?: boolean;
  /** A property that `<<` brought in. */
  isMerged?: boolean;
}

/** Throws a Refusal that gives the file, the line and the cause. A node's span leaves out what follows its last value. */
export function parseYamlTree(text: string, file: string): YamlNode {
  if (Buffer.byteLength(text) > MAX_MEGABYTES * 1024 * 1024)
    throw new Refusal(`${file} is over ${MAX_MEGABYTES} MB, the limit for a list in YAML.`);
  const refuse = (offset: number, cause: string): never => {
    throw refusalAt(file, text, offset, cause);
  };
  // The library's own test for repeated keys is quadratic.
  const composed = [...new Composer({ uniqueKeys: false }).compose(tokensOf(text, refuse), true, text.length)];
  const [error] = composed.flatMap(({ errors }) => errors);
  if (error) {
    const remedy = PASTED.find(([sign]) => sign.test(text))?.[1] ?? REMEDIES[error.code] ?? "";
    refuse(error.pos[0], `not valid YAML (${oneLine(error.message, 200)}). ${remedy}`.trim());
  }
  const [first, second] = composed.flatMap(({ contents }) =>
    !contents || (isScalar(contents) && contents.value === null) ? [] : [contents],
  );
  if (second) refuse(second.range[0], 'a second YAML document begins here, after "---". A list must be one document.');
  return first ? convert(first, text, refuse) : refuse(0, "the file is empty.");
}

type RefuseAt = (offset: number, cause: string) => never;

function* tokensOf(text: string, refuse: RefuseAt) {
  const parser = new Parser();
  // The library knows no line that ends in a bare carriage return.
  for (const lexeme of new Lexer().lex(text.replace(/\r(?!\n)/g, "\n"))) {
    yield* parser.next(lexeme);
    // The stack also holds the document and the value in hand.
    if (parser.stack.length > MAX_NESTING + 2) refuse(parser.offset, TOO_DEEP);
  }
  yield* parser.end();
}

function convert(root: ParsedNode, text: string, refuse: RefuseAt): YamlNode {
  const anchors = new Map<string, { node: YamlNode; values: number; height: number }>();
  let values = 0;
  let deepest = 0;
  const spanning = (offset: number, end: number) => ({ offset, length: text.slice(offset, end).trimEnd().length });

  function nodeOf(yaml: ParsedNode, depth: number): YamlNode {
    const [start, end] = yaml.range;
    if (isAlias(yaml)) {
      const target =
        anchors.get(yaml.source) ??
        refuse(
          start,
          `no anchor comes before the alias *${oneLine(yaml.source, 40)}. Put text that begins with * in quotes.`,
        );
      if ((values += target.values) > MAX_VALUES) refuse(start, "its aliases stand for over a million values.");
      if ((deepest = Math.max(deepest, depth + target.height)) > MAX_NESTING) refuse(start, TOO_DEEP);
      target.node.isShared = true;
      return { ...target.node, ...spanning(start, end) };
    }
    const before = { values: values++, deepest };
    deepest = depth;
    const node = isScalar(yaml)
      ? { ...scalar(yaml.value, yaml.source), ...spanning(start, end) }
      : collection(yaml, depth);
    if (yaml.anchor) anchors.set(yaml.anchor, { node, values: values - before.values, height: deepest - depth });
    deepest = Math.max(deepest, before.deepest);
    return node;
  }

  function collection(yaml: Extract<ParsedNode, { items: unknown }>, depth: number): YamlNode {
    const names = new Set<unknown>();
    const children = isSeq(yaml)
      ? (yaml.items as ParsedNode[]).map((item) => nodeOf(item, depth + 1))
      : yaml.items.map(({ key, value }): YamlNode => {
          const name = nodeOf(key, depth + 1);
          // Indented with these, a field would silently belong to no task.
          if (String(name.value).startsWith("\u00a0")) refuse(name.offset, NO_BREAK_SPACES);
          if (names.has(name.value ?? name))
            refuse(name.offset, `"${oneLine(String(name.value), 40)}" is given twice. Does a task lack its dash?`);
          names.add(name.value);
          const content = value ? nodeOf(value, depth + 1) : { ...scalar(null, ""), offset: key.range[1], length: 0 };
          const span = spanning(name.offset, content.offset + content.length);
          return { type: "property", ...span, children: [name, content] };
        });
    const last = children.at(-1);
    const span = spanning(yaml.range[0], yaml.flow || !last ? yaml.range[1] : last.offset + last.length);
    if (isSeq(yaml)) return { type: "array", ...span, isFlow: yaml.flow, children };
    return {
      type: "object",
      ...span,
      isFlow: yaml.flow,
      children: [...children.flatMap(mergedBy), ...children.filter((property) => !isMerge(property))],
    };
  }
  return nodeOf(root, 0);
}

const isMerge = (property: YamlNode) => property.children![0]!.value === "<<";

/** The weakest first, since the last property of a name counts. */
function mergedBy(property: YamlNode): YamlNode[] {
  if (!isMerge(property)) return [];
  const value = property.children![1]!;
  const sources = (value.type === "array" ? value.children!.toReversed() : [value]).filter(
    ({ type }) => type === "object",
  );
  return sources.flatMap(({ children }) => children!.map((merged) => ({ ...merged, isMerged: true })));
}

/** A number that would print otherwise, such as the id 1.10 or 007, stays text. */
function scalar(value: unknown, source: string): Pick<Node, "type" | "value"> {
  if (value === null) return { type: "null", value };
  if (typeof value === "boolean") return { type: "boolean", value };
  if (typeof value === "number" && String(value) === source) return { type: "number", value };
  return { type: "string", value: typeof value === "string" ? value : source };
}
