import { expect, test } from "vitest";
import { parseJsonTree, readJson } from "../../extensions/system/json.ts";
import { scratch } from "../support/scratch.ts";

test("reads a BOM, comments and trailing commas; a missing file is undefined", () => {
  const { path } = scratch({ "a.json": '\ufeff{\r\n// note\r\n"a": [1,],\r\n}' });
  expect(readJson(path("a.json"))).toEqual({ a: [1] });
  expect(readJson(path("none.json"))).toBeUndefined();
});

test.each([
  ['{\n"a": 1\n"b": 2}', "a.json:3: not valid JSON (comma expected)."],
  ["{} {}", "a.json:1: not valid JSON (end of file expected)."],
  [" \n", "a.json:1: the file is empty."],
])("names the line and cause in %j", (text, message) => expect(() => parseJsonTree(text, "a.json")).toThrow(message));
