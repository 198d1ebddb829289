import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { readBytes, readText, writeWhole } from "../../extensions/system/files.ts";
import { scratch } from "../support/scratch.ts";

test("a missing file is undefined, and an empty one is empty", () => {
  const { path } = scratch({ empty: "", marked: "\ufeffa" });
  expect(["none", "empty/below", "empty", "marked"].map((name) => readText(path(name)))).toEqual([
    undefined,
    undefined,
    "",
    "a",
  ]);
});

test("a folder or a file over the limit is refused by name", () => {
  const { dir, path } = scratch({ big: "x".repeat(2 ** 20 + 1) });
  expect(() => readBytes(dir)).toThrow(`${dir} is not a file.`);
  expect(() => readBytes(path("big"), 2 ** 20)).toThrow(`${path("big")} is over the limit of 1 MB.`);
});

test("writing creates the folder and leaves nothing else in it", () => {
  const { path, read } = scratch();
  writeWhole(path("a/b/c"), Uint8Array.of(104, 105));
  expect([read("a/b/c"), readdirSync(path("a/b"))]).toEqual(["hi", ["c"]]);
});

test.skipIf(process.platform === "win32")("writing keeps a symlink and the mode", () => {
  const { path, read } = scratch({ real: "old" });
  chmodSync(path("real"), 0o750);
  symlinkSync("real", path("link"));
  writeWhole(path("link"), "new");
  expect([read("real"), lstatSync(path("link")).isSymbolicLink(), statSync(path("real")).mode & 0o777]).toEqual([
    "new",
    true,
    0o750,
  ]);
});
