import { type Call, setOf } from "../shell/call.ts";
import { readOptions } from "../shell/options.ts";
import { SHELLS, scriptSource } from "../shell/wrappers.ts";
import type { Rule } from "./rule.ts";

export const ALLOWLIST = setOf(`
  git make npm npx pnpm yarn bun python python3 pip pip3 uv poetry ls cat echo grep head tail touch mkdir cp mv pwd
  node tsc jest vitest pytest cargo go dotnet java mvn gradle docker kubectl terraform az aws gcloud curl wget jq yq
  sed awk find xargs sort uniq wc code claude copilot cd rg pi`);

/** A bare name, or one in a folder of programs. A script of the project's own is not git for being called ./git. */
const INSTALLED = /^[^\\/]*$|(^|[\\/])(\.?s?bin|Scripts|cmd|nodejs)[\\/][^\\/]*$/;

export const NOT_ON_ALLOWLIST: Rule = {
  name: "not-on-allowlist",
  reason: "starts a program that is not on the strict allowlist",
  instead: "Use a listed program, or have the user add this one to `allow` in .ralph/config.toml.",
  blocks: ({ name, program, packaged }) =>
    name !== "" && !packaged && !(ALLOWLIST.has(program) && INSTALLED.test(name)),
};

/** Whether a flag is given as one, and not as text to print, search for or commit with. */
function hasFlag({ program, args }: Call, flag: RegExp): boolean {
  if (program === "echo") return false;
  const searches = program === "grep" || program === "rg";
  const end = searches && args.includes("--") ? args.indexOf("--") : args.length;
  const takesText = searches ? /^(-e|--regexp)$/ : /^(-a?m|--message|--grep)$/;
  return args.slice(0, end).some((arg, at) => flag.test(arg) && !takesText.test(args[at - 1] ?? ""));
}

export const STRICT_RULES: Rule[] = [
  {
    name: "recursive-rm",
    reason: "is a recursive delete, which strict mode never allows",
    instead: "Use the project's own clean script.",
    blocks: ({ program, args }) => program === "rm" && readOptions(args).has("-r -R --recursive"),
  },
  {
    name: "force-flag",
    reason: "uses --force",
    instead: "Run it without the flag, and deal with what it objects to.",
    blocks: (call) => hasFlag(call, /^--force($|[-=])\S*$/),
  },
  {
    name: "hard-flag",
    reason: "uses --hard",
    instead: "Run it without the flag.",
    blocks: (call) => hasFlag(call, /^--hard$/),
  },
  {
    name: "pipe-to-shell",
    reason: "runs whatever is piped into it",
    instead: "Run the commands themselves.",
    blocks: ({ program, args, piped }) => SHELLS.has(program) && piped === true && scriptSource(args).from === "stdin",
  },
  {
    name: "eval-command",
    reason: "runs text as a command",
    instead: "Write the command out.",
    blocks: ({ name }) => name === "eval",
  },
  {
    name: "command-substitution",
    reason: "runs inside $() or backticks",
    instead: "Run the inner command first, and write its result into the line.",
    blocks: ({ substituted }) => substituted === true,
  },
  NOT_ON_ALLOWLIST,
];
