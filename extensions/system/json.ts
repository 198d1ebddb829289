import { type Node, type ParseError, getNodeValue, parseTree, printParseErrorCode } from "jsonc-parser";
import { lineNumber } from "../text/lines.ts";
import { readText } from "./files.ts";

const REMEDIES: [sign: RegExp, remedy: string][] = [
  [/^```/, "Remove the ``` lines around it."],
  [/^(?:NaN|Infinity)$/, "JSON has no NaN or Infinity."],
];

/** Parses JSON with comments and trailing commas. Throws an error that gives `name`, the line and the cause. */
export function parseJsonTree(text: string, name: string): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (tree && !first) return tree;
  if (!first || text.trim() === "") throw new Error(`${name}:1: the file is empty.`);
  const cause = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  const found = text.slice(first.offset, first.offset + first.length);
  const remedy = REMEDIES.find(([sign]) => sign.test(found))?.[1] ?? "";
  throw new Error(`${name}:${lineNumber(text, first.offset)}: not valid JSON (${cause}). ${remedy}`.trim());
}

/** Undefined when the file does not exist. Throws as `readText` and `parseJsonTree` do. */
export function readJson(path: string, name = path): unknown {
  const text = readText(path);
  return text === undefined ? undefined : getNodeValue(parseJsonTree(text, name));
}
