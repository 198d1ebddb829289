import { expect, test } from "vitest";
import { splitWords, typedText } from "../../extensions/config/words.ts";

test.each([
  [" a\tb\nc ", ["a", "b", "c"]],
  [`"a b" 'c d' “e f” ‘g h’ ""`, ["a b", "c d", "e f", "g h", ""]],
  ['--name="a b" @"c d"', ["--name=a b", "@c d"]],
  ["don't won't", ["don't", "won't"]],
  ['"never closed', ['"never', "closed"]],
  ['"a"b', ['"a"b']],
  [String.raw`"say \"hi\"" "C:\dir\"`, ['say "hi"', "C:\\dir\\"]],
])("splitWords(%j)", (line, words) => expect(splitWords(line).map(({ text }) => text)).toEqual(words));

test("typedText keeps spacing and quotes, but for those around the whole", () => {
  const typed = (line) => typedText(line, splitWords(line));
  expect([' a  "b" ', '"a  b"', " "].map(typed)).toEqual(['a  "b"', "a  b", ""]);
});
