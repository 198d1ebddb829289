import { expect, test } from "vitest";
import { traceOf } from "../../extensions/git/position/stash.ts";

const bytes = (words?: string) => (words === undefined ? undefined : Buffer.from(words.replaceAll(" ", "\n")));

// Each word is a line.
test.each([
  ["new lines among other edits", "a", "a b c", "a", "x b c", "added"],
  ["a new file", undefined, "b", undefined, "b", "added"],
  ["other line ends", "a", "a b", "a\r", "a\r b\r", "added"],
  ["one of three new lines", "a", "a b c d", "a", "a b", undefined],
  ["lines that were there before", "a", "a b", "a b", "a b x", undefined],
  ["a rewrite that only lacks the old lines", "a", "b", "a", "x", undefined],
  ["a removed line", "a b", "a", "a b", "a x", "removed"],
  ["a removed file", "a", undefined, "a", undefined, "removed"],
  ["one of two removed lines", "a b c", "a", "a b c", "a b", undefined],
])("the trace of a stash entry: %s", (_, from, to, earlier, now, trace) => {
  expect(traceOf({ from: bytes(from), to: bytes(to), earlier: bytes(earlier), now: bytes(now) })).toBe(trace);
});
