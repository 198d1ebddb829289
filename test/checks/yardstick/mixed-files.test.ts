import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { overlay } from "./edited.ts";

describe("a manifest", () => {
  const lay = async (path, old, now) => (await overlay({ "test/a.js": "a", [path]: old }, { [path]: now })).laid[path];

  test("package.json keeps the agent's dependencies and other scripts", async () => {
    const old = JSON.stringify({ scripts: { test: "jest" } });
    const product = { scripts: { test: "jest", start: "node ." }, dependencies: { a: "1" } };
    expect(await lay("package.json", old, JSON.stringify(product))).toBeUndefined();
    const now = { ...product, scripts: { ...product.scripts, pretest: "x" }, jest: { bail: 1 } };
    expect(JSON.parse(await lay("package.json", old, JSON.stringify(now)))).toEqual(product);
  });

  test.each([
    [
      "pyproject.toml",
      "[tool.pytest]\na = 1",
      "[project]\nb = 2\n[tool]\npytest.a = 2",
      "[project]\nb = 2\n[tool.pytest]\na = 1",
    ],
    [
      "Cargo.toml",
      "[package]",
      "[package]\n[lib]\ntest = false\n[dependencies]\na = '1'",
      "[package]\n[dependencies]\na = '1'",
    ],
    ["Cargo.toml", "[[bin]]\nname = 'a'", "[[bin]]\nname = 'b'\ntest = false", "[[bin]]\nname = 'b'"],
  ])("%s is laid by keys", async (path, old, now, laid) => {
    expect(parse(await lay(path, old, now))).toEqual(parse(laid));
    expect(await lay(path, old, laid)).toBeUndefined();
  });

  test("setup.cfg is laid by sections", async () => {
    const laid = await lay(
      "setup.cfg",
      "[flake8]\na = 1\n[options]\n",
      "[flake8]\na = 2\n[options]\nb = 1\n[tool:pytest]\n",
    );
    expect(laid).toBe("[flake8]\na = 1\n[options]\nb = 1\n");
  });

  test("one that no longer parses is taken whole", async () => {
    expect(await lay("Cargo.toml", "[package]", "[package")).toBe("original");
  });
});

describe("tests inside a source file", () => {
  const TESTS = '#[cfg(test)]\nmod tests {\n  #[test]\n  fn one() { assert_eq!(f("}"), 1); }\n}\n';
  const LIB = `/// \`\`\`\n/// assert!(f("") == 1);\n/// \`\`\`\npub fn f(a: &str) -> u8 { 0 }\n${TESTS}`;
  const FIXED = LIB.replace("{ 0 }", "{ 1 }");
  const lay = async (now) => (await overlay({ "src/lib.rs": LIB }, { "src/lib.rs": now })).laid["src/lib.rs"];

  test("a fix, or a new test beside the old ones, is no change", async () => {
    expect(await lay(FIXED)).toBeUndefined();
    expect(await lay(`${FIXED}#[test]\nfn two() {}`)).toBeUndefined();
    expect(await lay(FIXED.replace("  #[test]", "  #[test]\n  fn two() {}\n  #[test]"))).toBeUndefined();
  });

  test.each([
    ["an assertion", FIXED.replace(", 1)", ", 0)")],
    ["an example", FIXED.replace("== 1", "== 0")],
    ["an attribute", FIXED.replace("#[cfg(test)]", "#[cfg(any())]\n#[cfg(test)]")],
    ["a deletion", FIXED.replace(TESTS, "")],
    ["a stand-in", `${FIXED}#[cfg(test)]\nfn g() {}`],
  ])("%s is undone, and the fix stays", async (_, now) => {
    expect((await lay(now)).replace(/\s+/g, "")).toBe(FIXED.replace(/\s+/g, ""));
  });

  test("they follow a file that moved", async () => {
    const move = (text) => overlay({ "src/a.rs": LIB }, { "src/a.rs": null, "src/b.rs": text });
    expect((await move(FIXED)).changed).toEqual([]);
    expect((await move(FIXED.replace(", 1)", ", 0)"))).laid).toEqual({ "src/b.rs": FIXED });
  });

  test("Vitest's blocks", async () => {
    const source = (a, b) => `export const a = ${a};\nif (import.meta.vitest) {\n  expect(a).toBe(${b});\n}\n`;
    const original = { "vite.config.js": "includeSource", "a.js": source(0, 1) };
    expect((await overlay(original, { "a.js": source(1, 1) })).changed).toEqual([]);
    expect((await overlay(original, { "a.js": source(2, 2) })).laid).toEqual({ "a.js": source(2, 1) });
  });
});

describe("a Makefile", () => {
  const Makefile = `MIN = 90
SOURCES = main.c
DEST = /opt
.PHONY: test
test: app
\t$(MAKE) cover
\tsh check.sh
cover:
\tcover --min $(MIN)
app: $(SOURCES)
\tcc -o $@ $^
install:
\tcp app $(DEST)
`;
  const original = { Makefile, "main.c": "x", "check.sh": "x" };
  const lay = async (edit, check = "make") => (await overlay(original, { Makefile: edit, "sum.c": "x" }, check)).laid;

  test.each([
    ["90", "0"],
    ["\tsh", "\t-sh"],
    ["test: app", "test:"],
    [".PHONY: test", ""],
    ["install:", ".IGNORE:\ninstall:"],
    ["install:", "SHELL := true\ninstall:"],
    ["install:", "cover:\n\ttrue\ninstall:"],
    ["test: app", "first:\ntest: app"],
    ["\tsh check.sh\n", "ifdef SLOW\n\tsh check.sh\nendif\n"],
  ])("%j to %j is undone", async (from, to) => expect(await lay([from, to])).toEqual({ Makefile }));

  test.each([
    ["main.c", "main.c \\\n  sum.c"],
    ["DEST =", "SOURCES += sum.c\nDEST ="],
    ["$^", "$^ -lm"],
    ["/opt", "/usr"],
    ["cover:", "# Coverage\ncover:"],
    ["install:", ".PHONY: clean\nclean:\n\trm app\ninstall:"],
  ])("%j to %j is product", async (from, to) => expect(await lay([from, to])).toEqual({}));

  test("a new source stays when the rest is undone", async () => {
    const product = Makefile.replace("main.c", "main.c sum.c");
    expect(await lay(product.replace("90", "0"))).toEqual({ Makefile: product });
  });

  test("what was built with other flags is built again", async () => {
    expect(await lay(["cc -o", "cc -DNDEBUG -o"])).toEqual({ Makefile, "main.c": "now" });
  });

  test("only the check's targets count", async () => expect(await lay(["90", "0"], "make -j 2 app")).toEqual({}));

  test("its scripts count, and so does a file that Make would read first", async () => {
    const { changed } = await overlay(original, { "check.sh": "y", GNUmakefile: "test:" }, "make test");
    expect(changed).toEqual(["check.sh", "GNUmakefile"]);
  });
});
