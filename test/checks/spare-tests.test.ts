import { expect, it } from "vitest";
import { spareTests } from "../../extensions/checks/proof/spare-tests.ts";

const TEST = 'test("a", () => {});\n';

it.each([
  [
    "other test files",
    { "test/new.test.js": TEST, "test/old.test.js": TEST, "test/helper.js": "" },
    ["test/old.test.js"],
  ],
  ["no file that the new one loads", { "test/new.test.js": 'import "./old.test.js";', "test/old.test.js": TEST }, []],
  ["no file that a script names", { "test/new.js": TEST, "test/old.js": TEST, "package.json": "node test/old.js" }, []],
  ["no file with a hook for all", { "test/new.js": TEST, "test/old.js": `before(start);\n${TEST}` }, []],
  ["no fixture", { "test/new.test.js": TEST, "test/fixtures/a.test.js": TEST }, []],
  [
    "nothing of another package",
    { "a/new.test.js": TEST, "a/package.json": "", "b/b.test.js": TEST, "b/package.json": "" },
    [],
  ],
  [
    "Python modules that nothing imports",
    {
      "tests/test_new.py": "from tests.test_base import x",
      "tests/test_base.py": "",
      "tests/test_b.py": "",
      "tests/conftest.py": "",
    },
    ["tests/test_b.py"],
  ],
  ["the tests of other Go packages", { "a/new_test.go": "", "a/old_test.go": "", "b/b_test.go": "" }, ["b/b_test.go"]],
  ["Rust's other test crates", { "src/lib.rs": "", "tests/old.rs": "", "tests/common/mod.rs": "" }, ["tests/old.rs"]],
])("a trial of the first file can do without %s", (_name, files, spare) => {
  const paths = Object.keys(files);
  expect(spareTests({ paths, named: new Set(), text: (path) => files[path] }, [paths[0]])).toEqual(spare);
});
