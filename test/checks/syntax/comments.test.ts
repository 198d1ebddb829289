import { expect, it } from "vitest";
import { changesOnlyComments } from "../../../extensions/checks/syntax/comments.ts";
import { parse } from "../../../extensions/checks/syntax/parse.ts";

it.each([
  ["a comment", "a.js", "f(1);", "f(1);\n// TODO"],
  ["a comment after wide characters", "a.js", 'f("é😀"); g();', 'f("é😀"); /* ü */ g();'],
  ["a formatter's work", "a.ts", "f('a', {b: (1)})", 'f(\r\n  "a",\r\n  { b: 1, },\r\n);'],
  ["a comment in JSX", "a.tsx", "<a>\n  hi\n</a>;", "<a /* why */>hi</a>;"],
  ["a new file of comments", "a.js", undefined, "// TODO\n"],
  ["docstrings", "a.py", "def f():\n    return 1\n", '"""Sums."""\ndef f():\n  """One."""\n  return 1  # one\n'],
  ["a comment in Go", "a.go", "package a\nfunc f() { g() }\n", "package a\n\n// f calls.\nfunc f() {\n\tg()\n}\n"],
  ["documentation in Rust", "a.rs", "fn f() {}", "//! Top.\n/// Does /* not */ much.\nfn f() {\n}"],
])("%s is no change to the code", async (_, path, before, after) => {
  expect(await changesOnlyComments({ path, before, after })).toBe(true);
});

it.each([
  ["what looks like a comment in a string", "a.js", "f(`a // b`);", "f(`a // c`);"],
  ["brackets that matter", "a.js", "x = (a + b) * c;", "x = a + b * c;"],
  ["a line break that matters", "a.js", "function f() { return 1 }", "function f() { return\n1 }"],
  ["a shebang", "a.js", "f();", "#!/usr/bin/env node\nf();"],
  ["@ts-ignore", "a.ts", "f();", "// @ts-ignore\nf();"],
  ["eslint-disable", "a.js", "f();", "/* eslint-disable */\nf();"],
  ["noqa", "a.py", "import os\n", "import os  # noqa\n"],
  ["indentation in Python", "a.py", "if a:\n    f()\ng()\n", "if a:\n    f()\n    g()\n"],
  ["the comma of a tuple", "a.py", "x = (1)\n", "x = (1,)\n"],
  ["a build constraint", "a.go", "package a\n", "//go:build linux\n\npackage a\n"],
  ["C in a comment", "a.go", 'package a\n// int n = 1;\nimport "C"\n', 'package a\n// int n = 2;\nimport "C"\n'],
  ["a semicolon in Rust", "a.rs", "fn f() -> T { g() }", "fn f() -> T { g(); }"],
  ["a file that cannot be parsed", "a.js", "f(;", "f(; // TODO"],
  ["another language", "a.rb", "f", "f # TODO"],
])("%s counts as code", async (_, path, before, after) => {
  expect(await changesOnlyComments({ path, before, after })).toBe(false);
});

it("says why it cannot read a file", async () => {
  expect(await parse("a.py", "x = 1\ndef f(:\n")).toEqual({ unreadable: "a.py cannot be parsed at line 2" });
  expect(await parse("a.js", "f();".repeat(250_001))).toEqual({ unreadable: "a.js is over 1 MB" });
  expect(await parse("a.rb", "")).toEqual({ unreadable: "a.rb is in a language that the loop cannot read" });
});

it("reads code that is nested very deep", async () => {
  const before = `x = ${"1 + ".repeat(20_000)}1;`;
  expect(await changesOnlyComments({ path: "a.js", before, after: `${before} // sum` })).toBe(true);
  expect(await changesOnlyComments({ path: "a.js", before, after: before.replace("1", "2") })).toBe(false);
});
