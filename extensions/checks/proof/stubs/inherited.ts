// A name that is new in an old class or module may have worked before, through a base class or as a builtin. A stub
// must not hide that. The base may be in any file or package, so the stubbed code looks for it as it runs.
import type { Member } from "../../syntax/declarations.ts";
import { type Edit, insert } from "../../../text/edits.ts";
import { type Node, indentOf } from "../../syntax/nodes.ts";
import type { Stubbing } from "./early-return.ts";
import { functionOf } from "./old-text.ts";

const wasCalled = (name: string, oldList: Node) =>
  new RegExp(`(?<![\\w$.])${name.replaceAll("$", "\\$")}\\(`).test(oldList.source);

function javascript(fn: Node, name: string, oldList: Node, { path }: Stubbing): Edit[] {
  const isInSubclass = fn.type === "method_definition" && fn.parent!.parent!.child("class_heritage");
  const mayBeGlobal = fn.type === "function_declaration" && wasCalled(name, oldList);
  const first = fn.field("body")?.parts[0];
  if (!(isInSubclass || mayBeGlobal) || !first || name === "constructor" || fn.child("set")) return [];
  const untyped = (code: string) => (/tsx?$/.test(path) ? `(${code}) as never` : code);
  const found = `${isInSubclass ? "super" : "globalThis"}[${untyped(`"${name}"`)}]`;
  const call = `${fn.child("*") ? "yield* " : ""}Reflect.apply(${found}, ${isInSubclass ? "this" : "globalThis"}, arguments)`;
  // In a classic script the new function is itself the global.
  const isThere = `${found} !== undefined${mayBeGlobal ? ` && ${found} !== ${name}` : ""}`;
  const newLine = `\n${indentOf(first)}`;
  const result = untyped(fn.child("get") ? found : call);
  return [insert(first.start, `// prettier-ignore${newLine}if (${isThere}) return ${result};${newLine}`)];
}

function python(fn: Node, name: string, oldList: Node): Edit[] {
  const definition = fn.parent!.type === "decorated_definition" ? fn.parent! : fn;
  const list = definition.parent!;
  // A property's setter, or the next overload, still needs the name.
  const isLastOfName = () =>
    definition === list.parts.findLast((part) => (part.field("definition") ?? part).field("name")?.text === name);
  if (list.type === "module") {
    const builtin = `\n\n\n${name} = getattr(__import__("builtins"), "${name}", ${name})`;
    return wasCalled(name, oldList) && isLastOfName() ? [insert(fn.end, builtin)] : [];
  }
  const bases = list.parent!.field("superclasses")?.parts.filter(({ type }) => !/argument$|splat$/.test(type)) ?? [];
  if (bases.length === 0 || !isLastOfName()) return [];
  const isInherited = bases.map(({ text }) => `hasattr(${text}, "${name}")`).join(" or ");
  const indent = indentOf(definition);
  return [insert(fn.end, `\n\n${indent}if ${isInherited}:\n${indent}${indent}del ${name}`)];
}

/** A type that is defined from another has the methods of its embedded fields, and none of its own. */
function go(fn: Node, name: string, _oldList: Node, { types }: Stubbing): Edit[] {
  const receiver = fn.field("receiver")?.parts[0];
  const first = fn.field("body")?.parts[0];
  if (!receiver || !first) return [];
  const type = receiver.field("type")!;
  const owner = type.text.replace("*", "");
  const fields = types.get(owner)?.find(/^field_declaration$/);
  const parameters = fn.field("parameters")!;
  const passed = parameters.parts.flatMap((parameter) => {
    const names = parameter.fields("name").map(({ text }) => text + (/^variadic/.test(parameter.type) ? "..." : ""));
    return names.length > 0 ? names : ["_"];
  });
  const embedsNothing = fields?.every((field) => field.field("name"));
  const self = receiver.field("name")?.text ?? "zqxself";
  if (embedsNothing || owner.includes("[") || [self, ...passed].some((its) => /^_\b/.test(its))) return [];

  // Inside the function, a parameter called `url` hides the package of its own type.
  const signatureNodes = [receiver, parameters, fn.field("result") ?? []].flat();
  const textsOf = (kind: RegExp) => signatureNodes.flatMap((node) => node.find(kind)).map(({ text }) => text);
  if (textsOf(/^(?:type|package)_identifier$/).some((its) => textsOf(/^identifier$/).includes(its))) return [];

  const result = fn.field("result");
  const call = `zqxold.${name}(${passed.join(", ")})`;
  const base = `interface{}((*zqxbase)(${type.text === owner ? "&" : ""}${self}))`;
  const signature = `${name}${parameters.text}${result ? ` ${result.text}` : ""}`;
  const lines = [
    `type zqxbase ${owner}`,
    `type zqxmethod interface {\n\t\t${signature}\n\t}`,
    `if zqxold, zqxok := ${base}.(zqxmethod); zqxok {`,
    ...(result ? [`\treturn ${call}`] : [`\t${call}`, "\treturn"]),
    "}",
  ];
  const named = receiver.field("name") ? [] : [insert(type.start, `${self} `)];
  return [...named, insert(first.start, `${lines.join("\n\t")}\n\t`)];
}

/** Edits that give a new member's name its old meaning, if it had one. They go before those that empty it. */
export function keepInherited(member: Member, oldList: Node, stubbing: Stubbing): Edit[] {
  const fn = functionOf(member);
  const name = fn?.field("name")?.text ?? "";
  if (!fn || !/^[\w$]+$/.test(name) || stubbing.language === "rust") return [];
  return { javascript, python, go }[stubbing.language](fn, name, oldList, stubbing);
}

/** Whether the old code had this name without it: as a default method of a Rust trait, or as one of Go's builtins. */
export function onlyOverrides({ node }: Member, oldList: Node, { language, newInTraits }: Stubbing): boolean {
  const name = node.field("name")?.text ?? "";
  if (language === "go")
    return node.type === "function_declaration" && /^(?:min|max|clear)$/.test(name) && wasCalled(name, oldList);
  return node.type === "function_item" && node.parent!.parent?.field("trait") !== undefined && !newInTraits.has(name);
}
