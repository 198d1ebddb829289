// Edits are made in the text: the library would print the whole file again, in its own layout.
import { getNodeValue } from "jsonc-parser";
import { type Edit, insert } from "../../text/edits.ts";
import { lineEnd, lineStart } from "../../text/lines.ts";
import { refusalAt } from "../document.ts";
import type { DataFile } from "./data-list.ts";
import { OUTER_LEVELS, type ValueSpan } from "./json-arrays.ts";
import { type FieldChanges, editFields, endOf, fieldsOf, inBraces, propertyName, sourceOf } from "./json-object.ts";
import { STATE_FIELDS, inCaseOf } from "./json-state.ts";
import { type YamlNode, parseYamlTree } from "./yaml-tree.ts";

const REPEATED = "an alias repeats this task or its state, so it cannot be marked alone. Write it out.";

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
      if (lent) throw refusalAt(file, text, lent.offset, REPEATED);
      return { node, fields, base: 0 };
    },
    valueSource(_span, { node }) {
      const source = sourceOf(text, node);
      return /^[\w"'[{]/.test(source) && !/[\r\n*]|: /.test(source) ? source : JSON.stringify(getNodeValue(node));
    },
    edit: (span, changes) => editMap(text, span as YamlNode, changes),
    append(last, fields) {
      if (inBrackets.has(last)) return insert(endOf(last), `, ${inBraces(fields)}`);
      const dash = `${" ".repeat(dashOf(text, last).indent)}- `;
      const lines = fields.map(([name, source]) => `${bare(JSON.stringify(name))}: ${bare(source)}`);
      const item = (last as YamlNode).isFlow ? inBraces(fields) : lines.join(`\n${" ".repeat(dash.length)}`);
      return insert(lineEnd(text, endOf(last)), `\n${dash}${item}`);
    },
    insert(old, side, beside) {
      if (inBrackets.has(beside)) {
        const source = JSON.stringify(getNodeValue(old.span as YamlNode));
        return side === "after" ? insert(endOf(beside), `, ${source}`) : insert(beside.offset, `${source}, `);
      }
      const [from, to] = [dashOf(old.text, old.span), dashOf(text, beside)];
      const source = old.text.slice(from.line, lineEnd(old.text, endOf(old.span)));
      const moved = source.replace(new RegExp(`^ {${from.indent}}(?=.)`, "gm"), " ".repeat(to.indent));
      return side === "after" ? insert(lineEnd(text, endOf(beside)), `\n${moved}`) : insert(to.line, `${moved}\n`);
    },
  };
}

/** A state that the task only borrows can be overridden; the task itself, or a state that it lends, cannot. */
function isAnchored(text: string, task: YamlNode, part: YamlNode): boolean {
  return part === task || (text[part.offset] !== "*" && part.offset > task.offset);
}

function editMap(text: string, map: YamlNode, changes: FieldChanges): Edit[] {
  const own = map.children!.filter(({ isMerged }) => !isMerged);
  const indent = " ".repeat(map.offset - lineStart(text, map.offset));
  const [end, gap] = map.isFlow
    ? [own.length > 0 ? endOf(own.at(-1)!) : endOf(map) - 1, ", "]
    : [lineEnd(text, endOf(map)), `\n${indent}`];
  return editFields(own, changes, {
    set: (property, source) => newValue(text, property, source),
    add: (name, source) => insert(end, `${gap}${name}: ${inStyleOf("", source)}`),
    removeLines: map.isFlow ? undefined : (property) => withoutLines(text, property),
  });
}

function newValue(text: string, property: YamlNode, source: string): Edit[] {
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

function withoutLines(text: string, span: ValueSpan): Edit {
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
