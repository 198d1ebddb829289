import {
  type Assignment,
  type HereDoc,
  type ParameterExpansionPart,
  type ParsedScript,
  type Redirection,
  type SyntaxNode,
  type Word,
  type WordPart,
  forEachChild,
} from "unbash";
import { UNKNOWN } from "./call.ts";
import { FIELD, type Scope, lookUp } from "./scope.ts";

export interface Expansion {
  scope: Scope;
  /** Follows the script of a substitution, and returns the text that takes its place. */
  substitute(script: ParsedScript | undefined, kind: "command" | "<" | ">"): string;
}

// Braces and commas that take part in brace expansion, as opposed to quoted ones.
const BRACE: Record<string, string> = { "{": "\uE003", ",": "\uE004", "}": "\uE005" };
const INNERMOST_BRACES = /\uE003([^\uE003\uE005]*)\uE005/;
const MAX_ALTERNATIVES = 4096;

/** The arguments that a word becomes. Globs stay as they are. */
export function expandWord(word: Word | Assignment, expansion: Expansion): string[] {
  if (word.type === "Assignment") return [`${word.name}=${assignedValue(word, expansion)}`];
  const isQuoted = /["']/.test(word.text) && !/^"\$(@|\{@\}|\{\w+\[@\]\})"$/.test(word.text);
  return expandBraces(join(word.parts, word.value, expansion, true)).flatMap((text) => {
    const fields = expandTilde(text, word, expansion.scope).split(FIELD);
    return fields.length === 1 && isQuoted ? fields : fields.filter(Boolean);
  });
}

/** A word where the shell does not split it. */
function expandUnsplit(word: Word, expansion: Expansion): string {
  return expandTilde(unmark(join(word.parts, word.value, expansion, false)), word, expansion.scope);
}

export function assignedValue({ name, value, append, index }: Assignment, expansion: Expansion): string {
  if (index) followSubstitutions(index, expansion);
  const isArray = value.type === "ArrayValue";
  const text = isArray
    ? value.elements.flatMap((word) => expandWord(word, expansion)).join(FIELD)
    : expandUnsplit(value, expansion);
  const before = append || index ? (lookUp(expansion.scope, name) ?? "") : "";
  return before && (isArray || index) ? before + FIELD + text : before + text;
}

function bodyOf({ body, delimiter }: HereDoc, expansion: Expansion): string {
  return delimiter?.quoted ? body.text : join(body.parts, body.text.replace(/\\([$`\\])/g, "$1"), expansion, false);
}

/** For syntax whose value does not matter, but which may hold commands. */
export function followSubstitutions(node: SyntaxNode, expansion: Expansion): void {
  if (node.type === "CommandExpansion" || node.type === "ArithmeticCommandExpansion")
    expansion.substitute(node.script, "command");
  else if (node.type === "ProcessSubstitution") expansion.substitute(node.script, node.operator);
  else forEachChild(node, (child) => followSubstitutions(child, expansion));
}

function join(parts: readonly WordPart[] | undefined, plain: string, expansion: Expansion, splits: boolean): string {
  return parts ? parts.map((part) => expandPart(part, expansion, splits)).join("") : plain;
}

function expandPart(part: WordPart, expansion: Expansion, splits: boolean): string {
  const split = (text: string) => (splits ? text.replace(/[ \t\n]+/g, FIELD) : text);
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return part.value;
    case "DoubleQuoted":
    case "LocaleString":
      return join(part.parts, "", expansion, false);
    case "SimpleExpansion":
      return split(lookUp(expansion.scope, part.text.slice(1)) ?? UNKNOWN);
    case "ParameterExpansion":
      return split(expandParameter(part, expansion));
    case "CommandExpansion":
      return split(expansion.substitute(part.script, "command"));
    case "ProcessSubstitution":
      return expansion.substitute(part.script, part.operator);
    case "BraceExpansion": {
      const mark = (text: string) => text.replace(/[{,}]/g, (character) => BRACE[character]!);
      const inner = part.parts?.map((child) =>
        child.type === "Literal" ? mark(child.value) : expandPart(child, expansion, splits),
      );
      return inner ? mark("{") + inner.join("") + mark("}") : mark(part.text);
    }
    case "ArithmeticExpansion":
      followSubstitutions(part, expansion);
      return "0";
    case "Glob":
    case "ExtendedGlob":
      followSubstitutions(part, expansion);
      return part.text;
  }
}

function expandParameter(
  { parameter, prefix, index, operation }: ParameterExpansionPart,
  expansion: Expansion,
): string {
  if (index) followSubstitutions(index, expansion);
  const value = prefix ? UNKNOWN : lookUp(expansion.scope, parameter);
  if (!operation) return value ?? UNKNOWN;
  if (operation.type === "Default") {
    const operand = expandUnsplit(operation.operand, expansion);
    const isSet = operation.operator.startsWith(":") ? Boolean(value) : value !== undefined;
    if (operation.operator.endsWith("+")) return isSet ? operand : "";
    return isSet ? value! : operation.operator.endsWith("?") ? UNKNOWN : operand;
  }
  followSubstitutions(operation, expansion);
  const dropsLastSlash = operation.type === "Remove" && operation.operator === "%" && operation.operand.text === "/";
  return dropsLastSlash && value ? value.replace(/\/$/, "") : UNKNOWN;
}

function expandTilde(text: string, word: Word, scope: Scope): string {
  if (!/^~|^\{.*~/.test(word.text)) return text;
  const variables: Record<string, string> = { "~": "HOME", "~+": "PWD", "~-": "OLDPWD" };
  return text.replace(/^~[^/]*/, (prefix) => (variables[prefix] && lookUp(scope, variables[prefix])) || UNKNOWN);
}

function expandBraces(text: string): string[] {
  const done = new Set<string>();
  const open = [text];
  for (let steps = 0; open.length > 0; steps++) {
    if (steps > MAX_ALTERNATIVES) throw new Error("its braces expand to too many words");
    const word = open.pop()!;
    const match = INNERMOST_BRACES.exec(word);
    if (!match) {
      done.add(unmark(word));
      continue;
    }
    const inner = match[1]!;
    // The two ends of a range stand for all of it.
    const choices = /^(-?\w+)\.\.(-?\w+)(?:\.\.-?\d+)?$/.exec(inner)?.slice(1) ?? inner.split(BRACE[","]!);
    for (const choice of choices.length > 1 ? choices.reverse() : [`{${inner}}`]) {
      open.push(word.slice(0, match.index) + choice + word.slice(match.index + match[0].length));
    }
  }
  return [...done];
}

function unmark(text: string): string {
  return text.replace(/[\uE003-\uE005]/g, (mark) => "{,}"[mark.charCodeAt(0) - 0xe003]!);
}

/** The files that a command's redirects write, and the stdin that they give it. `pipes` holds what each `<(...)` supplies. */
export function readRedirects(
  redirects: readonly Redirection[],
  expansion: Expansion,
  pipes: ReadonlyMap<string, string>,
): { written: string[]; stdin?: string } {
  const written: string[] = [];
  let stdin: string | undefined;
  for (const redirect of redirects) {
    if (redirect.type === "HereDoc") stdin = bodyOf(redirect, expansion);
    else if (!redirect.target) continue;
    else if (redirect.type === "HereString") stdin = `${expandUnsplit(redirect.target, expansion)}\n`;
    else {
      for (const file of expandWord(redirect.target, expansion)) {
        const isDescriptor = redirect.operator.endsWith("&") && /^\d*-?$/.test(file);
        if (redirect.operator === "<") stdin = pipes.get(file) ?? UNKNOWN;
        else if (!isDescriptor) written.push(file);
      }
    }
  }
  return { written, stdin };
}
