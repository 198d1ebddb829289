// Reftable needs git 2.45. NEW_GIT_BIN names a folder that has one, for systems whose own git is older.
import { execFileSync } from "node:child_process";
import { delimiter } from "node:path";
import { type TestContext, vi } from "vitest";

const NEW_GIT = process.env.NEW_GIT_BIN;

/** From here to the test's end, new repositories use reftable. Skips the test where no git can. */
export function useReftable({ skip }: TestContext): void {
  if (NEW_GIT) vi.stubEnv("PATH", [NEW_GIT, process.env.PATH].join(delimiter));
  const [major, minor = 0] = execFileSync("git", ["--version"], { encoding: "utf8" }).match(/\d+/g)!.map(Number);
  skip(major === 2 && minor < 45, "reftable needs git 2.45 or later: set NEW_GIT_BIN to a folder that has one");
  vi.stubEnv("GIT_DEFAULT_REF_FORMAT", "reftable");
}
