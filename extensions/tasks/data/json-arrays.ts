import { visit } from "jsonc-parser";
import { parseJsonTree } from "../../system/json.ts";
import { refusalAt } from "../document.ts";

/** Where a value stands in the text. */
export interface ValueSpan {
  offset: number;
  length: number;
}

export interface JsonArray {
  /** The names of the fields that lead to it; empty when it is the whole file. */
  path: string[];
  items: ValueSpan[];
}

/** Task Master's `<tag>.tasks` is the deepest place for a list. */
export const OUTER_LEVELS = 2;
export const MAX_NESTING = 100;
export const TOO_DEEP = `nested too deeply to read (over ${MAX_NESTING} levels).`;

/**
 * The arrays that could be a list, the texts around them, and where the file's value begins. Throws as `parseJsonTree` does.
 * It builds no tree: that of a whole list is ten times the size of its file, and keeps the garbage collector busy.
 */
export function findArrays(text: string, file: string) {
  const arrays: JsonArray[] = [];
  const texts: { path: string[]; value: string }[] = [];
  /** For each object or array that is open: its offset, and its items if they are wanted. */
  const open: { offset: number; items?: ValueSpan[] }[] = [];
  let start = 0;
  const onValue = (offset: number, length: number) => {
    if (open.length === 0) start = offset;
    open.at(-1)?.items?.push({ offset, length });
  };
  const onBegin = (offset: number, items?: ValueSpan[]) => {
    if (open.push({ offset, items }) > MAX_NESTING) throw refusalAt(file, text, offset, TOO_DEEP);
  };
  const onEnd = (end: number) => {
    const { offset } = open.pop()!;
    onValue(offset, end + 1 - offset);
  };
  visit(
    text,
    {
      onObjectBegin: (offset) => onBegin(offset),
      onArrayBegin(offset, _length, _line, _column, pathOf) {
        const path = open.length <= OUTER_LEVELS ? pathOf() : undefined;
        const array = path?.every((step) => typeof step === "string") ? { path, items: [] } : undefined;
        if (array) arrays.push(array);
        onBegin(offset, array?.items);
      },
      onObjectEnd: onEnd,
      onArrayEnd: onEnd,
      onLiteralValue(value, offset, length, _line, _column, pathOf) {
        if (typeof value === "string" && open.length <= OUTER_LEVELS + 1 && !open.some(({ items }) => items))
          texts.push({ path: pathOf().map(String), value });
        onValue(offset, length);
      },
      onError: () => void parseJsonTree(text, file),
    },
    { allowTrailingComma: true },
  );
  return { arrays, texts, start };
}
