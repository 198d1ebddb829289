// A name that is new in an old class or module may have worked before, through a base class or as a builtin. A stub
// must not hide that. The base may be in any file or package, so the stubbed code looks for it as it runs.
import type { Member } from "../../syntax/declarations.ts";
import { type Edit, type Node, indentOf, insert } from "../../syntax/nodes.ts";
import type { Stubbing } from "./early-return.ts";
import { functionOf } from "./old-text.ts";

function javascript(fn: Node, name: string, _oldList: Node, { path }: Stubbing): Edit[] {
  const owner = fn.type === "method_definition" ? fn.parent!.parent! : undefined;
  const className = owner?.child("class_heritage") && owner.field("name")?.text;
  const first = fn.field("body")?.parts[0];
  if (!className || !first || name === "constructor" || fn.child("set")) return [];
  const base = `Object.getPrototypeOf(${className}${fn.child("static") ? "" : ".prototype"})`;
  const found = `Reflect.get(${base}, "${name}", this)`;
  const result = fn.child("get") ? found : `${fn.child("*") ? "yield* " : ""}${found}.apply(this, arguments)`;
  const value = /tsx?$/.test(path) ? `(${result}) as never` : result;
  const newLine = `\n${indentOf(first)}`;
  return [insert(first.start, `// prettier-ignore${newLine}if ("${name}" in ${base}) return ${value};${newLine}`)];
}

function python(fn: Node, name: string, oldList: Node): Edit[] {
  const definition = fn.parent!.type === "decorated_definition" ? fn.parent! : fn;
  const list = definition.parent!;
  // A property's setter, or the next overload, still needs the name.
  const isLastOfName = () =>
    definition === list.parts.findLast((part) => (part.field("definition") ?? part).field("name")?.text === name);
  if (list.type === "module") {
    const wasCalled = new RegExp(`(?<![\\w.])${name}\\(`).test(oldList.source);
    const builtin = `\n\n\n${name} = getattr(__import__("builtins"), "${name}", ${name})`;
    return wasCalled && isLastOfName() ? [insert(fn.end, builtin)] : [];
  }
  const bases = list.parent!.field("superclasses")?.parts.filter(({ type }) => !/argument$|splat$/.test(type)) ?? [];
  if (bases.length === 0 || !isLastOfName()) return [];
  const isInherited = bases.map(({ text }) => `hasattr(${text}, "${name}")`).join(" or ");
  const indent = indentOf(definition);
  return [insert(fn.end, `\n\n${indent}if ${isInherited}:\n${indent}${indent}del ${name}`)];
}

/** Edits that give a new member's name its old meaning, if it had one. They go before those that empty it. */
export function keepInherited(member: Member, oldList: Node, stubbing: Stubbing): Edit[] {
  const fn = functionOf(member);
  const name = fn?.field("name")?.text ?? "";
  if (!fn || !/^[\w$]+$/.test(name)) return [];
  if (stubbing.language === "javascript") return javascript(fn, name, oldList, stubbing);
  return stubbing.language === "python" ? python(fn, name, oldList) : [];
}
