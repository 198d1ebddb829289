import { runInNewContext } from "node:vm";
import { describe, expect, it } from "vitest";
import { emptiedData } from "../../../extensions/checks/proof/stubs/dull-values.ts";
import { oldProduct } from "../../../extensions/checks/proof/stubs/old-product.ts";
import { changesOnlyComments } from "../../../extensions/checks/syntax/comments.ts";

function exportsOf(text) {
  const module = { exports: {} };
  runInNewContext(text, { module, exports: module.exports, require: () => ({ a: 1, b: 2 }) });
  return module.exports;
}
const stubbed = async (before, after, path = "a.js") => (await oldProduct([{ path, before, after }])).strict.get(path);
const withoutDirectives = (text) => text.replace(/^(?:\/\* eslint|\/\/ @ts-|# \w+: |#!\[allow).*\n/gm, "");

describe("in JavaScript", () => {
  it("gives what existed its old text, and keeps new names with nothing in them", async () => {
    const old = exportsOf(
      await stubbed(
        `const { a } = require("x");
         const RATE = 1, TABLE = { x: 1 };
         function price(n) { return n * RATE * a; }
         function gone() { return "back"; }
         class Cart { size() { return 1; } }
         module.exports = { price, gone, Cart, TABLE };`,
        `const { a, b } = require("x");
         const RATE = 2, TABLE = { x: 1, y: 2 };
         const LIMIT = b;
         function price(n, off = 1) { return n * RATE - off; }
         const folder = (name) => \`/tmp/\${name}\`;
         class Cart { constructor() { throw new Error(); } size() { return 2; } items() { return [1]; } }
         module.exports = { price, folder, Cart, TABLE, LIMIT };
         throw new Error("new behaviour");`,
      ),
    );
    expect(old.price(5)).toBe(5);
    expect(old.gone()).toBe("back");
    expect(old.TABLE).toEqual({ x: 1 });
    expect(old.LIMIT).toBe(2);
    expect(old.folder("a")).toBe("zqxstub");
    expect(new old.Cart().size()).toBe(1);
    expect(new old.Cart().items()).toEqual([]);
  });

  it("empties a new file's functions, but not the callbacks that make its data", async () => {
    const old = exportsOf(
      await stubbed(undefined, "exports.f = async () => 1;\nexports.ROWS = [1].map((n) => n + 1);"),
    );
    expect(await old.f()).toBe(0);
    expect(old.ROWS).toEqual([2]);
  });

  it("gives a stub a result only where the function has one", async () => {
    const old = exportsOf(
      await stubbed(undefined, "exports.f = (n) => n.size;\nexports.g = () => { run(); };\nexports.h = () => null;"),
    );
    expect(old.f()).toBe(0);
    expect(old.g()).toBeUndefined();
    expect(old.h()).toBeNull();
  });

  it("gives a new constant another value, unless the old code had that value", async () => {
    const old = exportsOf(
      await stubbed(
        "exports.f = () => 30;",
        'const DAYS = 30, LIMIT = 255;\nexports.UNIT = "kg";\nexports.f = () => DAYS;\nexports.ALL = [DAYS, LIMIT];',
      ),
    );
    expect(old.UNIT).toBe("zqxstub");
    expect(old.ALL).toEqual([30, 254]);
  });

  it("does not take code that was moved or renamed for new", async () => {
    const body = "(a, b) { return Math.max(a, b) + a * b; }";
    const { strict, mild } = await oldProduct([
      { path: "a.js", before: `exports.f = function ${body};`, after: undefined },
      { path: "b.js", before: undefined, after: `exports.g = function ${body};` },
    ]);
    expect(exportsOf(strict.get("a.js")).f(1, 2)).toBe(4);
    expect(exportsOf(strict.get("b.js")).g(1, 2)).toBe(4);
    expect(mild).toBeUndefined();
  });

  it("leaves a function that moved and took another form", async () => {
    const { strict } = await oldProduct([
      { path: "a.js", before: "exports.f = (n) => n + 1;", after: "" },
      { path: "b.js", before: undefined, after: "exports.f = function (n) { return n + 1; };" },
    ]);
    expect(exportsOf(strict.get("b.js")).f(1)).toBe(2);
  });

  it.each(["strict", "mild"])("lets an old class inherit what it did, in the %s version", async (version) => {
    const bag = (members, n) => `exports.f = () => ${n};\nexports.Bag = class extends Map {\n${members}\n};`;
    const added = `get(key) { return "new"; }
      get size() { return 9; }
      *keys() { yield "new"; }
      static toLocaleString() { return "new"; }
      first() { return "new"; }`;
    const versions = await oldProduct([{ path: "a.js", before: bag("", 1), after: bag(added, 2) }]);
    const { Bag } = exportsOf(versions[version].get("a.js"));
    const one = new Bag([["a", 1]]);
    expect([one.get("a"), one.size, [...one.keys()], one.first()]).toEqual([1, 1, ["a"], "zqxstub"]);
    expect(Bag.toLocaleString()).toContain("class extends");
  });

  it("does not hide a global that the old code called", async () => {
    const before = "exports.f = (text) => parseFloat(text);\n";
    const old = exportsOf(`(() => {${await stubbed(before, `${before}function parseFloat(text) { return 9; }`)}})()`);
    expect(old.f("1.5")).toBe(1.5);
  });

  it("has a milder version, with only the new functions emptied", async () => {
    const change = {
      path: "a.js",
      before: "exports.f = () => 1;",
      after: "exports.f = () => 2;\nexports.g = () => 3;",
    };
    const milder = exportsOf((await oldProduct([change])).mild.get("a.js"));
    expect(milder.f()).toBe(2);
    expect(milder.g()).toBe(0);
  });
});

it.each([
  [
    "a new export of an old function",
    "a.js",
    "function f() { return 1; }",
    "export function f() { return 2; }",
    "export function f() { return 1; }",
  ],
  [
    "a function that is now imported",
    "a.js",
    "function f() {}",
    'import { f, g } from "b";',
    'function f() {}\nimport { g } from "b";',
  ],
  ["a first line", "a.js", "#!/bin/node\nf();\n", "#!/bin/node\ng();\n", "#!/bin/node\nf();\n"],
  [
    "Vitest's inline tests",
    "a.ts",
    "let n = 1;",
    "let n = 2;\nif (import.meta.vitest) { it('a', () => n); }",
    "let n = 1;\nif (import.meta.vitest) { it('a', () => n); }",
  ],
  [
    "a new parameter",
    "a.py",
    "def f(a):\n    return a\n",
    "def f(a, b, *, c=1):\n    return b\n",
    "def f(a, b=None, *, c=1):\n    return a\n",
  ],
  [
    "a new class",
    "a.py",
    undefined,
    "class A:\n    def __len__(self):\n        return 3\n",
    "class A:\n    def __len__(self):\n        if True:\n            return 0\n        return 3\n",
  ],
  [
    "a class that was empty",
    "a.py",
    "class A:\n    pass\n",
    'class A:\n    """A."""\n    n = 1\n    def __eq__(self, o):\n        return True\n',
    "class A:\n    pass\n    n = 1\n",
  ],
  [
    "a function with a result of no known type",
    "a.py",
    undefined,
    "def count():\n    return 0\n",
    "def count():\n    if True:\n        return 0\n    return 0\n",
  ],
  [
    "a new slot",
    "a.py",
    "class A:\n    __slots__ = ('a',)\n",
    "class A:\n    __slots__ = ('a', 'b')\n",
    "class A:\n    __slots__ = ('a', 'b')\n",
  ],
  [
    "a renamed slot",
    "a.py",
    "class A:\n    __slots__ = ('a',)\n",
    "class A:\n    __slots__ = ('b',)\n",
    "class A:\n    __slots__ = ('a',)\n",
  ],
  ["a new constant", "a.py", "", "RATE = 0.2\n", "RATE = 0.1\n"],
  [
    "a new constant",
    "a.go",
    "package a\n",
    "package a\nconst (\nA = 10\nB = iota\n)\n",
    "package a\nconst (\nA = 11\nB = iota\n)\n",
  ],
  ["a new constant", "a.rs", "", "pub const MAX: u8 = 255u8;\n", "pub const MAX: u8 = 254u8;\n"],
  [
    "imports",
    "a.py",
    "from b import c\n",
    "from __future__ import annotations\nfrom b import d, c\n",
    "from __future__ import annotations\nfrom b import c\nfrom b import d\n",
  ],
  [
    "an import that is no longer used",
    "a.go",
    "package a\nfunc f() {}\n",
    'package a\nimport "os"\nfunc f() { os.Exit(1) }\n',
    'package a\nimport _ "os"\nfunc f() {}\n',
  ],
  [
    "a new field",
    "a.rs",
    "struct A { a: u8 }\nfn f() -> A { A { a: 1 } }",
    "struct A { a: u8, b: bool }\nfn f() -> A { A { a: 1, b: true } }",
    "struct A { a: u8, b: bool }\nfn f() -> A { A { a: 1, b: false } }",
  ],
])("copes with %s in %s", async (_, path, before, after, expected) => {
  const text = withoutDirectives(await stubbed(before, after, path));
  expect(await changesOnlyComments({ path, before: expected, after: text }), text).toBe(true);
});

it("says which file it cannot read", async () => {
  expect(await oldProduct([{ path: "a.js", before: "f(;", after: "f();" }])).toEqual({
    unreadable: "the earlier a.js cannot be parsed at line 1",
  });
});

it.each([
  ["a.json", '{ "a": [1] }', "{}\n"],
  ["a.jsonc", "// Rows\n[1]", "[]\n"],
  ["a.yaml", "---\n# Rows\n- 1\n", "[]\n"],
  ["a.yml", "a: 1\n", "{}\n"],
  ["a.toml", "[a]\nb = 1\n", ""],
  ["a.csv", "a,b\n1,2\n", "a,b\n"],
  ["a.xml", '<?xml version="1.0"?><rows><row/></rows>', "<rows/>\n"],
])("empties a new %s so that it still loads", (path, text, expected) => {
  expect(emptiedData(path, text)).toBe(expected);
});

it.each([
  [false, "a.js", 'function f() { throw new Error("Not yet implemented"); }\n'],
  [false, "a.py", 'def f():\n    """Later."""\n    raise NotImplementedError\n'],
  [false, "a.go", 'package a\n\nfunc F() int { panic("TODO") }\n'],
  [false, "a.rs", "pub fn f() -> u8 { todo!() }\n"],
  [true, "a.js", 'function f() { throw new Error("The todo is frozen"); }\n'],
])("a new function that only throws is emptied (%s) unless it is a placeholder: %s", async (isEmptied, path, after) => {
  expect((await stubbed(undefined, after, path)) !== after).toBe(isEmptied);
});
