import { type Language, type SourceText, matchAt } from "./source-text.ts";

/** A test, a group of tests, or a function whose skip calls are not the whole file's. */
export interface Block {
  kind: "test" | "suite" | "helper";
  name: string;
  start: number;
  bodyStart: number;
  end: number;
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

const callsOf = (code: string, pattern: RegExp, insideOnly = false): SkipMark[] =>
  [...code.matchAll(pattern)].map(({ index }) => ({ start: index, always: false, insideOnly }));

const JS_HEAD = /(?<![\w$.]|function )(?:(?:t|Deno)\.)?([xf]?)(it|test|specify|describe|suite|context)\b/g;
const JS_STEP =
  /\s*(?:\.\s*(skip|only|todo|fixme|fail(?:s|ing)?|ignore|skipIf|runIf|each|for|concurrent|serial|sequential|parallel|describe)\b|[("])/y;
const JS_OPTION = /\b(skip|todo|ignore|only)\b(?!\s*:\s*(?:false|undefined|null|0)\b)\s*(?:[,}]|:\s*(true\b|")?)/g;
const JS_SKIP_CALL =
  /(?<![\w$.])(?:t|ctx|context|testInfo)\.(?:skip|todo)\s*\(|(?<=[{;]\s{0,40}|\n[ \t]{0,40})skip\(\s*[")]/g;

function javascript({ text, code, endOf }: SourceText): Found {
  const blocks: Block[] = [];
  const marks = [...callsOf(code, JS_SKIP_CALL, true), ...callsOf(code, /\bthis\.skip\s*\(\s*\)/g)];
  for (const { 0: head, 1: prefix, 2: word, index: start } of code.matchAll(JS_HEAD)) {
    // Walk a chain such as it.skip.each(table)("name", body). Its last call holds the name.
    const modifiers = new Map<string, number>();
    let open = -1;
    let end = start + head.length;
    for (let step; (step = matchAt(JS_STEP, code, end));) {
      const isChained = !step[0].includes("\n") || open < 0 || modifiers.size > 0;
      if (!isChained) break;
      end += step[0].length;
      if (step[1]) modifiers.set(step[1], end - step[1].length);
      else if (step[0].endsWith("(")) end = endOf((open = end - 1));
    }
    if (open < 0) continue;

    const named = matchAt(/\s*"[^,)]*/y, code, open + 1) ?? matchAt(/[^,(){]*/y, code, open + 1)!;
    const nameEnd = open + 1 + named[0].length;
    const hasTitle = named[0].trimStart().startsWith('"');
    const skipAt = [...modifiers].find(([modifier]) => /^(?:skip|todo|fixme|fail|ignore|runIf)/.test(modifier));
    if (!hasTitle && !/=>|\bfunction\b|,\s*[\w$]/.test(code.slice(open, end))) {
      // Playwright's test.skip(condition) declares nothing.
      if (skipAt && word !== "context") marks.push({ start, always: false });
      continue;
    }
    if (!hasTitle && prefix === "f") continue;
    if (hasTitle && word === "context" && code[nameEnd] === ")") continue;

    const isSuite = /describe|suite|context/.test(word!) || modifiers.has("describe");
    const name = text
      .slice(open + 1, nameEnd)
      .trim()
      .replace(/["'`\\]/g, "");
    const block: Block = { kind: isSuite ? "suite" : "test", name, start, bodyStart: nameEnd, end };
    block.onlyAt = prefix === "f" ? start : modifiers.get("only");
    if (skipAt) marks.push({ start: skipAt[1], always: !skipAt[0].endsWith("If") });
    // A test with no body is pending.
    else if (prefix === "x" || code[nameEnd] === ")") marks.push({ start, always: true });

    const options = matchAt(/,?\s*\{/y, code, nameEnd);
    if (options) {
      const from = nameEnd + options[0].length - 1;
      if (hasTitle) block.bodyStart = endOf(from);
      for (const option of code.slice(from, endOf(from)).matchAll(JS_OPTION)) {
        if (option[1] === "only") block.onlyAt = from + option.index;
        else marks.push({ start: from + option.index, always: option[2] !== undefined });
      }
    }
    blocks.push(block);
  }
  return { blocks, marks };
}

const PYTHON_DECORATOR = /(?:@(?:\w+\.)*|\bmark\.)(skip|xfail|expectedFailure|skip_?[iI]f\w*|skipUnless\w*)\b/g;
const PYTHON_SKIP_CALL =
  /\bpytest\.(?:skip|xfail|importorskip)\s*\(|\.skipTest\s*\(|\braise +(?:\w+\.)*SkipTest\b|\b__test__ *= *False/g;

function python({ code, endOf }: SourceText): Found {
  const blocks: Block[] = [];
  const open: { block: Block; indent: number }[] = [];
  let decoratedFrom: number | undefined;
  for (let at = 0, end = 0; at < code.length; at = ++end) {
    while (end < code.length && code[end] !== "\n") end = "([{".includes(code[end]!) ? endOf(end) : end + 1;
    const line = code.slice(at, end);
    const indent = line.search(/\S/);
    if (indent < 0) continue;
    while (open.length > 0 && open.at(-1)!.indent >= indent) open.pop()!.block.end = at;
    if (line[indent] === "@") {
      decoratedFrom ??= at;
      continue;
    }
    const [head, keyword, name = ""] = /^\s*(?:async +)?(def|class) +([^\s(:]+)/.exec(line) ?? [];
    // What setUp skips, it skips for its whole class.
    if (head && !/^(?:setUp|setup_)/.test(name)) {
      const kind = keyword === "class" ? "suite" : name.startsWith("test") ? "test" : "helper";
      const block: Block = { kind, name, start: decoratedFrom ?? at, bodyStart: at + head.length, end: code.length };
      blocks.push(block);
      open.push({ block, indent });
    }
    decoratedFrom = undefined;
  }
  const decorators = [...code.matchAll(PYTHON_DECORATOR)].flatMap(({ 0: mark, 1: word, index }) => {
    // `needs_db = pytest.mark.skipif(...)` only defines a mark.
    const definesMark = /(?:^|\n)(?!pytestmark\b)\w+ *= *(?:pytest\.)?$/.test(
      code.slice(Math.max(0, index - 80), index),
    );
    return definesMark
      ? []
      : [{ start: index, always: mark.startsWith("@") && /^(?:skip|expectedFailure)$/.test(word!) }];
  });
  return { blocks, marks: [...decorators, ...callsOf(code, PYTHON_SKIP_CALL)] };
}

function go({ raw, text, code, endOf }: SourceText): Found {
  const blocks: Block[] = [];
  for (const { 0: head, 1: name, index: start } of code.matchAll(/^func +(?:\([^()]*\) *)?(\w+)[^{\n]*\{/gm)) {
    const bodyStart = start + head.length - 1;
    const kind = /^(?:Test(?!Main$)|Fuzz|Example|Benchmark)/.test(name!) ? "test" : "helper";
    blocks.push({ kind, name: name!, start, bodyStart, end: endOf(bodyStart) });
  }
  for (const { 0: head, index: start } of code.matchAll(/\.Run\([^,()]*,(?=\s*func\b)/g)) {
    const bodyStart = start + head.length;
    blocks.push({ kind: "test", name: text.slice(start + 5, bodyStart - 1), start, bodyStart, end: endOf(start + 4) });
  }
  const marks = callsOf(code, /(?:\b(?:t|tb|b|f|tt)|\.T\(\))\.Skip(?:f|Now)?\(/g, true);
  const constraint = /^\/\/(?:go:build| ?\+build) .*/m.exec(raw.slice(0, Math.max(0, code.search(/\bpackage\b/))));
  if (constraint) marks.push({ start: constraint.index, always: /(?<!!)\bignore\b/.test(constraint[0]) });
  return { blocks, marks };
}

const RUST_ITEM = /\s*(?:(?:pub(?:\([^()]*\))?|async|unsafe)\s+)*(fn|mod)\s+(\w+)[^{;]*\{/y;
const RUST_SKIP =
  /#!?\[\s*(?:ignore\b|cfg\((?:all\(test, *)?(?:any\(\)|false|FALSE)\)|(cfg_attr)\([^\]]*,\s*ignore\b)/g;

function rust({ code, endOf }: SourceText): Found {
  const blocks: Block[] = [];
  let end = 0;
  for (const { index: start } of code.matchAll(/#\[|\bmod\b/g)) {
    if (start < end) continue;
    end = start;
    for (let attribute; (attribute = matchAt(/\s*#\[/y, code, end));) end = endOf(end + attribute[0].length - 1);
    const item = matchAt(RUST_ITEM, code, end);
    const isTest = /#\[\s*(?:\w+::)*(?:test|rstest|test_case|\w+_test)\b/.test(code.slice(start, end));
    if (item) end += item[0].length;
    const kind = item?.[1] === "mod" ? "suite" : item && isTest ? "test" : "helper";
    blocks.push({ kind, name: item?.[2] ?? "", start, bodyStart: end, end: item ? endOf(end - 1) : end });
  }
  return { blocks, marks: [...code.matchAll(RUST_SKIP)].map((mark) => ({ start: mark.index, always: !mark[1] })) };
}

export const FIND_BLOCKS: Record<Language, (source: SourceText) => Found> = { javascript, python, go, rust };
