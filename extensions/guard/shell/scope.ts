import { homedir } from "node:os";
import type { SyntaxNode } from "unbash";
import { UNKNOWN } from "./call.ts";

/** Separates the fields of a word, and the elements of an array or of `$@`. */
export const FIELD = "\uE002";

/** One state that the shell may be in. Never changed in place, so branches can share it. */
export interface Scope {
  cwd: string;
  variables: ReadonlyMap<string, string>;
  exported: ReadonlySet<string>;
  functions: ReadonlyMap<string, SyntaxNode>;
  /** `set -e` */
  exitsOnError: boolean;
}

const MAX_VALUE_LENGTH = 100_000;
const MAX_SCOPES = 16;

export function startScope(cwd: string): Scope {
  return { cwd, variables: new Map(), exported: new Set(), functions: new Map(), exitsOnError: false };
}

/** Undefined when unset. Of the environment only folder names are read, so that no secret can reach a message. */
export function lookUp(scope: Scope, name: string): string | undefined {
  if (name === "PWD") return scope.cwd;
  const value = scope.variables.get(name);
  if (value !== undefined) return value;
  if (name === "HOME") return homedir();
  if (/^([$!?#]|RANDOM|BASHPID|PPID|UID)$/.test(name)) return "0";
  if (/^(TMPDIR|TMP|TEMP|USER)$/.test(name)) return process.env[name];
  return process.env[name] === undefined ? undefined : UNKNOWN;
}

export function assign(scope: Scope, name: string, value: string, { exported = false } = {}): Scope {
  const variables = new Map(scope.variables).set(name, value.length > MAX_VALUE_LENGTH ? UNKNOWN : value);
  return { ...scope, variables, exported: exported ? new Set(scope.exported).add(name) : scope.exported };
}

const isPositional = (name: string) => /^(\d+|[@*])$/.test(name);

/** Sets `$1`, `$2`, ... and `$@`. */
export function withArguments(scope: Scope, args: readonly string[]): Scope {
  const variables = new Map([...scope.variables].filter(([name]) => !isPositional(name)));
  args.forEach((arg, at) => variables.set(String(at + 1), arg));
  return { ...scope, variables: variables.set("@", args.join(FIELD)).set("*", args.join(FIELD)) };
}

export function argumentsOf(scope: Scope): string[] {
  const all = scope.variables.get("@");
  return all ? all.split(FIELD) : [];
}

/** What a new shell process inherits. */
export function childScope(scope: Scope): Scope {
  const variables = new Map([...scope.variables].filter(([name]) => scope.exported.has(name) || name in process.env));
  return { ...startScope(scope.cwd), variables, exported: scope.exported };
}

/** The distinct scopes. When there are too many, one scope in which whatever differs is unknown. */
export function union(...groups: (readonly Scope[])[]): Scope[] {
  const scopes = [...new Set(groups.flat())];
  if (scopes.length <= MAX_SCOPES) return scopes;
  const agreed = (values: (string | undefined)[]) => (new Set(values).size === 1 ? values[0]! : UNKNOWN);
  const names = new Set(scopes.flatMap((scope) => [...scope.variables.keys()]));
  const variables = new Map([...names].map((name) => [name, agreed(scopes.map((scope) => scope.variables.get(name)))]));
  const exitsOnError = scopes.every((scope) => scope.exitsOnError);
  return [{ ...scopes[0]!, cwd: agreed(scopes.map((scope) => scope.cwd)), variables, exitsOnError }];
}
