import { type Node, getNodeValue } from "jsonc-parser";
import { parseJsonTree } from "../../system/json.ts";
import type { TextEdit } from "../../system/text-file.ts";
import { withLineEndsOf } from "../../text/lines.ts";
import { insertion } from "../document.ts";
import type { ValueSpan } from "./json-arrays.ts";

export interface Field {
  /** As the file spells it. */
  name: string;
  node: Node;
}

/** An object's fields by `looseName`. Of two with one name the last counts, as in `JSON.parse`. */
export type Fields = Map<string, Field>;

/** Field names to their new JSON source; undefined removes the field. */
export type FieldChanges = Map<string, string | undefined>;

/** `depends_on`, `dependsOn` and `Depends-On` are one name. */
export function looseName(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}

export function fieldsOf(object: Node): Fields {
  const fields: Fields = new Map();
  for (const property of object.type === "object" ? object.children! : []) {
    const name = propertyName(property);
    fields.set(looseName(name), { name, node: property.children![1]! });
  }
  return fields;
}

export function fieldValue(field: Field | undefined): unknown {
  return field && getNodeValue(field.node);
}

export function endOf(node: ValueSpan): number {
  return node.offset + node.length;
}

export function sourceOf(text: string, node: ValueSpan): string {
  return text.slice(node.offset, endOf(node));
}

/** The line break and indentation, or the spaces, in front of a node. */
export function gapBefore(text: string, node: ValueSpan): string {
  let start = node.offset;
  while (text[start - 1] === " " || text[start - 1] === "\t") start--;
  if (text[start - 1] === "\n") start--;
  if (text[start - 1] === "\r") start--;
  return text.slice(start, node.offset);
}

/** The offsets of its nodes are in `source`. */
export function parseItem(text: string, span: ValueSpan) {
  const source = sourceOf(text, span);
  const node = parseJsonTree(source, "a task");
  return { source, node, fields: fieldsOf(node) };
}

export function editItem(text: string, span: ValueSpan, changes: FieldChanges): TextEdit[] {
  const { source, node } = parseItem(text, span);
  return editObject(source, node, changes).map((edit) => ({
    start: span.offset + edit.start,
    end: span.offset + edit.end,
    text: withLineEndsOf(text, edit.text),
  }));
}

/**
 * Sets, adds and removes fields of an object that keeps at least one. The `modify` of jsonc-parser is no use here:
 * it parses the whole file again for each change, and formats the lines around an added field.
 */
function editObject(text: string, object: Node, changes: FieldChanges): TextEdit[] {
  const properties = object.children!;
  const wanted = new Map([...changes].map(([name, source]) => [looseName(name), source]));
  const fields = fieldsOf(object);
  const edits: TextEdit[] = [];
  let keptOne = false;
  for (const [index, property] of properties.entries()) {
    const name = looseName(propertyName(property));
    if (!wanted.has(name) || wanted.get(name) !== undefined) keptOne = true;
    else if (keptOne) edits.push({ start: endOf(properties[index - 1]!), end: endOf(property), text: "" });
    else edits.push({ start: property.offset, end: properties[index + 1]!.offset, text: "" });
  }
  const last = properties.at(-1)!;
  const colon = /\s/.test(text[last.colonOffset! + 1]!) ? ": " : ":";
  for (const [name, source] of changes) {
    if (source === undefined) continue;
    const node = fields.get(looseName(name))?.node;
    if (!node) edits.push(insertion(endOf(last), `,${gapBefore(text, last)}${JSON.stringify(name)}${colon}${source}`));
    else if (sourceOf(text, node) !== source) edits.push({ start: node.offset, end: endOf(node), text: source });
  }
  return edits;
}

/** An object on one line, which is YAML too. */
export const inBraces = (fields: [string, string][]) =>
  `{ ${fields.map(([name, source]) => `${JSON.stringify(name)}: ${source}`).join(", ")} }`;

export function propertyName(property: Node): string {
  return String(property.children![0]!.value);
}
