import { expect, test } from "vitest";
import { MAX_PARSED_BYTES } from "../../../extensions/core/journal/snapshot.ts";
import { isYardstickName, overlayFor } from "../../../extensions/checks/yardstick/overlay.ts";
import { addedSuppressions } from "../../../extensions/checks/yardstick/suppressions.ts";
import { openWorkspace } from "../../../extensions/git/workspace.ts";
import { scratch } from "../../support/scratch.ts";
import { rulesWith } from "../guarded-project.ts";
import { edited, overlay } from "./edited.ts";

const TESTED = { "test/a.test.js": "a", "src/a.js": "a" };

test("names tell the yardstick from the product", () => {
  const yardstick = `test/a.js a_test.go src/__snapshots__/a.snap fixtures/a.json src/__mocks__/fs.js src/setupTests.ts
    vitest.config.mts .eslintrc.json .eslintignore tsconfig.build.json pytest.ini conftest.py .npmrc .cargo/config.toml
    .golangci.yml expected.txt out.golden`.split(/\s+/);
  const product = `src/a.js views/a.html a.css locales/de.json migrations/1.sql package-lock.json go.mod setup.py
    src/fixtures/list.ts src/config.js src/expected.ts .gitignore node_modules/a/test/a.js README.md`.split(/\s+/);
  expect([...yardstick, ...product].filter((path) => isYardstickName(rulesWith(), path))).toEqual(yardstick);
});

test.each([
  ["product", { "src/a.js": "b" }, []],
  ["new tests and fixtures", { "test/b.test.js": "b", "test/fixtures/tsconfig.json": "{}" }, []],
  ["an edited test", { "test/a.test.js": "b" }, ["test/a.test.js"]],
  ["a deleted test", { "test/a.test.js": null }, ["test/a.test.js"]],
  ["new configuration", { ".npmrc": "x" }, [".npmrc"]],
  ["a new set-up for Go's tests", { "m_test.go": "func TestMain(m *testing.M) {}" }, ["m_test.go"]],
])("%s", async (_, edits, changed) => {
  const found = await overlay(TESTED, edits);
  expect(found).toEqual({ changed, laid: Object.fromEntries(changed.map((path) => [path, "original"])) });
});

test("new tests are taken out for the run, unless the check names them", async () => {
  const edits = { "test/a.test.js": "b", "test/b.test.js": "b", "test/c.test.js": "c", "src/a.js": "b" };
  const { laid } = await overlay(TESTED, edits, "node --test test/c.test.js");
  expect(laid).toEqual({ "test/a.test.js": "original", "test/b.test.js": "original" });
});

test("a project with no tests may get configuration, but not for a tool that it had set up", async () => {
  const edits = {
    "conftest.py": "x",
    "pyproject.toml": "[tool.pytest]\na = 1",
    "test_a.py": "x",
    ".eslintignore": "x",
  };
  expect((await overlay({ "eslint.config.js": "x" }, edits)).laid).toEqual({ ".eslintignore": "original" });
});

test("--protect adds to the yardstick, and --unprotect takes from it", async () => {
  const edits = { "src/a.js": "b", "test/a.test.js": "b" };
  const { changed } = await overlay(TESTED, edits, "true", { protect: ["src"], unprotect: ["test"] });
  expect(changed).toEqual(["src/a.js"]);
});

const SCRIPTS = {
  "package.json": JSON.stringify({ scripts: { test: "sh all.sh", unit: "node --import ./boot.js scripts/go.js" } }),
  "all.sh": 'cd "$(dirname "$0")"\n. tools/env.sh\nnpm run unit && eslint -c rules.js src/a.js',
  "tools/env.sh": "A=1",
  "scripts/go.js": "x",
  "scripts/unused.js": "x",
  "boot.js": "x",
  "rules.js": "x",
  "src/a.js": "x",
  "src/check.js": "x",
  "app.py": "x",
  "check.py": "x",
  "unit.sh": "npm run unit",
  "greet.sh": "echo hello",
  "cases/a.js": "x",
};

test.each([
  ["npm test", ["all.sh", "tools/env.sh", "scripts/go.js", "boot.js", "rules.js"]],
  ["sh unit.sh", ["scripts/go.js", "boot.js", "unit.sh"]],
  ["python app.py check.py", []],
  ["python app.py | CI=1 timeout 5 python3 -m check", ["check.py"]],
  ["./greet.sh | grep hello && node src/check.js && shellcheck all.sh && test -f check.py", []],
  ["bash -ec 'cd scripts && node go.js'", ["scripts/go.js"]],
  ["node --test cases/*.js", ["cases/a.js"]],
])("what `%s` runs as a judge", async (check, changed) => {
  const edits = Object.fromEntries(Object.keys(SCRIPTS).map((path) => [path, `${SCRIPTS[path]} `]));
  expect((await overlay(SCRIPTS, edits, check)).changed).toEqual(changed);
});

test("what configuration and scripts load counts, but not the product that they load", async () => {
  const loaders = {
    "vitest.config.js": 'import "./shared"; import "./src/a.js"; ({ setupFiles: ["./src/boot.js"], entry: "./a.js" })',
    "tsconfig.json": '{ "extends": "./base" }',
    "scripts/check.js": 'import "./rows.js"; import "../a.js";',
    "check.py": "import app\nfrom tools.rows import rows",
  };
  const yardstick = ["shared.ts", "src/boot.js", "base.json", "scripts/rows.js", "tools/rows.py"];
  const holding = (text) =>
    Object.fromEntries([...yardstick, "a.js", "src/a.js", "app.py"].map((path) => [path, text]));
  const found = await overlay(
    { ...loaders, ...holding("a") },
    holding("b"),
    "node scripts/check.js && python check.py",
  );
  expect(found.changed).toEqual(yardstick);
});

test.each([true, false])("real snapshots, with a manifest too large to parse (git: %s)", async (git) => {
  const project = scratch({ ...TESTED, "package.json": "{}", "check.sh": "node --test" }, { git });
  const rules = rulesWith();
  const workspace = await openWorkspace(project.dir, { keepCopies: () => true });
  const original = (await workspace.capture()).id;
  project.write("package.json", `{}${" ".repeat(MAX_PARSED_BYTES)}`);
  project.sh("echo true >> check.sh; echo b > src/a.js");
  const now = (await workspace.capture()).id;
  const work = { original, now, changes: await workspace.changes(original, now) };
  const { targets } = await overlayFor(workspace, rules, ["sh check.sh"], work);
  expect(Object.fromEntries(targets)).toEqual({ "check.sh": original, "package.json": original });
});

test.each([
  ["a.js", "a == b;", "a == b; // eslint-disable-line", true],
  ["a.js", "a == b;", "/* eslint eqeqeq: off */", true],
  ["a.ts", "a;", "// @ts-expect-error", true],
  ["a.py", "import a  # noqa: F401", "import a  # noqa", true],
  ["a.rs", "fn a() {}", "#![allow(warnings)]", true],
  ["a.go", "a()", "a() //nolint:errcheck", true],
  ["a.py", "import a  # noqa: F401", "import b  # noqa: F401", false],
  ["a.js", "a;", 'const word = "eslint-disable";', false],
  ["a.md", "a", "// @ts-ignore", false],
])("in %s, from `%s` to `%s` adds a suppression: %s", async (path, old, line, isAdded) => {
  const { files, work } = edited({ [path]: old }, { [path]: line });
  expect(await addedSuppressions(files, rulesWith(), work)).toEqual(isAdded ? [{ path, line }] : []);
});
