// Pi's `grep` and `find` start programs of their own, which no option moves into the sandbox. These take the same input.
import { resolve } from "node:path";
import {
  createFindToolDefinition,
  createGrepToolDefinition,
  createLsToolDefinition,
  truncateHead,
} from "@mariozechner/pi-coding-agent";
import picomatch from "picomatch";
import { fileBehind } from "../../system/given-path.ts";
import { runInside } from "./shell-tool.ts";

const LIMITS = { ls: 500, find: 1000, grep: 100 };

/** Within git it leaves out what git ignores, as Pi's tools do. */
const LIST_FILES = `
if [ -f "$1" ]; then printf '%s\\0' "$1"; exit; fi
cd -- "$1" 2>/dev/null || exec ls -- "$1"
git ls-files -z --cached --others --exclude-standard 2>/dev/null | grep -z . || find . -type f -printf '%P\\0' 2>/dev/null
true`;
/** The files come on stdin. xargs exits 123 where some have no match, so only grep's words tell of a bad pattern. */
const SEARCH = `
[ -f "$1" ] || cd -- "$1"; limit=$2; shift 2
grep "$@" /dev/null; [ $? = 1 ] || exit 2
xargs -0 -r grep -HnIs "$@" -- | head -n "$limit"`;

function answer(lines: string[], limit: number, none: string) {
  const { content, truncated } = truncateHead(lines.slice(0, limit).join("\n"));
  const more = truncated || lines.length > limit ? "\n\n[There is more. Narrow the search, or raise limit.]" : "";
  return { content: [{ type: "text" as const, text: (content || none) + more }], details: undefined };
}

export function searchTools(cwd: string) {
  const whole = (path = ".") => (path.startsWith("~") ? fileBehind(cwd, path) : resolve(cwd, path.replace(/^@/, "")));
  const listed = async (separator: string, ...job: [script: string, words: string[], input?: string]) =>
    (await runInside(cwd, ...job)).toString().split(separator).filter(Boolean);
  const filesIn = async (path: string | undefined, glob = "**") => {
    const matches = picomatch(glob.includes("/") ? [glob, `**/${glob}`] : `**/${glob}`, { dot: true });
    return (await listed("\0", LIST_FILES, [whole(path)])).filter((file) => matches(file.replace(/^\//, "")));
  };

  const ls = createLsToolDefinition(cwd);
  ls.execute = async (_id, { path, limit = LIMITS.ls }) =>
    answer(await listed("\n", 'ls -Ap -- "$1/"', [whole(path)]), limit, "(empty directory)");

  const find = createFindToolDefinition(cwd);
  find.execute = async (_id, { pattern, path, limit = LIMITS.find }) =>
    answer(await filesIn(path, pattern), limit, "No files found matching pattern");

  const grep = createGrepToolDefinition(cwd);
  grep.execute = async (_id, { pattern, path, glob, ignoreCase, literal, context = 0, limit = LIMITS.grep }) => {
    const lines = limit * (1 + 2 * context);
    const flags = [literal ? "-F" : "-P", ...(ignoreCase ? ["-i"] : []), ...(context ? [`-C${context}`] : [])];
    const words = [whole(path), String(lines + 1), ...flags, "-e", pattern];
    const files = (await filesIn(path, glob)).map((file) => `${file}\0`).join("");
    return answer(await listed("\n", SEARCH, words, files), lines, "No matches found");
  };
  return [ls, find, grep];
}
