import { insert } from "../../text/edits.ts";
import type { DataFile } from "./data-list.ts";
import { findArrays } from "./json-arrays.ts";
import { colonOf, editItem, endOf, gapBefore, parseItem, sourceOf } from "./json-object.ts";

/** Throws an error that gives the file, the line and the cause. */
export function readJsonFile(text: string, file: string): DataFile {
  return {
    text,
    ...findArrays(text, file),
    item: (span) => ({ ...parseItem(text, span), base: span.offset }),
    valueSource: (span, field) => sourceOf(sourceOf(text, span), field.node),
    edit: (span, changes) => editItem(text, span, changes),
    append(last, fields) {
      const { source, node } = parseItem(text, last);
      const properties = node.children!;
      const colon = colonOf(source, properties[0]!);
      const [opening, gap] = [gapBefore(source, properties[0]!), gapBefore(source, properties.at(-1)!)];
      const closing = gapBefore(source, { offset: source.length - 1, length: 1 });
      const written = fields.map(([name, value]) => JSON.stringify(name) + colon + value).join(`,${gap}`);
      return insert(endOf(last), `,${gapBefore(text, last)}{${opening}${written}${closing}}`);
    },
    insert(old, side, beside) {
      const [source, gap] = [sourceOf(old.text, old.span), gapBefore(old.text, old.span)];
      return side === "after" ? insert(endOf(beside), `,${gap}${source}`) : insert(beside.offset, `${source},${gap}`);
    },
  };
}
