import fc from "fast-check";
import { expect, test } from "vitest";
import { clip, count, fenced, nearest, oneLine, plain, someOf, wholeCommand } from "../../extensions/text/text.ts";

test.each([
  ["\x1b[1;31mred\x1b[0m", "red"],
  ["\x1b]0;title\x07text", "text"],
  ["\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"],
  ["\x1b]never closed\nnext", "\nnext"],
  ["a\r\nb\rc\td", "a\nb\nc\td"],
  ["a\x00\x07\u202eb", "ab"],
  ["café 日本 😀", "café 日本 😀"],
])("plain(%j)", (text, expected) => expect(plain(text)).toBe(expected));

test("plain leaves no control character, however sequences are nested", () => {
  const text = fc.string({ unit: fc.constantFrom("\x1b", "[", "]", "m", "0", "\x07", "\x9b", "\\", "\r", "\x00") });
  fc.assert(
    fc.property(text, (input) => !/\p{Cc}/u.test(plain(input).replaceAll("\n", ""))),
    { seed: 1 },
  );
});

test("oneLine joins lines and never cuts a character in half", () => {
  expect(oneLine(" a\n\tb ")).toBe("a b");
  expect(oneLine("abcdef", 4)).toBe("abc…");
  expect(oneLine("ab😀cd", 4)).toBe("ab…");
});

test("clip keeps whole characters from the chosen end, within the limit", () => {
  expect([clip("abcdefgh", 6), clip("abcdefgh", 6, "end"), clip("abc", 3)]).toEqual(["abc…", "…fgh", "abc"]);
  const text = fc.string({ unit: fc.constantFrom("a", "é", "日", "😀") });
  const holds = (input, limit, keep) => {
    const clipped = clip(input, limit, keep);
    const kept = clipped.replace("…", "");
    return Buffer.byteLength(clipped) <= limit && (keep === "start" ? input.startsWith(kept) : input.endsWith(kept));
  };
  fc.assert(fc.property(text, fc.nat(20), fc.constantFrom("start", "end"), holds), { seed: 1 });
});

test("fenced outgrows any fence in the text", () => {
  expect(fenced("a\n")).toBe("```\na\n```");
  expect(fenced("````")).toBe("`````\n````\n`````");
});

test("counts and lists read naturally", () => {
  expect([count(0, "file"), count(1, "file"), count(2, "try", "tries")]).toEqual(["0 files", "1 file", "2 tries"]);
  expect([someOf(["a", "b"], 2), someOf(["a", "b", "c"], 2)]).toEqual(["a, b", "a, b and 1 more"]);
});

test("nearest finds the word that was meant", () => {
  expect(nearest("MAXCOTS", ["maxTime", "maxCost"])).toBe("maxCost");
  expect(nearest("x", [])).toBeUndefined();
});

test.each([
  ["a\nb\r\tc\x1b[2K", "a␊b␍␉c␛[2K"],
  [
    "\u202e\u200b\u00a0\u2028\u3164\x7f\x9b\u{e0041}",
    "⟨U+202E⟩⟨U+200B⟩⟨U+00A0⟩⟨U+2028⟩⟨U+3164⟩⟨U+007F⟩⟨U+009B⟩⟨U+E0041⟩",
  ],
  ["␊", "⟨U+240A⟩"],
  [" echo  'café 日本 😀' ", " echo  'café 日本 😀' "],
])("wholeCommand(%j)", (command, shown) => expect(wholeCommand(command)).toBe(shown));
