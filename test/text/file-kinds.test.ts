import { expect, test } from "vitest";
import { isCache, isSourceFile, isTestFile } from "../../extensions/text/file-kinds.ts";

const KINDS = {
  test: `a.test.js src/a.spec.tsx a.test.mjs a_test.ts test.js test-a.js test_a.py pkg/a_test.py app/tests.py conftest.py a_test.go
    tests/a.rs src/tests.rs src/__tests__/a.js test/fixtures/a.json pkg/testdata/in.txt spec/a_spec.rb src/AppTest.java test\\a.js`,
  source:
    "a.js src/latest.ts src/contest.py attest/a.go src/lib.rs src/App.vue src/testing.ts src/test-files.ts src/Latest.java src/spec.ts",
  neither: `README.md a.test.js.bak data.json vite.config.ts .eslintrc.js types.d.ts setup.py docs/conf.py dist/a.js specs/plan.md
    node_modules/x/a.test.js node_modules/x/a.js tests/__pycache__/test_a.pyc tests/.pytest_cache/v .venv/lib/test_a.py test/.DS_Store`,
};

test.each(Object.entries(KINDS).flatMap(([kind, paths]) => paths.split(/\s+/).map((path) => [path, kind])))(
  "%s: %s",
  (path, kind) => {
    expect([isTestFile(path), isSourceFile(path)]).toEqual([kind === "test", kind === "source"]);
  },
);

test.each([".next/server/a.test.js", ".gradle/x/tests/a.kt", "lib/python3/dist-packages/test_a.py"])(
  "%s is a tool's, and no test of the project",
  (path) => expect(isTestFile(path)).toBe(false),
);

test("Vite's cache is one, and a site's .vitepress folder is not", () => {
  expect(isCache("node_modules/.vite/deps/a.js")).toBe(true);
  expect(isCache("docs/.vitepress/config.ts")).toBe(false);
});
