import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeText } from "../../extensions/system/text-file.ts";

const ENCODINGS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a BOM": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16LE": (text) => Buffer.from(text, "utf16le"),
  "UTF-16LE with a BOM": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(text, "utf16le").swap16(),
  "UTF-16BE with a BOM": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  "Windows-1252": (text) => Buffer.from(text.replaceAll("€", "\x80"), "latin1"),
};

test.each(Object.entries(ENCODINGS))("%s is read, and edited in its own encoding", (_, encode) => {
  const file = decodeText(encode("café [ ] 5€\r\nend"));
  expect(file.text).toBe("café [ ] 5€\r\nend");
  expect(
    file.edit([
      { start: 13, end: 16, text: "é€" },
      { start: 6, end: 7, text: "x" },
    ]),
  ).toEqual(encode("café [x] 5€\r\né€"));
});

test("a file that mixes UTF-8 and Windows-1252 keeps both", () => {
  const mixed = (end) => Buffer.concat([Buffer.from("😀 "), Buffer.of(0xe9), Buffer.from(end)]);
  expect(decodeText(mixed(" a")).text).toBe("😀 é a");
  expect(decodeText(mixed(" a")).edit([{ start: 5, end: 6, text: "b" }])).toEqual(mixed(" b"));
});

test("any bytes survive being read", () => {
  const survives = (bytes) => {
    const copy = Buffer.from(bytes);
    return (
      decodeText(bytes)
        .edit([{ start: 0, end: 0, text: "" }])
        .equals(copy) && copy.equals(bytes)
    );
  };
  fc.assert(fc.property(fc.uint8Array(), survives), { seed: 1, numRuns: 500 });
});

test("many edits land on the right bytes, also when the file is edited a second time", () => {
  const file = decodeText(Buffer.from(`\ufeff${"é😀 ".repeat(50)}`));
  const spaces = (text) => Array.from({ length: 50 }, (_, at) => ({ start: at * 4 + 3, end: at * 4 + 4, text }));
  for (const text of ["x", "日本"]) expect(file.edit(spaces(text)).toString()).toBe(`\ufeff${`é😀${text}`.repeat(50)}`);
});
