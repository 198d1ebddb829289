import { symlinkSync } from "node:fs";
import { judgeLine } from "../../extensions/guard/guard.ts";
import { scratch } from "../support/scratch.ts";

/** A repository to judge lines against. No line is ever run in it. */
export function project() {
  const folder = scratch(
    {
      ".gitignore": "node_modules\n/dist\nbin/\n/vendor\n",
      ".ralph/config.toml": "",
      ".ralph/fix_plan.md": "",
      "README.md": "",
      "package-lock.json": "",
      "app/[id]/page.tsx": "",
      "docs/guide.md": "",
      "lib/util.js": "",
      "packages/a/index.js": "",
      "src/app.ts": "",
      "src/build/plugin.ts": "",
      "tmp/.gitkeep": "",
    },
    { git: true },
  );
  for (const file of [
    "dist/app.js",
    "node_modules/x/index.js",
    "packages/a/dist/a.js",
    ".ralph/strikes.json",
    ".ralph/logs/1.log",
  ]) {
    folder.write(file, "");
  }
  folder.sh("git branch docs");
  symlinkSync("src", folder.path("out"));
  symlinkSync(".ralph", folder.path("state"));
  const policy = (changes = {}) => ({
    level: "standard",
    project: folder.dir,
    root: folder.dir,
    allow: [],
    deny: [],
    ...changes,
  });
  return { ...folder, policy, ruleFor: (line, changes = {}) => ruleOf(judgeLine(line, policy(changes))) };
}

export const ruleOf = (verdict) => (verdict.allowed ? "allowed" : verdict.rule);

/** The lines whose verdict is not `expected`, each with the one it got. */
export const misjudged = (lines, expected, ruleFor) =>
  lines.map((line) => [line, ruleFor(line)]).filter(([, rule]) => rule !== expected);
