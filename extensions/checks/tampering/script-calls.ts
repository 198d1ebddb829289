import { posix } from "node:path";
import { shellTokens } from "../../text/shell.ts";

/** A package script that a shell line runs. */
export interface ScriptCall {
  /** Where it is started, relative to the work tree's top: "." or "sub". */
  folder: string;
  /** May hold `*`, as for npm-run-all. */
  script: string;
  /** It runs in the workspaces below the folder: in those with these names or paths, or in all when empty. */
  workspaces?: string[];
}

const FOLDER_FLAG = /^(?:--prefix|--dir|--cwd|-C)$/;
const WORKSPACE_FLAG = /^(?:--workspace|--filter|--scope|-F)$/;
const ALL_WORKSPACES = /^(?:--workspaces|-ws|--ws|--recursive|-r)$/;
const OTHER_VALUE_FLAG = /^(?:--loglevel|--script-shell|--registry|--cache|--userconfig|--reporter)$/;
const NPM_SHORTHANDS = new Map(
  Object.entries({
    t: "test",
    tst: "test",
    test: "test",
    it: "test",
    cit: "test",
    "install-test": "test",
    start: "start",
  }),
);

/** Errs towards finding too many: a wrapper (`env`, `timeout`, `npx`, `sh -c`) needs no rule of its own that way. */
export function findScriptCalls(line: string, startFolder: string): ScriptCall[] {
  return splitCommands(line, startFolder).flatMap(({ words, folder }) => callsInCommand(words, folder));
}

/** The commands of a shell text, each with the folder that it runs in. */
export function splitCommands(line: string, startFolder: string): { words: string[]; folder: string }[] {
  const commands = [];
  const outerFolders: string[] = [];
  let folder = startFolder;
  let words: string[] = [];
  for (const { text: token, isOperator } of [...shellTokens(line), { text: ";", isOperator: true }]) {
    if (!isOperator) {
      words.push(token);
      continue;
    }
    const [program, ...args] = words.filter((word) => !/^(?:\{|if|then|else|do|--)$/.test(word));
    if (program === "pushd") outerFolders.push(folder);
    if (program === "cd" || program === "pushd") folder = posix.join(folder, args[0] ?? ".");
    else if (program !== "echo") commands.push({ words, folder });
    if (token === "(") outerFolders.push(folder);
    if (token === ")" || program === "popd") folder = outerFolders.pop() ?? folder;
    words = [];
  }
  return commands;
}

function callsInCommand(words: string[], folder: string): ScriptCall[] {
  return words.flatMap((word, index): ScriptCall[] => {
    const program = posix.basename(word).replace(/\.(?:cmd|exe)$|@.*/, "");
    const args = words.slice(index + 1);
    const names = args.filter((arg) => !arg.startsWith("-"));
    if (/\s/.test(word)) return findScriptCalls(word, folder);
    if (/^(?:npm|pnpm|yarn|bun)$/.test(program)) return managerCall(program, args, folder);
    if (/^(?:npm|pnpm|yarn|bun):./.test(word)) return [{ folder, script: word.slice(word.indexOf(":") + 1) }];
    if (/^(?:run-s|run-p|npm-run-all2?)$/.test(program))
      return names.map((name) => ({ folder, script: name.split(" ")[0]! }));
    if (/^(?:turbo|lerna)$/.test(program)) return names.map((script) => ({ folder, script, workspaces: [] }));
    if (program === "node" && args[0] === "--run" && args[1]) return [{ folder, script: args[1] }];
    return [];
  });
}

function managerCall(manager: string, args: string[], startFolder: string): ScriptCall[] {
  let folder = startFolder;
  let workspaces: string[] | undefined;
  const words: string[] = [];
  const rest = args.flatMap((arg) => (/^--?[\w-]+=/.test(arg) ? arg.split(/=(.*)/s, 2) : [arg]));
  for (let arg; (arg = rest.shift()) !== undefined && arg !== "--";) {
    const namesWorkspace =
      WORKSPACE_FLAG.test(arg) || (manager === "npm" && arg === "-w") || (manager === "yarn" && arg === "workspace");
    if (FOLDER_FLAG.test(arg)) folder = posix.join(folder, rest.shift() ?? ".");
    else if (namesWorkspace) (workspaces ??= []).push(rest.shift() ?? "");
    else if (ALL_WORKSPACES.test(arg) || /^(?:workspaces|foreach)$/.test(arg)) workspaces ??= [];
    else if (OTHER_VALUE_FLAG.test(arg)) rest.shift();
    else if (!arg.startsWith("-")) words.push(arg);
  }
  const [verb = "", name] = words;
  // `bun test` is Bun's own runner, and only npm insists on `run`.
  if (manager === "bun" && verb === "test") return [];
  const script = /^run(?:-script)?$/.test(verb)
    ? name
    : (NPM_SHORTHANDS.get(verb) ?? (manager === "npm" ? undefined : verb));
  return script ? [{ folder, script, workspaces }] : [];
}
