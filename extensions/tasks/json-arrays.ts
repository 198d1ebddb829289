import { visit } from "jsonc-parser";
import { parseJsonTree } from "../system/json.ts";

/** Where a value stands in the text. */
export interface Span {
  offset: number;
  length: number;
}

export interface JsonArray {
  /** The names of the fields that lead to it; empty when it is the whole file. */
  path: string[];
  items: Span[];
}

/** Task Master's `<tag>.tasks` is the deepest place for a list. */
const MAX_DEPTH = 2;

/**
 * The arrays that could be a list, and where the file's value begins. Throws as `parseJsonTree` does.
 * It builds no tree: that of a whole list is ten times the size of its file, and keeps the garbage collector busy.
 */
export function findArrays(text: string, file: string): { arrays: JsonArray[]; start: number } {
  const arrays: JsonArray[] = [];
  /** For each object or array that is open: its offset, and its items if they are wanted. */
  const open: { offset: number; items?: Span[] }[] = [];
  let start = 0;
  const onValue = (offset: number, length: number) => {
    if (open.length === 0) start = offset;
    open.at(-1)?.items?.push({ offset, length });
  };
  const onEnd = (end: number) => {
    const { offset } = open.pop()!;
    onValue(offset, end + 1 - offset);
  };
  visit(
    text,
    {
      onObjectBegin: (offset) => void open.push({ offset }),
      onArrayBegin(offset, _length, _line, _column, pathOf) {
        const path = open.length <= MAX_DEPTH ? pathOf() : undefined;
        const array = path?.every((step) => typeof step === "string") ? { path, items: [] } : undefined;
        if (array) arrays.push(array);
        open.push({ offset, items: array?.items });
      },
      onObjectEnd: onEnd,
      onArrayEnd: onEnd,
      onLiteralValue: (_value, offset, length) => onValue(offset, length),
      onError: () => void parseJsonTree(text, file),
    },
    { allowTrailingComma: true },
  );
  return { arrays, start };
}
