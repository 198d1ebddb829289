import { describe, expect, it } from "vitest";
import { refuseUncopyable } from "../../extensions/copy/windows.ts";
import { walk } from "../../extensions/system/walk.ts";
import { inProcess } from "../support/in-process.ts";
import { CLAIM } from "../support/replies.ts";
import { scratch } from "../support/scratch.ts";
import { leftOver } from "../support/worktrees.ts";

/** As pip lays one out: a program, the path of its Python, and a zip file. */
const launcher = (python: string) => `MZ\0\0#!${python}\r\nPK\x03\x04`;

describe("a virtual environment with Windows launchers", () => {
  function project() {
    const files = { ".gitignore": ".venv\n", "tasks.md": "- [ ] One\n- [ ] Two\n" };
    const user = inProcess({ files, script: () => CLAIM });
    user.write(".venv/pyvenv.cfg", "home = C:\\Python313\n");
    user.write(".venv/Scripts/pytest.exe", launcher(user.path(".venv/Scripts/python.exe")));
    return user;
  }

  it.each(["--worktree", "--parallel 2"])("is refused with %s, and no copy is left", async (flag) => {
    const user = project();
    const { code, stderr } = await user.loop(`--tasks --check true ${flag}`);
    expect(stderr).toContain(`.venv/Scripts/pytest.exe starts the Python in ${user.dir}`);
    expect(code).not.toBe(0);
    expect(user.model.requests).toEqual([]);
    expect(leftOver(user)).toBe("");
  });

  it("is no obstacle once .worktreeinclude leaves it out", async () => {
    const user = project();
    user.write(".worktreeinclude", ".env\n");
    const { stderr } = await user.loop("--tasks --check true --parallel 2 --max 1");
    expect(user.model.requests, stderr).not.toEqual([]);
  });

  it("is copied if its launchers find their Python by themselves", () => {
    const { dir, write } = scratch();
    write(".venv/pyvenv.cfg", "relocatable = true\n");
    write(".venv/Scripts/pytest.exe", launcher("python.exe"));
    expect(() => refuseUncopyable(dir, walk(dir, ".venv"))).not.toThrow();
  });
});

it("refuses links, by name, only where none can be made", () => {
  const { dir, sh } = scratch();
  sh("mkdir -p node_modules/.pnpm/left-pad && ln -s .pnpm/left-pad node_modules/left-pad");
  const copy = (folder: string, canLink: boolean) => () => refuseUncopyable(dir, walk(dir, folder), () => canLink);
  expect(copy("node_modules", false)).toThrow(/links for node_modules\/left-pad, .* Developer Mode/);
  expect(copy("node_modules", true)).not.toThrow();
  expect(copy("node_modules/.pnpm", false)).not.toThrow();
});
