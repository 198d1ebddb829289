import { expect, test } from "vitest";
import { lineNumber, linesOf } from "../../extensions/text/lines.ts";
import { blockTracker, scanLines } from "../../extensions/text/markdown.ts";
import { shellTokens } from "../../extensions/text/shell.ts";

test.each([
  [`a "b c" 'd;e'&&f`, ["a", "b c", "d;e", "&&", "f"]],
  ["a \\\n b | c", ["a", "b", "|", "c"]],
  ["# don't\nnpm test # it's quick", ["\n", "npm", "test"]],
  ["echo $# a#b", ["echo", "$#", "a#b"]],
])("the shell text %j is cut into %j", (text, tokens) => {
  expect(shellTokens(text).map((token) => token.text)).toEqual(tokens);
});

test.each([
  ["a fence", "a\n```\nb\n```\nc", "a c"],
  ["a fence in a longer one", "````\n```\nb\n```\n````\nc", "c"],
  ["a fence in a list item", "- ```sh\n  b\n  ```\nc", "c"],
  ["code within one line", "```a```\nb", "```a``` b"],
  ["a comment of several lines", "<!--\nb\n-->\nc", "c"],
])("with %s, the lines outside blocks are found", (_, text, outside) => {
  const isInBlock = blockTracker();
  expect(text.split("\n").filter((line) => !isInBlock(line))).toEqual(outside.split(" "));
});

test("a fence that a list item opens hides no heading after it", () => {
  const lines = scanLines("- ```\n  # code\n  ```\n# Real\n```\nmore\n```\n");
  expect(lines.flatMap(({ heading }) => heading?.title ?? [])).toEqual(["real"]);
});

test.each(["\n", "\r\n", "\r"])("lines may end in %j", (end) => {
  const text = `a${end}${end}b${end}`;
  expect(linesOf(text).map((line) => line.text)).toEqual(["a", "", "b"]);
  expect(lineNumber(text, text.indexOf("b"))).toBe(3);
});
