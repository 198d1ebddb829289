import type { Span } from "../../text/lines.ts";
import { membersOf } from "./declarations.ts";
import type { Node } from "./nodes.ts";
import type { Language, Source } from "./parse.ts";

/** A test, a group of tests, or a function whose skip calls are not the whole file's. */
export interface Block extends Span {
  kind: "test" | "suite" | "helper";
  name: string;
  /** The statement that declares it, with any attributes. */
  nodes: Node[];
  /** What follows its name and options. */
  body: Node[];
  onlyAt?: number;
}

/** Skips the innermost block around it, or else the file. */
interface SkipMark {
  start: number;
  /** False when it has a condition, or is a call that may sit under one. */
  always: boolean;
  /** Outside any block it is part of a helper, and skips nothing by itself. */
  insideOnly?: boolean;
}

interface Found {
  blocks: Block[];
  marks: SkipMark[];
}

function block(kind: Block["kind"], name: string, nodes: Node[], body: (Node | undefined)[]): Block {
  const present = body.filter((node) => node !== undefined);
  return { kind, name, nodes, body: present, start: nodes[0]!.start, end: nodes.at(-1)!.end };
}

const statementOf = (node: Node): Node =>
  /^(?:expression_statement|await_expression)$/.test(node.parent?.type ?? "") ? statementOf(node.parent!) : node;
const calleeOf = (call: Node) => call.field("function")?.text.replace(/\s+/g, "") ?? "";
const callsOf = (calls: Node[], callee: RegExp, insideOnly = false): SkipMark[] =>
  calls.filter((call) => callee.test(calleeOf(call))).map(({ start }) => ({ start, always: false, insideOnly }));
const isString = (node: Node | undefined) => /string/.test(node?.type ?? "");
const titleOf = (node: Node) => (isString(node) ? node.text.slice(1, -1).replace(/\\(["'`\\])/g, "$1") : node.text);

const JS_HEAD = /^(?:(?:t|Deno)\.|require\(["']node:)?([xf]?)(it|test|specify|describe|suite|context)(?:["']\))?$/;
const JS_MODIFIER =
  /^(?:skip|only|todo|fixme|fail(?:s|ing)?|ignore|skipIf|runIf|each|for|concurrent|serial|sequential|parallel|describe)$/;

/** Reads a chain such as `it.skip.each(table)` back to its first word. */
function chainOf(callee: Node | undefined): { prefix: string; word: string; modifiers: Node[] } | undefined {
  if (!callee) return undefined;
  const [, prefix = "", word] = (callee.end - callee.start < 40 && JS_HEAD.exec(callee.text)) || [];
  if (word) return { prefix, word, modifiers: [] };
  if (callee.type === "call_expression") return chainOf(callee.field("function"));
  const modifier = callee.field("property") ?? callee.field("index")?.parts[0];
  const chain = modifier && JS_MODIFIER.test(modifier.text) ? chainOf(callee.field("object")) : undefined;
  return chain && { ...chain, modifiers: [...chain.modifiers, modifier!] };
}

function readOptions(options: Node, test: Block, marks: SkipMark[]): void {
  for (const option of options.parts) {
    const key = titleOf(option.field("key") ?? option);
    const value = option.field("value");
    if (key === "name" && value && options.start === options.parent!.parts[0]!.start) test.name = titleOf(value);
    if (/^(?:false|undefined|null|0)$/.test(value?.text ?? "")) continue;
    if (key === "only") test.onlyAt = option.start;
    if (/^(?:skip|todo|ignore)$/.test(key))
      marks.push({ start: option.start, always: value?.text === "true" || isString(value) });
  }
}

function javascript(root: Node): Found {
  const calls = root.find(/^call_expression$/);
  const blocks: Block[] = [];
  const marks = [
    ...callsOf(calls, /^(?:(?:t|ctx|context|testInfo)\.(?:skip|todo))$/, true),
    ...callsOf(calls, /^this\.skip$/),
  ];
  for (const call of calls) {
    const { start } = call;
    const given = call.field("arguments")?.parts ?? [];
    const [first, second] = given;
    if (calleeOf(call) === "skip" && (!first || isString(first)))
      marks.push({ start, always: false, insideOnly: true });
    const chain = call.role === "function" ? undefined : chainOf(call.field("function"));
    if (!chain) continue;
    const { prefix, word, modifiers } = chain;
    const hasTitle = first !== undefined && /^["'`]/.test(first.text);
    const skip = modifiers.find(({ text }) => /^(?:skip|todo|fixme|fail|ignore|runIf)/.test(text));
    if (!hasTitle && (!second || isString(second)) && !first?.find(/function|method/).length) {
      // Playwright's test.skip(condition) declares nothing.
      if (skip && word !== "context") marks.push({ start, always: false });
      continue;
    }
    if (hasTitle ? word === "context" && !second : prefix === "f") continue;

    const isSuite = /describe|suite|context/.test(word) || modifiers.some(({ text }) => text === "describe");
    const options = [first, second].find((node) => node?.type === "object");
    const isNamed = first !== options && !/function/.test(first!.type);
    const name = isNamed ? titleOf(first!) : (first!.field("name")?.text ?? "");
    const body = isNamed ? given.slice(1).filter((node) => node !== options) : given;
    const test = block(isSuite ? "suite" : "test", name, [statementOf(call)], body);
    test.onlyAt = prefix === "f" ? start : modifiers.find(({ text }) => text === "only")?.start;
    if (skip) marks.push({ start: skip.start, always: !skip.text.endsWith("If") });
    // A test with no body is pending.
    else if (prefix === "x" || (isNamed && !second)) marks.push({ start, always: true });
    if (options) readOptions(options, test, marks);
    blocks.push(test);
  }
  return { blocks, marks };
}

const PYTHON_SKIP = String.raw`(skip|xfail|expectedFailure|skip_?[iI]f\w*|skipUnless\w*)`;
const PYTHON_DECORATOR = new RegExp(String.raw`^@\s*(?:\w+\.)*${PYTHON_SKIP}\b`);
const PYTHON_MARK = new RegExp(String.raw`^(?:\w+\.)*mark\.${PYTHON_SKIP}$`);

function pythonMark(node: Node): SkipMark | undefined {
  const { type, text, start } = node;
  if (type === "decorator") {
    const word = PYTHON_DECORATOR.exec(text)?.[1];
    return word ? { start, always: /^(?:skip|expectedFailure)$/.test(word) } : undefined;
  }
  if (type === "attribute") {
    const whole = node.role === "function" ? node.parent! : node;
    // `needs_db = pytest.mark.skipif(...)` only defines a mark.
    const isDefined =
      whole.role === "right" && /^(?!pytestmark\b)\w+ *=/.test(whole.parent!.text) && !whole.inside(/^block$/);
    return PYTHON_MARK.test(text) && !isDefined && whole.parent!.type !== "decorator"
      ? { start, always: false }
      : undefined;
  }
  const skips =
    type === "call"
      ? /^pytest\.(?:skip|xfail|importorskip)$|\.skipTest$/.test(calleeOf(node))
      : /^raise +(?:\w+\.)*SkipTest\b|^[\w.]*\b__test__ *= *False/.test(text);
  return skips ? { start, always: false } : undefined;
}

function python(root: Node): Found {
  const blocks = root.find(/^(?:function|class)_definition$/).flatMap((node) => {
    const name = node.field("name")?.text ?? "";
    // What setUp skips, it skips for its whole class.
    if (/^(?:setUp|setup_)/.test(name)) return [];
    const kind = node.type === "class_definition" ? "suite" : name.startsWith("test") ? "test" : "helper";
    const whole = node.role === "definition" ? node.parent! : node;
    return [block(kind, name, [whole], [node.field("parameters"), node.field("body")])];
  });
  const candidates = root.find(/^(?:decorator|attribute|call|raise_statement|assignment)$/);
  return { blocks, marks: candidates.flatMap((node) => pythonMark(node) ?? []) };
}

/** Names the oldest Go that the file is for. One that is too new for the machine shows in the run of the original tests. */
const GO_RELEASE = /build go1\.\d+\s*$/;

function go(root: Node): Found {
  const blocks = root.find(/^(?:function|method)_declaration$/).map((node) => {
    const name = node.field("name")?.text ?? "";
    const kind = /^(?:Test(?!Main$)|Fuzz|Example|Benchmark)/.test(name) ? "test" : "helper";
    return block(kind, name, [node], [node.field("body")]);
  });
  const calls = root.find(/^call_expression$/);
  for (const call of calls) {
    const [title, body] = call.field("arguments")?.parts ?? [];
    if (body?.type === "func_literal" && calleeOf(call).endsWith(".Run"))
      blocks.push(block("test", titleOf(title!), [statementOf(call)], [body]));
  }
  const marks = callsOf(calls, /(?:\b(?:t|tb|b|f|tt)|\.T\(\))\.Skip(?:f|Now)?$/, true);
  const header = root.children.filter(({ end }) => end <= (root.child("package_clause")?.start ?? 0));
  const constraint = header.find(({ text }) => /^\/\/(?:go:build| ?\+build) /.test(text));
  if (constraint && !GO_RELEASE.test(constraint.text))
    marks.push({ start: constraint.start, always: /(?<!!)\bignore\b/.test(constraint.text) });
  return { blocks, marks };
}

export const RUST_TEST = /^#\s*\[\s*(?:\w+::)*(?:test|rstest|test_case|\w+_test)\b/;
const RUST_SKIP =
  /^#!?\[\s*(?:ignore\b|cfg\((?:all\(test, *)?(?:any\(\)|false|FALSE)\)|(cfg_attr)\([^\]]*,\s*ignore\b)/;

function rust(root: Node): Found {
  const members = root
    .find(/^(?:source_file|declaration_list|block|ERROR)$/)
    .flatMap((list) => membersOf(list, "rust"));
  const blocks = members.flatMap(({ node, attributes }) => {
    const isSuite = node.type === "mod_item" && node.field("body") !== undefined;
    if (!isSuite && attributes.length === 0) return [];
    const isTest = node.type === "function_item" && attributes.some(({ text }) => RUST_TEST.test(text));
    const kind = isSuite ? "suite" : isTest ? "test" : "helper";
    return [block(kind, node.field("name")?.text ?? "", [...attributes, node], [node.field("body")])];
  });
  const marks = root.find(/attribute_item$/).flatMap(({ text, start }) => {
    const mark = RUST_SKIP.exec(text);
    return mark ? [{ start, always: !mark[1] }] : [];
  });
  return { blocks, marks };
}

const FINDERS: Record<Language, (root: Node) => Found> = { javascript, python, go, rust };

export const findBlocks = ({ language, root }: Source) => FINDERS[language](root);
