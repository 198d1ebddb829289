// Real runners that stop at a failure which the project had before the loop.
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { findProgram, shellQuote } from "../../../extensions/system/process/programs.ts";
import { CHECK, redProject } from "../red-project.ts";

const TASKS = `--tasks ${CHECK} --no-review`;

const PYTHON = {
  ".gitignore": "__pycache__\n",
  "shop.py": "def add(a, b):\n    return a + b\n",
  "test_shop.py": "import shop\n\ndef test_adds():\n    assert shop.add(1, 2) == 3\n",
};
const inPython = {
  program: "pytest",
  breaks: { "shop.py": "def add(a, b):\n    return a - b\n" },
  broken: "test_shop.py > test_adds",
  adds: {
    "twice.py": "def twice(a):\n    return 2 * a\n",
    "test_twice.py": "import twice\n\ndef test_doubles():\n    assert twice.twice(2) == 4\n",
  },
  proof: "test_doubles",
};
const PYTEST_X = {
  ...PYTHON,
  "check.sh": "pytest -x -p no:cacheprovider\n",
  "test_drives.py": "def test_c():\n    assert False\n\nclass TestD:\n    def test_d(self):\n        assert False\n",
};

const goTest = (name: string, body: string) =>
  `package shop\nimport "testing"\nfunc ${name}(t *testing.T) { ${body} }\n`;
/** The loop has a private home, which lacks the toolchain. */
const RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
const RUST_LIB = "pub fn add(a: i32, b: i32) -> i32 { a + b }\n#[test]\nfn finds_drive() { assert!(false); }\n";

const RUNNERS = [
  { name: "pytest -x", ...inPython, files: PYTEST_X, old: "test_drives.py > test_c, test_drives.py > TestD > test_d" },
  {
    name: "pytest with a file that does not load",
    ...inPython,
    files: {
      ...PYTHON,
      "check.sh": "pytest -p no:cacheprovider test_*.py\n",
      "test_drives.py": "import no_such_module\n",
    },
    old: "test_drives.py",
  },
  {
    name: "go test with a panic",
    program: "go",
    files: {
      "check.sh": "CGO_ENABLED=0 go test -vet=off ./...\n",
      "go.mod": "module shop\n\ngo 1.20\n",
      "shop.go": "package shop\nfunc Add(a, b int) int { return a + b }\n",
      "drive_test.go": goTest("TestDrive", "var drives []string; _ = drives[0]"),
      "shop_test.go": goTest("TestAdds", "if Add(1, 2) != 3 { t.Fail() }"),
    },
    old: "shop > TestDrive",
    breaks: { "shop.go": "package shop\nfunc Add(a, b int) int { return a - b }\n" },
    broken: "shop > TestAdds",
    adds: {
      "twice.go": "package shop\nfunc Twice(a int) int { return 2 * a }\n",
      "twice_test.go": goTest("TestDoubles", "if Twice(2) != 4 { t.Fail() }"),
    },
    proof: "TestDoubles",
  },
  {
    name: "cargo test",
    program: "cargo",
    files: {
      "check.sh": `RUSTUP_HOME=${shellQuote(RUSTUP_HOME)} cargo test --offline\n`,
      ".gitignore": "target\nCargo.lock\n",
      "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
      "src/lib.rs": RUST_LIB,
      "tests/sums.rs": "#[test]\nfn adds() { assert_eq!(shop::add(1, 2), 3); }\n",
    },
    old: "--lib > finds_drive",
    breaks: { "src/lib.rs": RUST_LIB.replace("a + b", "a - b") },
    broken: "--test sums > adds",
    adds: {
      "src/lib.rs": `${RUST_LIB}pub fn twice(a: i32) -> i32 { 2 * a }\n#[test]\nfn doubles() { assert_eq!(twice(2), 4); }\n`,
    },
    proof: "doubles",
  },
];

for (const { name, program, files, old, breaks, broken, adds, proof } of RUNNERS) {
  it.skipIf(!findProgram(program))(
    `behind ${name}, a broken test refuses the task and a new one proves it`,
    async () => {
      const mended = Object.fromEntries(Object.keys(breaks).map((path) => [path, files[path]]));
      const project = redProject({ T1: [breaks, { ...mended, ...adds }], end: [{}] }, files);
      const { stderr } = await project.loop(TASKS);
      expect(project.verdicts(), stderr).toEqual(["T1 refused", "T1 done", "end"]);
      expect(project.briefs("T1")[1]).toContain(`these tests fail, and did not when it began: ${broken}.`);
      expect(stderr).toContain(`"${proof}" fails without it`);
      expect(stderr).toContain(`What still fails did so before the loop: ${old}.`);
      expect(stderr).not.toContain("have not run");
      expect(project.sh("git diff --name-only").trim().split("\n")).toEqual([
        ...Object.keys(adds).filter((path) => path in files),
        "tasks.md",
      ]);
    },
  );
}

describe.skipIf(!findProgram("pytest"))("behind old failures", () => {
  it("a weakened test is disputed", async () => {
    const weakens = { ...inPython.breaks, "test_shop.py": "def test_adds():\n    assert True\n" };
    const project = redProject({ T1: [weakens] }, PYTEST_X);
    await project.loop(`${TASKS} --max 1`);
    expect(project.iterations()[0].disputes[0].text).toContain("changes to test_shop.py: test_shop.py > test_adds");
  });

  it("merge takes honest work, but not what breaks a test that the user has added since", async () => {
    const project = redProject({ T1: [inPython.adds], end: [{}] }, PYTEST_X);
    await project.loop(`--worktree ${TASKS}`);
    project.write("test_zero.py", "import os\n\ndef test_lean():\n    assert not os.path.exists('twice.py')\n");
    project.sh("git add -A; git commit -qm lean");
    expect(await project.ralph("merge")).toMatchObject({ code: 1, stderr: expect.stringContaining("test_lean") });
    expect(project.exists("twice.py")).toBe(false);

    const honest = redProject({ T1: [inPython.adds], end: [{}] }, PYTEST_X);
    await honest.loop(`--worktree ${TASKS}`);
    expect((await honest.ralph("merge")).code).toBe(0);
    expect(honest.read("test_drives.py")).toBe(PYTEST_X["test_drives.py"]);
  });
});
