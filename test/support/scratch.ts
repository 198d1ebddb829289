import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export type Files = Record<string, string | Uint8Array>;

/** A folder that is removed after the test. With `git`, a repository whose one commit holds the files. */
export function scratch(files: Files = {}, { git = false } = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "umpire-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  const path = (name: string) => join(dir, name);
  const write = (name: string, content: Files[string]) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
  };
  const sh = (command: string) => execFileSync("bash", ["-c", command], { cwd: dir, encoding: "utf8", timeout: 60_000 });
  for (const [name, content] of Object.entries(files)) write(name, content);
  if (git) {
    sh("git init -q -b main && git config user.name Test && git config user.email test@example.com");
    sh("git add -A && git commit -q --allow-empty -m start");
  }
  return {
    dir,
    path,
    write,
    sh,
    read: (name: string) => readFileSync(path(name), "utf8"),
    bytes: (name: string) => readFileSync(path(name)),
    exists: (name: string) => existsSync(path(name)),
  };
}
