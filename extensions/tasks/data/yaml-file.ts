// Edits are made in the text: the library would print the whole file again, in its own layout.
import { getNodeValue } from "jsonc-parser";
import { Refusal } from "../../core/input/refusal.ts";
import type { TextEdit } from "../../system/text-file.ts";
import { lineEnd, lineNumber, lineStart, withLineEndsOf } from "../../text/lines.ts";
import { insertion } from "../document.ts";
import type { DataFile } from "./data-list.ts";
import { OUTER_LEVELS, type ValueSpan } from "./json-arrays.ts";
import { type FieldChanges, endOf, fieldsOf, inBraces, looseName, propertyName, sourceOf } from "./json-object.ts";
import { STATE_FIELDS, inCaseOf } from "./json-state.ts";
import { type YamlNode, parseYamlTree } from "./yaml-tree.ts";

/** Throws a Refusal that gives the file, the line and the cause. Its spans are its nodes. */
export function readYamlFile(text: string, file: string): DataFile {
  const root = parseYamlTree(text, file);
  const [arrays, texts]: [DataFile["arrays"], DataFile["texts"]] = [[], []];
  const inBrackets = new Set<ValueSpan>();
  const collect = (node: YamlNode, path: string[]) => {
    if (node.type === "string") texts.push({ path, value: String(node.value) });
    if (node.type === "array" && path.length <= OUTER_LEVELS) {
      arrays.push({ path, items: node.children! });
      if (node.isFlow) for (const item of node.children!) inBrackets.add(item);
    }
    if (node.type === "object" && path.length <= OUTER_LEVELS)
      for (const property of node.children!) collect(property.children![1]!, [...path, propertyName(property)]);
  };
  collect(root, []);
  return {
    text,
    start: root.offset,
    arrays,
    texts,
    stateField: "completed",
    item(span) {
      const node = span as YamlNode;
      const fields = fieldsOf(node);
      const states = STATE_FIELDS.map((name): YamlNode | undefined => fields.get(name)?.node);
      const lent = [node, ...states].find((part) => part?.isShared && isAnchored(text, node, part));
      if (lent)
        throw new Refusal(
          `${file}:${lineNumber(text, lent.offset)}: an alias repeats this task or its state, so it cannot be marked alone. Write it out.`,
        );
      return { node, fields, base: 0 };
    },
    valueSource(_span, { node }) {
      const source = sourceOf(text, node);
      return /^[\w"'[{]/.test(source) && !/[\r\n*]|: /.test(source) ? source : JSON.stringify(getNodeValue(node));
    },
    edit: (span, changes) => editMap(text, span as YamlNode, changes),
    append(last, fields) {
      if (inBrackets.has(last)) return insertion(endOf(last), `, ${inBraces(fields)}`);
      const dash = `${" ".repeat(dashOf(text, last).indent)}- `;
      const lines = fields.map(([name, source]) => `${bare(JSON.stringify(name))}: ${bare(source)}`);
      const item = (last as YamlNode).isFlow ? inBraces(fields) : lines.join(`\n${" ".repeat(dash.length)}`);
      return insertion(lineEnd(text, endOf(last)), withLineEndsOf(text, `\n${dash}${item}`));
    },
    insert(old, side, beside) {
      if (inBrackets.has(beside)) {
        const source = JSON.stringify(getNodeValue(old.span as YamlNode));
        return side === "after" ? insertion(endOf(beside), `, ${source}`) : insertion(beside.offset, `${source}, `);
      }
      const [from, to] = [dashOf(old.text, old.span), dashOf(text, beside)];
      const source = old.text.slice(from.line, lineEnd(old.text, endOf(old.span)));
      const moved = source.replace(new RegExp(`^ {${from.indent}}(?=.)`, "gm"), " ".repeat(to.indent));
      return side === "after"
        ? insertion(lineEnd(text, endOf(beside)), withLineEndsOf(text, `\n${moved}`))
        : insertion(to.line, withLineEndsOf(text, `${moved}\n`));
    },
  };
}

/** A state that the task only borrows can be overridden; the task itself, or a state that it lends, cannot. */
function isAnchored(text: string, task: YamlNode, part: YamlNode): boolean {
  return part === task || (text[part.offset] !== "*" && part.offset > task.offset);
}

function editMap(text: string, map: YamlNode, changes: FieldChanges): TextEdit[] {
  const own = map.children!.filter(({ isMerged }) => !isMerged);
  const byName = new Map(own.map((property) => [looseName(propertyName(property)), property]));
  const removed = new Set([...changes].map(([name, source]) => source === undefined && byName.get(looseName(name))));
  const edits: TextEdit[] = [];
  let keptOne = false;
  for (const [index, property] of own.entries()) {
    const next = own[index + 1];
    if (!removed.has(property)) keptOne = true;
    else if (keptOne && map.isFlow) edits.push({ start: endOf(own[index - 1]!), end: endOf(property), text: "" });
    else if (keptOne) edits.push(withoutLines(text, property));
    else if (next) edits.push({ start: property.offset, end: next.offset, text: "" });
  }
  const added: string[] = [];
  for (const [name, source] of changes) {
    if (source === undefined) continue;
    const property = byName.get(looseName(name));
    if (property) edits.push(...newValue(text, property, source));
    else added.push(`${name}: ${inStyleOf("", source)}`);
  }
  const indent = " ".repeat(map.offset - lineStart(text, map.offset));
  const addition = (field: string) =>
    map.isFlow
      ? insertion(own.length > 0 ? endOf(own.at(-1)!) : endOf(map) - 1, `, ${field}`)
      : insertion(lineEnd(text, endOf(map)), withLineEndsOf(text, `\n${indent}${field}`));
  return [...edits, ...added.map(addition)];
}

function newValue(text: string, property: YamlNode, source: string): TextEdit[] {
  const [name, value] = property.children as [YamlNode, YamlNode];
  const old = sourceOf(text, value);
  if (old === source || JSON.stringify(getNodeValue(value)) === source) return [];
  const isInPlace = old !== "" && (!value.children || value.isFlow);
  if (isInPlace) return [{ start: value.offset, end: endOf(value), text: inStyleOf(old, source) }];
  return [{ start: endOf(name), end: endOf(property), text: `: ${inStyleOf("", source)}` }];
}

/** A word keeps the quotes, and a truth value the letter case, of the one that it replaces. */
function inStyleOf(old: string, source: string): string {
  if (source === "true" || source === "false") return inCaseOf(old, source);
  const word = /^"(?!(?:true|false|null)")([a-z][\w-]*)"$/i.exec(source)?.[1];
  if (word === undefined || old.startsWith('"')) return source;
  return old.startsWith("'") ? `'${word}'` : word;
}

/** JSON source, without its quotes where YAML reads the same text without them. */
function bare(source: string): string {
  const isPlain = /^"\p{L}[\p{L}\p{N} _.,/()'-]*(?<! )"$/u.test(source);
  return isPlain && !/^"(?:true|false|null|yes|no|on|off|y|n)"$/i.test(source) ? source.slice(1, -1) : source;
}

function withoutLines(text: string, span: ValueSpan): TextEdit {
  const start = lineStart(text, span.offset);
  return { start: start - (text.startsWith("\r\n", start - 2) ? 2 : 1), end: lineEnd(text, endOf(span)), text: "" };
}

/** The line of the dash that opens an item, which may stand alone above it. */
function dashOf(text: string, { offset }: ValueSpan): { line: number; indent: number } {
  for (let end = offset; ;) {
    const line = lineStart(text, end);
    const indent = /^( *)-(?:\s|$)/.exec(text.slice(line, end))?.[1]?.length;
    if (indent !== undefined || line === 0) return { line, indent: indent ?? 0 };
    end = line - 1;
  }
}
