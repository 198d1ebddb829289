// A new function is emptied by a return at its start, under a condition that always holds. Its code stays behind that,
// so its inferred type is the same, and no parameter, import or helper becomes unused.
import { isDocstring } from "../../syntax/comments.ts";
import { FUNCTION } from "../../syntax/declarations.ts";
import { type Edit, insert } from "../../../text/edits.ts";
import { type Node, indentOf } from "../../syntax/nodes.ts";
import type { Language } from "../../syntax/parse.ts";
import { NONSENSE, type Types, dullGo, dullJavascript, dullPython, dullRust } from "./dull-values.ts";

export interface Stubbing {
  path: string;
  language: Language;
  types: Types;
  /** The methods that Rust's traits have gained. */
  newInTraits: ReadonlySet<string>;
}

/** A statement before `first`, laid out as a formatter would. */
function guard(first: Node, condition: string, statement: string): Edit {
  const indent = indentOf(first);
  const step = indent.slice(indentOf(first.inside(FUNCTION) ?? first).length) || "  ";
  return insert(first.start, `if ${condition} {\n${indent}${step}${statement}\n${indent}}\n${indent}`);
}

/** With no declared type, the plain values that a function returns show what callers expect. */
function returnedType(fn: Node, types: Record<string, string> & { nothing: string }): string {
  const returns = fn.find(/^return_statement$/, (node) => node !== fn && FUNCTION.test(node.type));
  const values = [fn.field("body")!, ...returns.flatMap(({ parts }) => parts.slice(0, 1))].filter(
    ({ type }) => !/^(?:statement_block|block|none|undefined)$/.test(type),
  );
  if (values.length === 0) return types.nothing;
  if (values.every(({ type }) => type === "null")) return "null";
  return values.map(({ type }) => types[type]).find(Boolean) ?? "";
}

function javascript(fn: Node, body: Node, { path }: Stubbing): Edit[] {
  const declared = fn.field("return_type")?.text.replace(/^:\s*/, "");
  const plain = { string: "string", template_string: "string", array: "[]", object: "{}", nothing: "void" };
  const quote = /from '|require\('/.test(fn.source) ? "'" : '"';
  const dull = dullJavascript(declared ?? returnedType(fn, plain)).replaceAll('"', quote);
  const value = /tsx?$/.test(path) ? `${dull} as never` : dull;
  if (body.type !== "statement_block") return [insert(body.start, `Math.PI > 0 ? (${value}) : `)];
  const afterSuper = body.parts.findIndex(({ text }) => /^super\s*\(/.test(text)) + 1;
  const first = body.parts[afterSuper];
  const isBare = fn.child("set") || fn.field("name")?.text === "constructor";
  const semicolon = body.text.includes(";") ? ";" : "";
  return first ? [guard(first, "(Math.PI > 0)", `return${isBare ? "" : ` ${value}`}${semicolon}`)] : [];
}

function python(fn: Node, body: Node): Edit[] {
  const first = body.parts.find((part) => !isDocstring(part));
  if (!first) return [];
  const plain = { string: "str", list: "list", list_comprehension: "list", dictionary: "dict", nothing: "None" };
  const name = fn.field("name")!.text;
  const returned = returnedType(fn, plain);
  const type = fn.field("return_type")?.text ?? (/^__\w+__$/.test(name) && returned !== "None" ? name : returned);
  const yields = body.find(/^yield$/, ({ type }) => FUNCTION.test(type)).length > 0;
  const isContext = fn.parent!.parts.some((part) => part.type === "decorator" && /contextmanager$/.test(part.text));
  const statements = yields ? [...(isContext ? ["yield"] : []), "return"] : [`return ${dullPython(type)}`];
  const indent = indentOf(first);
  if (indent === indentOf(fn)) return [insert(first.start, `${statements.join("; ")}; `)];
  const step = indent.slice(indentOf(fn).length);
  return [insert(first.start, `if True:\n${statements.map((line) => `${indent}${step}${line}\n`).join("")}${indent}`)];
}

function go(fn: Node, body: Node, { types }: Stubbing): Edit[] {
  const result = fn.field("result");
  const results =
    result?.type === "parameter_list"
      ? result.parts.flatMap((part) => Array<Node>(part.fields("name").length || 1).fill(part.field("type")!))
      : [result].filter((type) => type !== undefined);
  const first = body.parts[0];
  return first ? [guard(first, "true", `return ${results.map((type) => dullGo(type, types)).join(", ")}`.trim())] : [];
}

/** A function whose result cannot be made up keeps its code, since a stub that panics would prove any call. */
function rust(fn: Node, body: Node, { types }: Stubbing): Edit[] {
  const type = fn.field("return_type");
  const owner = fn
    .inside(/^impl_item$/)
    ?.field("type")
    ?.text.replace(/<.*/s, "");
  const receiver = fn.field("parameters")?.child("self_parameter")?.text.replace(/^mut /, "");
  const isChained =
    receiver !== undefined &&
    [receiver.replace("self", "Self"), receiver.replace("self", owner ?? "")].includes(type?.text ?? "");
  const writes = fn.field("name")!.text === "fmt" && fn.field("parameters")!.child("parameter")?.field("pattern")?.text;
  const value = isChained ? "self" : writes ? `${writes}.write_str(${NONSENSE})` : dullRust(type, types, owner);
  const first = body.parts.find((part) => part.type !== "inner_attribute_item");
  const isConstant = /\bconst\b/.test(fn.child("function_modifiers")?.text ?? "");
  if (!first || !value || (isConstant && /into\(|as_ref|default\(|new\(/.test(value))) return [];
  return [guard(first, "true", type ? `return ${value};` : "return;")];
}

const EMPTIERS = { javascript, python, go, rust };

/** A callback of a method, as in `list.map(...)`, or a function called on the spot, makes data as the file loads. */
function runsAtLoad(fn: Node): boolean {
  const around = fn.parent!.type === "parenthesized_expression" ? fn.parent! : fn;
  const method = around.parent!.type === "arguments" && around.parent!.parent!.field("function")?.field("property");
  return (
    around.role === "function" ||
    (!!method && /^(?:map|flatMap|filter|reduce|from|sort|toSorted|find)$/.test(method.text))
  );
}

/** It is empty already. A test that it throws would fail on a stub, and prove work that was never done. */
function isPlaceholder(body: Node): boolean {
  const [only, more] = body.parts.filter((part) => !isDocstring(part));
  const code = only && !more ? only.text : "";
  return (
    /^(?:throw|raise|panic|todo!|unimplemented!)/.test(code) &&
    /(?:not.{0,5}|un)implemented|todo!|["'`]todo\W/i.test(code)
  );
}

/** Empties each outermost function in `code`. */
export function earlyReturns(code: Node, stubbing: Stubbing): Edit[] {
  const isFunction = ({ type }: Node) => FUNCTION.test(type);
  return code.find(FUNCTION, isFunction).flatMap((fn) => {
    const body = fn.field("body");
    return body && !runsAtLoad(fn) && !isPlaceholder(body) ? EMPTIERS[stubbing.language](fn, body, stubbing) : [];
  });
}
