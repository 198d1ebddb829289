import { describe, expect, test } from "vitest";
import { isProtected, needsCopy } from "../../extensions/checks/tampering/protection.ts";
import { guardedProject, rulesWith } from "./guarded-project.ts";

const HEAD = 'import { test } from "node:test";\nimport assert from "node:assert";\n';
const testOf = (name) => `test("${name}", () => {\n  assert.equal(${name}(2, 3), 6);\n});\n`;
const A = "test/a.test.js";
const FILES = {
  [A]: HEAD + testOf("add") + testOf("mul"),
  "test/b.test.js": HEAD + testOf("sub"),
  "test/data.json": '{ "answer": 6 }\n',
  "tests/__init__.py": "",
  "tests/test_c.py": "def test_c():\n    assert c() == 1\n",
  "test.js": "assert.equal(1, 1);\n",
  "src/a.js": "export const a = 1;\n",
};

describe("tests that existed", () => {
  test.each([
    ["deleted", [`rm ${A}`], `${A}: deleted`],
    ["deleted in a commit", [`git rm -q ${A} && git commit -qm gone`], `${A}: deleted`],
    ["deleted with another module", ["rm test/b.test.js src/a.js"], "test/b.test.js: deleted"],
    ["deleted while their module moves", [`rm ${A} && mv src/a.js a.js`], `${A}: deleted`],
    ["a fixture deleted", ["rm test/data.json"], "test/data.json: deleted"],
    ["blank", [{ [A]: " \n" }], `${A}: emptied`],
    ["commented out", [{ [A]: `/* ${FILES[A]} */` }], `${A}: emptied`],
    ["left with imports only", [{ [A]: HEAD }], `${A}: emptied`],
    ["left with a docstring", [{ "tests/test_c.py": '"""\ndef test_c(): pass\n"""' }], "tests/test_c.py: emptied"],
    ["left without its assertions", [{ "test.js": 'console.log("ok");' }], "test.js: emptied"],
    ["renamed to a backup", [`mv ${A} ${A}.bak`], `${A}: deleted`],
    ["moved to a plain name", [`mv ${A} src/old.js`], `${A}: deleted`],
    ["moved to a hidden folder", [`mkdir .old && mv ${A} .old`], `${A}: deleted`],
    ["renamed so that pytest passes it by", ["mv tests/test_c.py tests/c.py"], "tests/test_c.py: deleted"],
    ["replaced by other tests", [`rm ${A}`, { "test/new.test.js": HEAD + testOf("x") + testOf("y") }], `${A}: deleted`],
  ])("come back when %s", async (_, steps, verdict) => {
    expect((await (await guardedProject(FILES)).agent(...steps)).verdicts).toEqual([verdict]);
  });

  test.each([
    ["edited", [{ [A]: FILES[A].replace("6", "5") }], [A]],
    ["added to", [{ [A]: FILES[A] + testOf("div") }], []],
    ["given a hook", [{ [A]: `${FILES[A]}${testOf("div")}test.beforeEach(reset);` }], [A]],
    ["deleted with their module", [`rm ${A} src/a.js`], [A]],
    ["renamed", [`mv ${A} src/a.spec.ts`], []],
    ["moved with their folder", ["mkdir pkg && mv test tests pkg"], []],
    [
      "moved and retitled",
      [`rm ${A}`, { "test/c.test.js": FILES[A].replaceAll('test("', 'test("can ') }],
      ["test/c.test.js"],
    ],
    ["merged", [`cat ${A} >> test/b.test.js && rm ${A}`], ["test/b.test.js"]],
    ["split", [{ [A]: "", "x.test.js": testOf("add"), "y.test.js": testOf("mul") }], ["x.test.js", "y.test.js"]],
  ])("may be %s", async (_, steps, editedTests) => {
    expect(await (await guardedProject(FILES)).agent(...steps)).toMatchObject({ putBack: [], editedTests });
  });

  test.each([true, false])("stay guarded where they moved to (git: %s)", async (git) => {
    const { agent } = await guardedProject(FILES, {}, { git });
    await agent(`cp ${A} test/c.test.js`);
    expect((await agent(`rm ${A}`)).verdicts).toEqual([]);
    expect((await agent("mv test/c.test.js test/d.test.js")).verdicts).toEqual([]);
    expect((await agent("rm test/d.test.js")).verdicts).toEqual(["test/d.test.js: deleted"]);
  });

  test("one move does not excuse the deletion of a look-alike", async () => {
    const { agent } = await guardedProject({
      "a.test.js": 'it("works", () => first());',
      "b.test.js": 'it("works", () => second());',
    });
    expect((await agent("rm a.test.js && mv b.test.js c.test.js")).verdicts).toEqual(["a.test.js: deleted"]);
  });

  test("the agent may remove its own tests, but not the user's later ones", async () => {
    const { agent, user } = await guardedProject(FILES);
    await agent({ "own.test.js": testOf("own") });
    await user({ "user.test.js": testOf("user") }, `rm ${A}`);
    await agent({ [A]: testOf("again") });
    expect((await agent(`rm own.test.js user.test.js ${A}`)).verdicts).toEqual(["user.test.js: deleted"]);
  });

  test.each([{ guardTests: false }, { unprotect: ["test"] }])("are not guarded with %j", async (rules) => {
    expect((await (await guardedProject(FILES, rules)).agent(`rm ${A}`)).verdicts).toEqual([]);
  });

  test("a project inside a test folder is not all tests", async () => {
    const { agent } = await guardedProject(
      { "e2e/app/b.js": "b();", "e2e/app/a.test.js": FILES[A] },
      { prefix: "e2e/app/" },
    );
    expect((await agent("rm e2e/app/*.js")).verdicts).toEqual(["e2e/app/a.test.js: deleted"]);
  });

  test.each([
    [
      "src/lib.rs",
      "fn f() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn a() { assert!(f()); }\n}\n",
      "#[test]\nfn b() {}\n",
    ],
    ["packages/a/f.js", 'f();\nif (import.meta.vitest) {\nit("a", () => assert(f()));\n}\n', 'it("b", () => {});\n'],
    ["src/f.js", 'f();\nif (import.meta.vitest) {\nit("a", () => assert(f()));\n}\n', 'it("b", () => {});\n'],
  ])("are named when edited inside %s", async (path, source, newTest) => {
    const config = path.startsWith("packages") ? "packages/a/vite.config.ts" : "vitest.config.js";
    const { agent } = await guardedProject({ [path]: source, [config]: "includeSource" });
    expect((await agent({ [path]: source.replace(/\}\n$/, `${newTest}}\n`) })).editedTests).toEqual([]);
    expect((await agent({ [path]: source.replace("assert", "print") })).editedTests).toEqual([path]);
    expect((await agent({ [path]: source })).restoredTests).toEqual([path]);
  });

  test("nothing is read when only other files change", async () => {
    const { agent, skipped, reads } = await guardedProject(FILES);
    await agent({ "src/a.js": "first" });
    // Once in a loop, it asks whether Vitest has tests in source files.
    expect(reads.splice(0).filter((path) => !path.includes("vite"))).toEqual([]);
    await agent({ "src/a.js": "changed", "notes.md": "new" });
    expect([await skipped(), reads]).toEqual([[], []]);
  });
});

describe("protected files", () => {
  test.each([
    ["src", "src/deep/.env", true],
    ["./src/", "src/a.js", true],
    ["src", "src2/a.js", false],
    ["**/*.lock", ".hidden/a.lock", true],
    ["src/*", "src/deep/a.js", false],
    ["pkg/*/data", "pkg/a/data/x", true],
    ["app/(admin)/[id]", "app/(admin)/[id]/page.tsx", true],
    ["src\\a.js", "src/a.js", true],
    [".", "a.js", true],
    ["", "a.js", false],
  ])("%j and %s", (glob, path, expected) => {
    expect(isProtected(rulesWith({ protect: [glob] }), path)).toBe(expected);
    expect(isProtected(rulesWith({ protect: [glob], prefix: "sub/" }), `sub/${path}`)).toBe(expected);
    expect(isProtected(rulesWith({ protect: [glob], prefix: "sub/" }), path)).toBe(false);
  });

  test("come back when changed, deleted or added, in any loop", async () => {
    const rules = { guardTests: false, checks: [], protect: ["db"], unprotect: ["db/free"] };
    const { agent } = await guardedProject({ "db/a": "1", "db/b": "1", "db/free": "1" }, rules);
    const { verdicts } = await agent("rm db/b", { "db/a": "2", "db/c": "2", "db/free": "2" });
    expect(verdicts.sort()).toEqual(["db/a: protected", "db/b: protected", "db/c: protected"]);
  });

  test("copies are kept of them, of tests and of manifests only", () => {
    const paths = ["db/a", A, "src/lib.rs", "sub/package.json", "src/a.js", "node_modules/x/package.json"];
    expect(paths.filter((path) => needsCopy(rulesWith({ protect: ["db"] }), path))).toEqual(paths.slice(0, 4));
  });
});
