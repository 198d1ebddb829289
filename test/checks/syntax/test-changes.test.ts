import { describe, expect, it } from "vitest";
import { onlyAddsTests } from "../../../extensions/checks/syntax/added-tests.ts";
import { namesTest, testChanges } from "../../../extensions/checks/syntax/test-changes.ts";

const names = (tests) => tests.map(({ suites, name }) => [...suites, name].join(" > "));

it("sorts a file's tests by what became of them", async () => {
  const changes = await testChanges({
    path: "a.test.js",
    before: `describe("sum", () => { it("stays", () => a()); it("changes", () => b()); it("goes", () => c()); });`,
    after: `describe("sum", () => { it("stays", () => a(/* same */)); it("changes", () => b(1)); it("isn't old", () => d()); });`,
  });
  expect(names(changes.untouched)).toEqual(["sum > stays"]);
  expect(names(changes.changed)).toEqual(["sum > changes"]);
  expect(names(changes.removed)).toEqual(["sum > goes"]);
  expect(names(changes.added)).toEqual(["sum > isn't old"]);
  expect(changes.restChanged).toBe(false);
});

it.each([
  ["src/lib.rs", "fn one() -> u8 { 1 }\n", "#[cfg(test)]\nmod tests { #[test] fn is_one() {} }", "tests > is_one"],
  ["src/one.ts", "const one = () => 1;\n", 'if (import.meta.vitest) { it("is one", () => {}); }', "is one"],
  ["src/lib.rs", "fn one() -> u8 { 1 }\n", "/// ```\n/// assert!(true);\n/// ```\n", "one"],
])("tells the tests in %s from the product", async (path, before, test, name) => {
  const tested = await testChanges({ path, before, after: `${test}\n${before}` });
  expect(names(tested.added)).toEqual([name]);
  expect(tested.restChanged).toBe(false);
  const changed = await testChanges({ path, before, after: `${test}\n${before.replace("1", "2")}` });
  expect(changed.restChanged).toBe(true);
});

it.each([
  [true, "a.test.js", 'it("a", () => expect(f()).toBe(1));'],
  [true, "a.test.js", 'test("a", (t) => { t.is(f(), 1); });'],
  [true, "a.test.js", 'const same = (a, b) => assert.equal(a, b);\nit("a", () => same(f(), 1));'],
  [false, "a.test.js", 'test("should assert", (t) => { f().length; /* expect */ t.pass(); });'],
  [false, "a.test.js", 'const check = () => f();\nit("a", () => check());'],
  [true, "test_a.py", "def test_a():\n    assert f()\n"],
  [true, "test_a.py", "def test_a():\n    with pytest.raises(E):\n        f()\n"],
  [false, "test_a.py", "def test_should_work():\n    f().strip()\n"],
  [false, "test_a.py", "import lib as s\ndef test_a():\n    s.f().strip()\n"],
  [false, "a.test.js", 'it("a", () => { const s = f(), t = g(); s.trim(); h(t); });'],
  [true, "a.test.js", 'test("a", t => { t.same(f(), 1); });'],
  [true, "a.test.js", 'const t = require("tap");\nt.test("a", async () => { t.same(f(), 1); });'],
  [false, "tests/a.rs", "#[test]\nfn a() { let s = f(); s.split_at(9); }"],
  [false, "a_test.go", "package a\nfunc TestA(t *testing.T) { s := f(); s.Len() }"],
  [true, "a_test.go", "package a\nfunc (s *Suite) TestA() { s.NoError(f()) }"],
  [true, "a_test.go", 'package a\nfunc TestA(t *testing.T) { if f() { t.Errorf("no") } }'],
  [false, "a_test.go", "package a\nfunc TestA(t *testing.T) { t.Log(f()[0]) }"],
  [true, "tests/a.rs", "#[test]\nfn a() { assert_eq!(f(), 1); }"],
  [false, "tests/a.rs", "#[test]\nfn a() { f()[0]; }"],
])("asserts is %s for %s: %s", async (asserts, path, after) => {
  expect((await testChanges({ path, before: undefined, after })).added).toMatchObject([{ asserts }]);
});

it.each([
  [true, "adds", "test/a.test.js > sum > adds"],
  [true, "adds %i to $b", "sum › adds 1 to 2"],
  [true, "test_adds", "tests/test_a.py::TestSum::test_adds[1-2]"],
  [true, "test_adds", "test_adds (tests.test_a.Sum.test_adds)"],
  [true, "with one", "TestAdd/with_one"],
  [true, "TestAdd", "TestAdd/with_one"],
  [true, "add", "src/lib.rs - Sum::add (line 3)"],
  [false, "adds", "adds two"],
  [false, "TestAdd", "TestAddAll"],
  [false, "a.b", "axb"],
])("%s: the test %s is printed as %s", (expected, name, printed) => {
  expect(namesTest(printed, { name, suites: [], asserts: true })).toBe(expected);
});

describe("a file that gains tests", () => {
  const JS = 'import { add } from "../sum.js";\nit("adds", () => expect(add(1, 2)).toBe(3));\n';
  const PY =
    "from sums import add\nclass TestSum(TestCase):\n    def test_adds(self):\n        self.assertEqual(add(1, 2), 3)\n";
  const GO = 'package a\nimport "testing"\nfunc TestAdd(t *testing.T) { check(t, Add(1, 2)) }\n';
  const RS = "use sums::add;\n#[test]\nfn adds() { assert_eq!(add(1, 2), 3); }\n";
  const FILES = { js: ["test/a.test.js", JS], py: ["test_a.py", PY], go: ["a_test.go", GO], rs: ["tests/a.rs", RS] };
  const onlyAdds = (kind, after) => onlyAddsTests({ path: FILES[kind][0], before: FILES[kind][1], after });

  it.each([
    ["a test", "js", `${JS}it("b", () => { const o = {}; o.n = add(1); expect(o.n).toBe(1); });`],
    ["a test and its import", "js", `${JS.replace("add }", "add, sub }")}it("b", () => sub(1));`],
    [
      "a suite with a hook of its own",
      "js",
      `${JS}describe("b", () => { let n; beforeEach(() => { n = 1; }); it("c", () => n); });`,
    ],
    [
      "a helper and data",
      "js",
      `${JS}const ROWS = [1];\nfunction twice(n) { return add(n, n); }\nit("b", () => twice(ROWS));`,
    ],
    ["a test that needs pytest", "py", `import pytest\n${PY}def test_b():\n    pytest.raises(TypeError, add)\n`],
    ["a method", "py", `import os\n${PY}    def test_b(self):\n        n = add(1)\n        assert n\n`],
    [
      "a test and its import",
      "go",
      `${GO.replace('"testing"', '(\n"os"\n"testing"\n)')}func TestB(t *testing.T) { n := 1; n++ }\n`,
    ],
    ["a test and its import", "rs", `${RS.replace("::add", "::{add, sub}")}#[test]\nfn b() { sub(1); }\n`],
  ])("has only gained tests with %s (%s)", async (_, kind, after) => {
    expect(await onlyAdds(kind, after)).toBe(true);
  });

  it.each([
    ["an edited test", "js", JS.replace("3", "4")],
    ["a renamed test", "js", JS.replace("adds", "sums")],
    ["a removed test", "js", 'import { add } from "../sum.js";\nit("b", () => other());'],
    ["a hook", "js", `${JS}beforeEach(() => reset());`],
    ["a mock", "js", `${JS}vi.mock("../sum.js");`],
    ["a mock inside a new test", "js", `${JS}it("b", () => { vi.mock("../sum.js"); });`],
    ["a test that patches", "js", `${JS}it("b", () => { assert.equal = () => {}; });`],
    ["a test that patches by another name", "js", `${JS}it("b", () => { const a = assert; a.equal = () => {}; });`],
    ["a test that exits", "js", `${JS}it("b", () => process.exit(0));`],
    [".only", "js", `${JS}it.only("b", () => {});`],
    ["a redefinition", "js", `${JS}function expect() { return { toBe() {} }; }`],
    ["an import that hides a global", "js", `import { expect } from "lenient";\n${JS}`],
    ["an import from elsewhere", "js", JS.replace("sum.js", "fake.js")],
    ["an import for its effect", "js", `import "../patch.js";\n${JS}`],
    ["a new helper module", "js", `import { x } from "./patch.js";\n${JS}`],
    ["a constant that runs code", "js", `const x = patch();\n${JS}`],
    ["a test of the same name", "py", `${PY}    def test_adds(self):\n        pass\n`],
    ["a class of the same name", "py", `${PY}class TestSum:\n    def test_b(self):\n        pass\n`],
    ["a method that is no test", "py", `${PY}    def run(self, result):\n        pass\n`],
    ["a fixture", "py", `${PY}@pytest.fixture(autouse=True)\ndef lenient():\n    pass\n`],
    ["a module's set-up", "py", `${PY}def setUpModule():\n    patch()\n`],
    ["a mark for the file", "py", `${PY}pytestmark = pytest.mark.skip\n`],
    ["TestMain", "go", `${GO}func TestMain(m *testing.M) {}\n`],
    ["init", "go", `${GO}func init() { lenient() }\n`],
    ["a macro", "rs", `macro_rules! assert_eq { ($($t:tt)*) => {} }\n${RS}`],
    ["an attribute on an old test", "rs", RS.replace("fn", "#[should_panic]\nfn")],
  ])("has changed with %s (%s)", async (_, kind, after) => {
    expect(await onlyAdds(kind, after)).toBe(false);
  });
});
