import { expect, test } from "vitest";
import { isTrusted, trust } from "../../extensions/state/trust.ts";
import { scratch } from "../support/scratch.ts";

const NAME = "agent/trusted";

test("a command is trusted only as it was spelt, and only in its own project", () => {
  const file = scratch().path(NAME);
  expect(isTrusted(file, "/shop", ["make"])).toBe(false);
  trust(file, "/shop", ["make", "echo a\necho b"]);
  trust(file, "/shop", ["tsc"]);
  expect(isTrusted(file, "/shop", ["tsc", "echo a\necho b", "make"])).toBe(true);
  for (const other of ["make ", "Make", "make; true", "echo a", ""])
    expect(isTrusted(file, "/shop", ["make", other]), other).toBe(false);
  expect(isTrusted(file, "/shop/sub", ["make"])).toBe(false);
  expect(isTrusted(file, "/shopm", ["ake"])).toBe(false);
});

test("no commands need no answer and no file", () => {
  const { path, exists } = scratch();
  trust(path(NAME), "/shop", []);
  expect([isTrusted(path(NAME), "/shop", []), exists("agent")]).toEqual([true, false]);
});

test("the file holds only hashes, and does not grow when an answer is repeated", () => {
  const { path, read } = scratch();
  for (let time = 0; time < 3; time++) trust(path(NAME), "/shop", ["TOKEN=secret make"]);
  expect(read(NAME).trim()).toMatch(/^[0-9a-f]{64}$/);
});

test("a torn last line or Windows line ends cost no other answer", () => {
  const { path, read, write } = scratch();
  trust(path(NAME), "/shop", ["make"]);
  write(NAME, `\ufeff${read(NAME).trimStart().replaceAll("\n", "\r\n")}3fa9`);
  trust(path(NAME), "/shop", ["tsc"]);
  expect(isTrusted(path(NAME), "/shop", ["make", "tsc"])).toBe(true);
});
