import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { TOTAL, breakThenMend, expectCopyTested } from "../../support/break-and-mend.ts";
import { CLAIM, bash, inProcess, perRun } from "../../support/in-process.ts";
import { loopsOf } from "../../support/worktrees.ts";

const copyOf = async (user): Promise<string> => (await loopsOf(user))[0].worktree;
const ignoring = (rules: string) => ({ ...TOTAL, files: { ...TOTAL.files, ".gitignore": rules } });

describe("text that names the checkout", () => {
  it("names the copy in any variable, and for merge too", async () => {
    const user = inProcess(TOTAL);
    user.sh('ln -s "$PWD" ~/shop');
    vi.stubEnv("SHOP_FLAGS", `good ${user.home.path("shop/total")}`);
    await expectCopyTested(user, "grep $SHOP_FLAGS");
    user.sh(`echo broken > '${await copyOf(user)}/total'`);
    expect((await user.ralph("merge")).code).toBe(1);
  });

  it("names the copy in a check, setup and a hook, and is stored as it was typed", async () => {
    const user = inProcess(TOTAL);
    user.write(".ralph/config.toml", `setup = "touch ${user.dir}/a"\n[hooks]\nralph_start = "touch ${user.dir}/b"\n`);
    const check = "grep good ~/../project/total && test -e a -a -e b";
    expect(await expectCopyTested(user, check)).toContain(check);
    expect([user.exists("a"), user.exists("b")]).toEqual([false, false]);
    const copy = await copyOf(user);
    expect((await user.ralph("log")).stdout).not.toContain(copy);
    expect(user.sh("git log ralph/tidy-up")).toContain(`Passed: ${check}`);
  });

  it.each(["--worktree", "--parallel 2", "--worktree --parallel 2"])(
    "names the copy in the prompt and the task with %s, and never in the user's files",
    async (flags) => {
      const user = inProcess({
        files: { ".gitignore": "tasks.md\n" },
        script: ({ results, text }) => {
          const [prompted, assigned] = ["Mind", "Write"].map((word) => new RegExp(`${word} (/\\S+)`).exec(text)![1]);
          return results > 0
            ? CLAIM
            : bash(`echo 1 > ${prompted}; echo 2 > ${assigned}; echo "See ${assigned}" >> tasks.md`);
        },
      });
      user.write("ask.md", `Mind ${user.path("a")}`);
      user.write("tasks.md", `- [ ] Write ${user.path("b")}\n\n`);
      const { code, stderr } = await user.loop(`${flags} --tasks --max 1 --check 'test -e a -a -e b' @ask.md`);
      expect(code, stderr).toBe(0);
      if (flags.includes("--worktree")) {
        expect(user.exists("a")).toBe(false);
        expect((await user.ralph("merge")).code).toBe(0);
      }
      expect([user.read("a"), user.read("b")]).toEqual(["1\n", "2\n"]);
      expect(user.read("ask.md")).toBe(`Mind ${user.path("a")}`);
      expect(user.read("tasks.md")).toBe(`- [x] Write ${user.path("b")}\n\nSee ${user.path("b")}\n`);
    },
  );
});

describe("a file that names the checkout", () => {
  it("names the copy if git ignores it, and keeps its mode and date", async () => {
    const user = inProcess(ignoring(".env\n"));
    user.sh('echo "DATA=$PWD/total OTHER=$PWD-old" > .env; chmod 400 .env; touch -t 202001010000 .env');
    await expectCopyTested(user, ". ./.env && grep good $DATA");
    const copy = await copyOf(user);
    expect(readFileSync(join(copy, ".env"), "utf8")).toBe(`DATA=${copy}/total OTHER=${user.dir}-old\n`);
    expect(user.sh(`stat -c '%a %Y' '${copy}/.env'`)).toBe(user.sh("stat -c '%a %Y' .env"));
  });

  it("names the copy only while a check runs if git sees it, as does a link", async () => {
    const user = inProcess(TOTAL);
    const script = `grep good ${user.path("link")}\n`;
    user.write("check.sh", script);
    user.sh('ln -s "$PWD/total" link; git add .; git commit -qm Check');
    expect(await expectCopyTested(user, "sh check.sh")).toContain("the copy's path: check.sh, link.");
    expect((await user.ralph("merge")).code).toBe(0);
    expect([user.read("check.sh"), readlinkSync(user.path("link"))]).toEqual([script, user.path("total")]);
  });

  it("gets its own path back after a crash in a check, with what the check added", async () => {
    const user = inProcess({ script: perRun([bash("touch made"), CLAIM]) });
    user.write("paths", `${user.dir}/a\n`);
    user.sh("git add .; git commit -qm Paths");
    const crashOnce = "test ! -e made || ! mkdir ~/crashed || { echo more >> paths; kill -9 $PPID; }";
    await user.spawn("loop", `--worktree --check '${crashOnce}' go`).closed;
    const copy = await copyOf(user);
    expect(readFileSync(join(copy, "paths"), "utf8")).toBe(`${copy}/a\nmore\n`);
    await user.ralph("resume");
    expect(readFileSync(join(copy, "paths"), "utf8")).toBe(`${user.dir}/a\nmore\n`);
    expect(user.sh("git log -p --all")).not.toContain(copy);
  });

  it("is named when the agent has written the copy's path into it", async () => {
    const user = inProcess({ script: perRun([bash("pwd > where"), CLAIM]) });
    const { stderr } = await user.loop("--worktree --check true go");
    expect(stderr).toContain("These name the loop's copy, which will be removed: where.");
  });
});

describe("a CMake build", () => {
  const files = {
    ...TOTAL.files,
    ".gitignore": "/any name/\n",
    "main.c": "#include <stdio.h>\nint main(void) { return fgetc(fopen(TOTAL, \"r\")) != 'g'; }\n",
    "CMakeLists.txt": [
      "cmake_minimum_required(VERSION 3.10)",
      "project(shop C)",
      "add_executable(main main.c)",
      'target_compile_definitions(main PRIVATE TOTAL="${CMAKE_SOURCE_DIR}/total")',
    ].join("\n"),
  };

  it.each([
    ["Unix Makefiles", "'any name'"],
    ["Ninja", "'any name'"],
    ["Unix Makefiles", "../build"],
    ["Ninja", "~/builds/shop"],
  ])("with %s in %s is the copy's own", async (generator, build) => {
    const user = inProcess({ ...TOTAL, files });
    const check = `cmake --build ${build} && ${build}/main`;
    user.sh(`cmake -G '${generator}' -S . -B ${build} && ${check}`);
    const state = () => user.sh(`find ${build} -type f -printf '%p %T@\\n'`);
    const before = state();
    await expectCopyTested(user, check);
    expect(state()).toBe(before);
  });
});

describe("an editable install outside the project", () => {
  const python = () =>
    inProcess({
      files: { "src/shop/__init__.py": "TOTAL = 1\n" },
      script: breakThenMend("echo TOTAL = 22 > src/shop/__init__.py", "echo TOTAL = 2 - 1 > src/shop/__init__.py"),
    });
  const TEST = "-B -c 'import shop; assert shop.TOTAL == 1'";
  const FINDER = `import sys, importlib.util
MAPPING = {"shop": "CHECKOUT/src/shop"}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)`;

  it.each([
    ["a .pth file", 'echo "$PWD/src" > $site/easy-install.pth', ""],
    ["a finder", `echo '${FINDER}' | sed "s,CHECKOUT,$PWD," > $site/f.py; echo import f > $site/f.pth`, ""],
    ["a link", 'ln -s "$PWD/src/shop" $site/shop', ""],
    ["a check that sets PYTHONPATH", 'echo "$PWD/src" > $site/shop.pth', "PYTHONPATH=tests "],
  ])("imports the copy, with %s", async (_kind, install, variables) => {
    const user = python();
    user.sh(`python3 -m venv --without-pip ~/env; site=$(echo ~/env/lib/python*/site-packages); ${install}`);
    await expectCopyTested(user, `${variables}~/env/bin/python ${TEST}`);
  });

  it.each(["--worktree", "--worktree --attempts 2 --parallel 2"])(
    "imports the copy from PATH with %s, though a script sets PYTHONPATH",
    async (flags) => {
      const user = python();
      user.write("check.sh", `PYTHONPATH=tests python ${TEST}`);
      user.sh('python3 -m venv --without-pip ~/env; echo "$PWD/src" > $(echo ~/env/lib/python*/site-packages)/s.pth');
      vi.stubEnv("PATH", `${user.home.path("env/bin")}:${process.env.PATH}`);
      expect(await expectCopyTested(user, "sh check.sh", flags)).toContain("FAIL");
    },
  );

  it("imports the copy from the user's own site folder, and still runs their sitecustomize", async () => {
    const user = python();
    user.sh('site=$(python3 -m site --user-site); mkdir -p $site; echo "$PWD/src" > $site/shop.pth');
    user.home.write("hooks/sitecustomize.py", "THEIRS = True\n");
    vi.stubEnv("PYTHONPATH", user.home.path("hooks"));
    await expectCopyTested(user, `python3 -c 'from sitecustomize import THEIRS' && python3 ${TEST}`);
  });
});

describe("a package that npm has linked", () => {
  const linked = () => {
    const user = inProcess({
      files: {
        ".gitignore": "node_modules\n",
        "lib/package.json": '{ "name": "shop", "version": "1.0.0", "bin": "index.js" }',
        "lib/index.js": "#!/usr/bin/env node\n",
      },
      script: breakThenMend("echo 'process.exit(1)' >> lib/index.js", "sed -i 's/(1)/(0)/' lib/index.js"),
    });
    user.sh("export npm_config_prefix=~/global; cd lib; npm link --offline --no-audit --silent");
    return user;
  };

  it("is the copy's as a program on PATH", async () => {
    const user = linked();
    vi.stubEnv("PATH", `${user.home.path("global/bin")}:${process.env.PATH}`);
    await expectCopyTested(user, "shop");
  });

  it("is the copy's in node_modules", async () => {
    const user = linked();
    user.sh("mkdir node_modules; ln -s ../../home/global/lib/node_modules/shop node_modules/shop");
    await expectCopyTested(user, "node node_modules/shop");
  });
});

describe("a build cache that the checkout uses", () => {
  const BUILD = 'mkdir -p "$CARGO_TARGET_DIR" && cp total "$CARGO_TARGET_DIR"';

  it.each([
    ["a variable", (home) => vi.stubEnv("CARGO_TARGET_DIR", home.path("cache")), ""],
    ["Cargo's config", (home) => home.write(".cargo/config.toml", '[build]\ntarget-dir = "cache"\n'), ""],
    ["the check", () => {}, "export CARGO_TARGET_DIR=~/cache; "],
  ])("is parted when %s names it, and goes with the copy", async (_where, choose, first) => {
    const user = inProcess(TOTAL);
    user.home.write("cache/total", "good for the checkout\n");
    choose(user.home);
    await expectCopyTested(user, `${first}${BUILD} && grep good ~/cache/total && echo $CARGO_TARGET_DIR > ~/used`);
    const used = user.home.read("used").trim();
    expect(existsSync(used)).toBe(true);
    await user.ralph("discard");
    expect(existsSync(used)).toBe(false);
    expect(user.home.read("cache/total")).toBe("good for the checkout\n");
    expect(user.sh("find . -name total")).toBe("./total\n");
  });
});

describe("what lies around the project", () => {
  it.each(["--worktree", "--worktree --attempts 2 --parallel 2"])(
    "is reached from a copy with %s, and outlasts it",
    async (flags) => {
      const user = inProcess({ script: perRun([bash("touch made"), CLAIM], [bash("touch made"), CLAIM]) });
      user.sh("mkdir -p ../code/dep ../libs; touch ../code/dep/a ../libs/b; git clone -q . '../code/my café'");
      user.sh("cd ../code; ln -s 'my café' alias; cd alias; ln -s ../dep link; git add .; git commit -qm Link");
      const paths = ["../dep/a", "../../libs/b", "link/a", "../alias/made", "'../../code/my café/made'"];
      const until = `ls ${paths.join(" ")}`;
      const ralph = (name, ...words) => user.ralphIn("../code/my café", name, ...words);
      const { code, stderr } = await ralph("loop", ...flags.split(" "), "--until", until, "go");
      expect(code, stderr).toBe(0);
      expect(basename(JSON.parse((await ralph("status", "--json")).stdout).loops[0].worktree)).toBe("my café");
      expect((await ralph("discard")).code).toBe(0);
      expect(["../code/dep/a", "../libs/b", "../code/alias/made"].map(user.exists)).toEqual([true, true, false]);
    },
  );
});
