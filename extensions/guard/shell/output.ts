import { tmpdir } from "node:os";
import { posix } from "node:path";
import { absolute, realPath } from "../paths.ts";
import type { Places } from "../places.ts";
import { type Call, DOWNLOADED, UNKNOWN, setOf } from "./call.ts";
import { readFind } from "./find.ts";
import { readOptions } from "./options.ts";

const DOWNLOADERS = setOf("curl wget wget2 fetch http https xh aria2c");
const SILENT = setOf("cd true false : test [ export set mkdir sleep");
/** What these print is among the lines that they are fed. */
const FILTERS = setOf("tee sort uniq head tail grep");

/** What a call prints, as far as the line alone tells. It may become a path, a list for xargs or a script. */
export function outputOf(call: Call, places: Places, read: (file: string) => string | undefined): string {
  const { program, args, cwd, stdin = UNKNOWN } = call;
  const { root, sharing } = places;
  const { operands, has } = readOptions(args);
  const lines = (texts: string[]) => texts.map((text) => `${text}\n`).join("");
  if (DOWNLOADERS.has(program)) return lines([DOWNLOADED]);
  if (SILENT.has(program)) return "";
  if (FILTERS.has(program) && !(program === "grep" && has("-r -R -l -o"))) return stdin;
  switch (program) {
    case "echo": {
      const start = args.findIndex((arg) => !/^-[neE]+$/.test(arg));
      const text = start < 0 ? "" : args.slice(start).join(" ");
      return lines([args.slice(0, start).join("").includes("e") ? unescape(text) : text]);
    }
    case "printf":
      return printf(args.slice(args[0] === "--" ? 1 : 0));
    case "cat":
      return operands.length === 0
        ? stdin
        : operands.map((file) => (file === "-" ? stdin : (read(file) ?? UNKNOWN))).join("");
    case "pwd":
      return lines([cwd]);
    case "mktemp":
      return lines([temporaryName(args)]);
    case "find":
      return lines(readFind(args).printed);
    case "which":
    case "command":
      return lines(operands);
    case "dirname":
      return lines(operands.map((path) => (path.includes(UNKNOWN) ? UNKNOWN : posix.dirname(path))));
    case "realpath":
      return lines(
        operands.map((path) => (absolute(path, cwd).includes(UNKNOWN) ? UNKNOWN : realPath(absolute(path, cwd)))),
      );
    case "git":
      if (args.join(" ") === "rev-parse --show-toplevel" && cwd.startsWith(root)) return lines([root]);
      if (operands.join(" ") === "ls-files") return lines(["./**"]);
      // In a copy, this is the usual way to the shared git folder.
      if (sharing && args[0] === "rev-parse" && has("--git-dir --git-common-dir --git-path --absolute-git-dir"))
        return places.git(args, cwd) ?? UNKNOWN;
  }
  // A download stays one through gunzip, base64 and the like.
  return lines([stdin.includes(DOWNLOADED) ? DOWNLOADED : UNKNOWN]);
}

/** The new name holds nothing of the user's, wherever it is. Its ending marks it as disposable. */
function temporaryName(args: string[]): string {
  const options = readOptions(args, "-p --suffix");
  const [template] = options.operands;
  const folder =
    options.values("-p --tmpdir")[0] ?? (template && !options.has("-t --tmpdir") ? posix.dirname(template) : tmpdir());
  return `${folder}/mktemp.XXXXXX.tmp`;
}

function printf([format = "", ...values]: string[]): string {
  let text = "";
  let used = 0;
  do {
    text += unescape(format).replace(/%[-\d.]*[a-z]/g, () => values[used++] ?? "");
  } while (used > 0 && used < values.length);
  return text;
}

function unescape(text: string): string {
  return text.replace(/\\[n0]/g, "\n").replaceAll("\\t", "\t");
}
