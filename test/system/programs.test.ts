import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { findProgram, findShell, shellQuote } from "../../extensions/system/process/programs.ts";
import { scratch } from "../support/scratch.ts";

test("finds a program by name or path", () => {
  expect(findProgram("git")).toMatch(/[\\/]git(\.exe)?$/);
  expect(findProgram(process.execPath)).toBe(process.execPath);
  expect(findProgram("no-such-program")).toBeUndefined();
});

test.skipIf(process.platform === "win32")(
  "a folder or a plain file is no program, and a relative path stays a path",
  () => {
    const { dir, path } = scratch({ notes: "" });
    expect([findProgram(dir), findProgram(path("notes"))]).toEqual([undefined, undefined]);
    expect(findProgram("./node_modules/.bin/vitest")).toContain("node_modules/.bin/vitest");
  },
);

test("quoted words reach a program unchanged", () => {
  const words = [
    "",
    "~",
    "a=b",
    "*",
    "é\n",
    "it's",
    "$HOME",
    ...fc.sample(fc.string({ unit: fc.constantFrom(..."a '\"\\$*#") }), { seed: 1, numRuns: 100 }),
  ];
  const printed = execFileSync(findShell(), ["-c", `printf '%s\\0' ${words.map(shellQuote).join(" ")}`], {
    encoding: "utf8",
  });
  expect(printed.split("\0").slice(0, -1)).toEqual(words);
});
