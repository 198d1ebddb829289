import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { PACKAGE_ROOT } from "../support/hosts.ts";
import { scratch } from "../support/scratch.ts";

const NO_LOOP = "No loop has run in this project yet.\n";

/** A copy of the package, with a home and a project of its own. */
function installed({ without = "" } = {}) {
  // With this, every run looks whether its compiled code has grown.
  const root = scratch({
    "always.cjs": "Math.random = () => 0;",
    "project/.keep": "",
    "package/node_modules/.keep": "",
  });
  for (const name of ["extensions", "package.json"])
    cpSync(join(PACKAGE_ROOT, name), root.path(`package/${name}`), { recursive: true });
  for (const name of readdirSync(join(PACKAGE_ROOT, "node_modules")).filter((name) => name !== without))
    symlinkSync(join(PACKAGE_ROOT, "node_modules", name), root.path(`package/node_modules/${name}`), "junction");

  function ralph(...args: string[]): string {
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      ["-r", root.path("always.cjs"), root.path("package/extensions/cli/ralph.cjs"), ...args],
      {
        cwd: root.path("project"),
        env: { ...process.env, XDG_CACHE_HOME: root.path("cache") },
        encoding: "utf8",
        timeout: 100_000,
      },
    );
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    return stdout;
  }

  const filesIn = (name: string) =>
    readdirSync(root.path(name), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name))
      .map((path) => ({ path, changedAt: statSync(path).ctimeMs }));
  return { ...root, ralph, filesIn };
}

describe("the ralph command's bundle", () => {
  it("is made once, outside the package, and still finds the package's files", () => {
    const { ralph, filesIn, read } = installed();
    const packaged = filesIn("package/extensions");
    expect(ralph("status")).toBe(NO_LOOP);
    const cached = filesIn("cache");
    expect(cached).toHaveLength(3);
    expect(ralph("status")).toBe(NO_LOOP);
    expect(filesIn("cache")).toEqual(cached);

    expect(ralph("--version").trim()).toBe(JSON.parse(read("package/package.json")).version);
    ralph("init");
    expect(read("project/PROMPT.md")).toContain("# Standing orders");
    expect(filesIn("package/extensions")).toEqual(packaged);
  });

  it("keeps the compiled code of what only a later run needed", () => {
    const { ralph, filesIn, write } = installed();
    const compiledBytes = () => statSync(filesIn("cache").find(({ path }) => path.endsWith(".v8")).path).size;
    ralph("status");
    const first = compiledBytes();
    write("project/tasks.md", "- [ ] One\n");
    expect(ralph("status")).toContain("Next task: One");
    expect(compiledBytes()).toBeGreaterThan(first);
  });

  it("is replaced after a change that keeps a file's size and date, as an upgrade may", () => {
    const { ralph, filesIn, read, write, path } = installed();
    const source = "package/extensions/commands/reading/status.ts";
    utimesSync(path(source), 1000, 1000);
    expect(ralph("status")).toBe(NO_LOOP);
    write(source, read(source).replace("No loop has", "NO LOOP HAS"));
    utimesSync(path(source), 1000, 1000);
    expect(ralph("status")).toContain("NO LOOP HAS run");
    expect(filesIn("cache")).toHaveLength(3);
  });

  it("is made again when a cached file is missing or unreadable", () => {
    const { ralph, filesIn, sh } = installed();
    ralph("status");
    for (const damage of [
      "-name '*.v8' -exec cp /dev/null {} ';'",
      "-name '*.js' -delete",
      "-name '*.json' -exec cp /dev/null {} ';'",
    ]) {
      sh(`find cache -type f ${damage}`);
      expect(ralph("status")).toBe(NO_LOOP);
      expect(filesIn("cache").filter(({ path }) => statSync(path).size > 0)).toHaveLength(3);
    }
  });

  it("runs from memory when the cache cannot be written", () => {
    const { ralph, write } = installed();
    write("cache", "A file in the folder's place.");
    expect(ralph("status")).toBe(NO_LOOP);
  });

  it("is done without where esbuild is not installed", () => {
    const { ralph, exists } = installed({ without: "esbuild" });
    expect(ralph("status")).toBe(NO_LOOP);
    expect(exists("cache")).toBe(false);
  });
});
