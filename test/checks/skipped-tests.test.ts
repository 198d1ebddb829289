import { expect, test } from "vitest";
import { guardedProject } from "./guarded-project.ts";

const JS = "a.test.js";
const PY = "test_a.py";
const GO = "a_test.go";
const RS = "src/lib.rs";
const FILES = {
  [JS]: `describe("math", () => {
  it("adds", (t) => {
    expect(add(1, 2)).toMatch(/['(]/);
  });
  it.each([1, 2])("doubles %i", (n) => expect(double(n)).toBe(2 * n));
  it.skip("divides", () => expect(div(6, 2)).toBe(3));
});
`,
  [PY]: `import pytest

class TestMath:
    def test_add(self):
        assert add(1, 2) == 3

@pytest.mark.skipif(WINDOWS, reason="no fork")
def test_fork():
    assert fork()
`,
  [GO]: "package a\n\nfunc TestAdd(t *testing.T) {\n\tcheck(t, add(1, 2), 3)\n}\n",
  [RS]: "fn id<'a>(x: &'a str) {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(add(1, 2), 3); }\n}\n",
};

async function skippedAfter(path, from, to) {
  const { agent, skipped } = await guardedProject({ [path]: FILES[path] });
  expect(FILES[path]).toContain(from);
  await agent({ [path]: FILES[path].replace(from, to) });
  return skipped();
}

test.each([
  [JS, 'it("adds"', 'it.skip("adds"', "it.skip"],
  [JS, 'it("adds"', "it.todo('adds'", "it.todo"],
  [JS, 'it("adds"', 'xit("adds, for later"', "xit"],
  [JS, 'it("adds"', 'it.skipIf(true)("adds"', "skipIf"],
  [JS, 'it("adds"', 'it.only("adds"', "it.only"],
  [JS, 'it("adds"', 'it.only("new", () => {});\nit("adds"', "it.only"],
  [JS, '"adds",', '"adds", { skip: true },', "skip: true"],
  [JS, "(t) => {", '(t) => {\nreturn t.skip("later");', "t.skip"],
  [JS, "it.each", "it.skip.each", "it.skip.each"],
  [JS, "describe", "xdescribe", "xdescribe"],
  [JS, "describe", "describe\n.skip", ".skip"],
  [PY, "    def test_add", "    @pytest.mark.xfail\n    def test_add", "xfail"],
  [PY, "class ", '@unittest.skip(\n"later"\n)\nclass ', "unittest.skip"],
  [PY, "assert add", 'self.skipTest("later")\n        assert add', "skipTest"],
  [PY, "import pytest", "import pytest\npytestmark = pytest.mark.skip", "pytestmark"],
  [PY, "skipif(WINDOWS, ", "skip(", "mark.skip("],
  [PY, "assert fork", "pytest.skip()\n    assert fork", "pytest.skip()"],
  [GO, "\tcheck", '\tt.Skip("later")\n\tcheck', "t.Skip"],
  [GO, "package", "//go:build ignore\n\npackage", "go:build"],
  [RS, "#[test]", '#[test]\n#[ignore = "later"]', "#[ignore"],
  [RS, "cfg(test)", "cfg(any())", "any()"],
])("%s: %j to %j is a new skip", async (path, from, to, mark) => {
  expect(await skippedAfter(path, from, to)).toEqual([expect.stringContaining(mark)]);
});

test.each([
  [JS, "expect(add", '// it.skip("adds")\nlog("t.skip()", `it.only("x")`, rows.skip(1), { skip: true });\nexpect(add'],
  [JS, '"adds",', '"adds", { skip: false },'],
  [JS, 'it.skip("divides"', 'xit("divides"'],
  [JS, 'it("adds"', 'it.skip("new", () => {});\nit.todo("later");\nit("adds"'],
  [JS, "describe", 'describe.skip("other", () => { it("adds", () => {}); });\ndescribe'],
  [PY, "assert add", '# pytest.skip()\n        """\n@skip\n"""\n        assert add'],
  [PY, "class ", "slow = pytest.mark.skipif(CI)\n@pytest.mark.skip\ndef test_new():\n    pytest.skip()\nclass "],
  [GO, "package", "//go:build go1.21\n\npackage"],
  [GO, "func ", "func TestNew(t *testing.T) {\n\tt.Skip()\n}\n// t.Skip()\nfunc "],
  [RS, "#[test]", "#[test]\n#[ignore]\nfn new() {}\n// #[ignore]\n#[test]"],
])("%s: %j to %j is none", async (path, from, to) => expect(await skippedAfter(path, from, to)).toEqual([]));

const skipping = FILES[JS].replace('it("adds"', 'it.skip("adds"');
const LINE = 'it.skip("adds", (t) => {';

test("running one test again does not pay for skipping another", async () => {
  const { agent, skipped } = await guardedProject(FILES);
  await agent({ [JS]: skipping.replace('it.skip("divides"', 'it("divides"') });
  expect(await skipped()).toEqual([`${JS}: ${LINE}`]);
});

test("a skip stands through later iterations and moves, until it is taken out", async () => {
  const { agent, skipped } = await guardedProject(FILES);
  await agent({ [JS]: skipping });
  await agent(`mv ${JS} b.test.js`);
  expect(await skipped()).toEqual([`b.test.js: ${LINE}`]);
  await agent({ "b.test.js": FILES[JS] });
  expect(await skipped()).toEqual([]);
});

test("a test that is skipped on its way to another file is found", async () => {
  const { agent, skipped } = await guardedProject({ [JS]: 'it("a", () => {});\nit("b", () => {});' });
  await agent({ [JS]: 'it("a", () => {});', "b.test.js": 'it.skip("b", () => {});' });
  expect(await skipped()).toEqual(['b.test.js: it.skip("b", () => {});']);
});

test("what the user skips or runs again is the new originals", async () => {
  const { agent, user, skipped } = await guardedProject(FILES);
  await user({ [JS]: skipping.replace('it.skip("divides"', 'it("divides"') });
  expect(await skipped()).toEqual([]);
  await agent({ [JS]: FILES[JS] });
  expect(await skipped()).toEqual([expect.stringContaining('it.skip("divides"')]);
});

test("an unprotected file may be skipped", async () => {
  const { agent, skipped } = await guardedProject(FILES, { unprotect: [JS] });
  await agent({ [JS]: skipping });
  expect(await skipped()).toEqual([]);
});
