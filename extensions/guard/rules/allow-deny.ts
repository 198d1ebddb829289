import { posix } from "node:path";
import { parse } from "unbash";
import type { Call } from "../shell/call.ts";
import type { Rule } from "./rule.ts";
import { NOT_ON_ALLOWLIST } from "./strict-rules.ts";

/** Whether an `allow` or `deny` entry names the call's program, or is a prefix of its words. */
export function matches(entry: string, call: Call): boolean {
  const [program, ...rest] = wordsOf(entry);
  if (!program || !call.name || rest.length > call.args.length) return false;
  const isProgram = fitsPath(program, call.name) || fits(program.toLowerCase(), call.program);
  return isProgram && rest.every((word, at) => fits(word, call.args[at]!) || fitsPath(word, call.args[at]!));
}

/** Whether an `allow` entry excuses the call from the rule. `target` is the path that the rule objects to. */
export function lifts(entry: string, rule: Rule, call: Call, target?: string): boolean {
  if (!matches(entry, call)) return false;
  const rest = wordsOf(entry).slice(1);
  // Someone who allows `rm` or `git` wants to use it, not to lose the protection against `rm -rf ~`.
  if (rest.length === 0) return rule === NOT_ON_ALLOWLIST;
  // `rm -rf fixtures` is a prefix of `rm -rf fixtures src`, but says nothing about src.
  const named = rest.filter((word) => !word.startsWith("-"));
  return target === undefined || named.length === 0 || named.some((word) => fitsPath(word, target.split("/**")[0]!));
}

function wordsOf(entry: string): string[] {
  const { commands } = parse(entry);
  const command = commands[0]?.command;
  if (commands.length !== 1 || command?.type !== "Command" || !command.name) return entry.trim().split(/\s+/);
  return [command.name, ...command.args].map((word) => (word.type === "Word" ? word.value : word.text));
}

function fitsPath(pattern: string, path: string): boolean {
  const tidy = (text: string) => posix.normalize(text).replace(/(?<=.)\/$/, "");
  return fits(tidy(pattern), tidy(path));
}

/** `*` stands for any text, slashes included: most words are not paths. */
function fits(pattern: string, word: string): boolean {
  const pieces = pattern.split("*").map((piece) => piece.replace(/[^\w\s]/g, "\\$&"));
  return new RegExp(`^${pieces.join(".*")}$`, "s").test(word);
}
