import { type Node, getNodeValue } from "jsonc-parser";
import { parseJsonTree } from "../../system/json.ts";
import { type Edit, insert } from "../../text/edits.ts";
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

/** With a space after it, if the property has one. */
export const colonOf = (text: string, property: Node) => (/\s/.test(text[property.colonOffset! + 1]!) ? ": " : ":");

/** How a syntax writes the changes to one object. */
interface FieldSyntax {
  set(property: Node, source: string): Edit[];
  add(name: string, source: string): Edit;
  /** For a property with a line of its own. Otherwise it goes with the comma before it. */
  removeLines?(property: Node): Edit;
}

/** Removes, sets and adds fields of an object that keeps at least one. */
export function editFields(properties: Node[], changes: FieldChanges, syntax: FieldSyntax): Edit[] {
  const nameOf = (property: Node) => looseName(propertyName(property));
  const removed = new Set([...changes].flatMap(([name, source]) => (source === undefined ? looseName(name) : [])));
  const edits: Edit[] = [];
  let keptOne = false;
  for (const [index, property] of properties.entries()) {
    const [previous, next] = [properties[index - 1], properties[index + 1]];
    if (!removed.has(nameOf(property))) keptOne = true;
    else if (keptOne)
      edits.push(syntax.removeLines?.(property) ?? { start: endOf(previous!), end: endOf(property), text: "" });
    else if (next) edits.push({ start: property.offset, end: next.offset, text: "" });
  }
  const added: Edit[] = [];
  for (const [name, source] of changes) {
    if (source === undefined) continue;
    const property = properties.findLast((other) => nameOf(other) === looseName(name));
    if (property) edits.push(...syntax.set(property, source));
    else added.push(syntax.add(name, source));
  }
  return [...edits, ...added];
}

/** The `modify` of jsonc-parser parses the whole file again for each change, and formats the lines around an added field. */
export function editItem(text: string, span: ValueSpan, changes: FieldChanges): Edit[] {
  const { source: item, node } = parseItem(text, span);
  const last = node.children!.at(-1)!;
  const edits = editFields(node.children!, changes, {
    set({ children }, source) {
      const value = children![1]!;
      return sourceOf(item, value) === source ? [] : [{ start: value.offset, end: endOf(value), text: source }];
    },
    add: (name, source) =>
      insert(endOf(last), `,${gapBefore(item, last)}${JSON.stringify(name)}${colonOf(item, last)}${source}`),
  });
  return edits.map((edit) => ({ ...edit, start: span.offset + edit.start, end: span.offset + edit.end }));
}

/** An object on one line, which is YAML too. */
export const inBraces = (fields: [string, string][]) =>
  `{ ${fields.map(([name, source]) => `${JSON.stringify(name)}: ${source}`).join(", ")} }`;

export function propertyName(property: Node): string {
  return String(property.children![0]!.value);
}
