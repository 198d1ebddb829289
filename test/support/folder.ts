import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { findShell } from "../../extensions/system/process/programs.ts";

export type Files = Record<string, string | Uint8Array>;

export const makeTempDir = () => realpathSync(mkdtempSync(join(tmpdir(), "umpire-")));
export const removeDir = (dir: string) => rmSync(dir, { recursive: true, force: true, maxRetries: 5 });

/** Fills `dir` and gives helpers for its files. With `git`, it becomes a repository whose one commit holds them. */
export function folder(dir: string, files: Files = {}, { git = false, env = process.env } = {}) {
  const path = (name: string) => join(dir, name);
  const write = (name: string, content: Files[string]) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
  };
  const sh = (command: string) =>
    execFileSync(findShell(), ["-c", command], { cwd: dir, env, encoding: "utf8", timeout: 60_000 });
  mkdirSync(dir, { recursive: true });
  for (const [name, content] of Object.entries(files)) write(name, content);
  if (git) {
    // One shell and no `git config`, since starting processes is most of what a test costs.
    const identity = String.raw`printf '[user]\n\tname = Test\n\temail = test@example.com\n' >> .git/config`;
    sh(`git init -q -b main && ${identity} && git add -A && git commit -q --allow-empty -m start`);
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
