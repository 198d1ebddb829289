import { expect, it } from "vitest";
import { skipFailed } from "../../../extensions/checks/syntax/skip-failed.ts";

async function skipped(texts, failed, unloaded = []) {
  const files = {
    paths: Object.keys(texts),
    mayHold: (path, words) => texts[path].includes(words),
    text: async (path) => texts[path],
  };
  return Object.fromEntries(await skipFailed(files, { failed, unloaded, complete: true }));
}

it("skips the test of that name in the suite that the runner printed", async () => {
  const suite = (name, it) => `describe("${name}", () => { ${it}("adds", () => {}); });\n`;
  const texts = { "test/a.js": suite("cart", "it") + suite("bill", "it") };
  expect(await skipped(texts, [{ name: "bill > adds" }])).toEqual({
    "test/a.js": suite("cart", "it") + suite("bill", "it.skip"),
  });
});

it("tells the tests of two Go packages apart", async () => {
  const text = "package a\nfunc TestAdd(t *testing.T) { t.Fail() }\n";
  const texts = { "a_test.go": text, "bill/a_test.go": text };
  expect(Object.keys(await skipped(texts, [{ name: "TestAdd", package: "shop" }]))).toEqual(["a_test.go"]);
  expect(Object.keys(await skipped(texts, [{ name: "TestAdd", package: "shop/bill" }]))).toEqual(["bill/a_test.go"]);
});

it("skips a table once for all its rows", async () => {
  const rows = ["test_a[1]", "test_a[2]"].map((name) => ({ name, file: "test_a.py" }));
  expect(await skipped({ "test_a.py": "@rows\ndef test_a(n): pass\n" }, rows)).toEqual({
    "test_a.py": '@__import__("unittest").skip("")\n@rows\ndef test_a(n): pass\n',
  });
});

it("empties a test file that does not load, and never the product", async () => {
  const texts = { "test_a.py": "import gone\n", "a.py": "import gone\n" };
  expect(await skipped(texts, [], ["test_a.py", "a.py"])).toEqual({ "test_a.py": "" });
});

it("leaves a test that it cannot find", async () => {
  expect(await skipped({ "test/a.js": "it(title, () => {});" }, [{ name: "adds" }])).toEqual({});
});
