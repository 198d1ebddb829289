import { resolve } from "node:path";
import { absolute, expandGlob, isFolder, realPath } from "../paths.ts";
import { type Call, NOT_KNOWN, UNKNOWN } from "./call.ts";
import type { States } from "./effects.ts";
import { readOptions } from "./options.ts";
import { FIELD, type Scope, argumentsOf, assign, lookUp, withArguments } from "./scope.ts";

/** Where `cd` leads. Bash removes `..` from the path as written, before it follows links. */
export function folderAt(word: string, cwd: string): string {
  const path = absolute(word, cwd);
  if (NOT_KNOWN.test(word[0] ?? "") || NOT_KNOWN.test(path)) return UNKNOWN;
  return resolve(expandGlob(word, cwd)[0]!);
}

/** How a call changes the shell that runs it. `made` collects the folders that the line creates. */
export function statesAfter({ name, program, args, stdin }: Call, scope: Scope, made: Set<string>): States {
  const { operands, has } = readOptions(args);
  const surely = (next: Scope): States => ({ ok: [next], failed: [] });
  const setAll = (names: string[], value: string) =>
    names.reduce((next, variable) => assign(next, variable, value), scope);
  if (program === "mkdir") operands.forEach((folder) => made.add(folderAt(folder, scope.cwd)));
  switch (name) {
    case "cd":
    case "pushd":
    case "popd": {
      const stack = lookUp(scope, "DIRSTACK")?.split(FIELD) ?? [];
      const named = operands[0] === "-" ? lookUp(scope, "OLDPWD") : (operands[0] ?? lookUp(scope, "HOME"));
      const word = name === "popd" ? stack.pop() : named;
      if (name === "pushd") stack.push(scope.cwd);
      const cwd =
        word === undefined ? UNKNOWN : folderAt(has("-P") ? realPath(absolute(word, scope.cwd)) : word, scope.cwd);
      const moved = { ...assign(assign(scope, "OLDPWD", scope.cwd), "DIRSTACK", stack.join(FIELD)), cwd };
      // `cd biuld; rm -rf *` goes on in the old folder.
      const exists = cwd !== UNKNOWN && (made.has(cwd) || cwd.endsWith(".XXXXXX.tmp") || isFolder(cwd));
      return { ok: [moved], failed: exists ? [] : [scope] };
    }
    case "export":
    case "declare":
    case "typeset":
    case "local":
    case "readonly":
      return surely(operands.reduce((next, word) => declare(next, word, name === "export" || has("-x")), scope));
    case "unset":
      return surely(setAll(operands, ""));
    case "read":
    case "mapfile":
    case "readarray": {
      const names = args.filter((arg) => /^[A-Za-z_]\w*$/.test(arg));
      const lines = names.length === 1 && stdin ? stdin.split("\n").filter(Boolean).join(FIELD) : UNKNOWN;
      const next = setAll(names, lines);
      return { ok: [next], failed: [next] };
    }
    case "printf":
      return surely(args[0] === "-v" ? setAll(args.slice(1, 2), UNKNOWN) : scope);
    case "shift":
      return surely(withArguments(scope, argumentsOf(scope).slice(Number(operands[0] ?? 1))));
    case "set": {
      const next = args.includes("--") ? withArguments(scope, args.slice(args.indexOf("--") + 1)) : scope;
      const turnsOff = args.some((arg) => /^\+[a-z]*e/.test(arg));
      const turnsOn = has("-e") || args.join(" ").includes("-o errexit");
      return surely({ ...next, exitsOnError: !turnsOff && (turnsOn || scope.exitsOnError) });
    }
    case "exit":
      return { ok: [], failed: [] };
    default:
      return { ok: [scope], failed: [scope] };
  }
}

/** Applies a `NAME=value` or `NAME` word. */
export function declare(scope: Scope, word: string, exported: boolean): Scope {
  const [, name, value] = /^(\w+)(?:=(.*))?$/s.exec(word) ?? [];
  return name ? assign(scope, name, value ?? lookUp(scope, name) ?? "", { exported }) : scope;
}
