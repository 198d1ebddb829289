// What the statements of a file, and the members of a class or the like, declare. Node types are those of the grammars.
import type { Span } from "../../text/lines.ts";
import { isDocstring } from "./comments.ts";
import type { Node } from "./nodes.ts";
import type { Language } from "./parse.ts";

/** A name, and the smallest node that can be cut out to be rid of it. */
interface Binding {
  name: string;
  node: Node;
}

interface Declared {
  /** Empty for a statement that only does something. */
  bindings: Binding[];
  isImport?: boolean;
  /** The node whose children are its members. */
  body?: Node;
}

/** Its span has Rust's attributes and TypeScript's decorators before it, and a comma or semicolon after it. */
export interface Member extends Declared, Span {
  node: Node;
  attributes: Node[];
}

export const FUNCTION =
  /^(?:(?:generator_)?function(?:_declaration|_expression|_definition|_item)?|arrow_function|method_(?:definition|declaration))$/;

const named = (node: Node, name: string | undefined, body?: Node): Declared => ({
  bindings: name === undefined ? [] : [{ name, node }],
  body,
});
const each = (nodes: Node[], nameOf: (node: Node) => string) => nodes.map((node) => ({ name: nameOf(node), node }));
const aliasOf = (node: Node) => (node.field("alias") ?? node.field("name") ?? node).text;

function membersNode(value: Node | undefined): Node | undefined {
  if (/^(?:as|satisfies)_expression$/.test(value?.type ?? "")) return membersNode(value!.parts[0]);
  if (/^object(?:_type)?$/.test(value?.type ?? "")) return value;
  return /class|interface|enum|module/.test(value?.type ?? "") ? value!.field("body") : undefined;
}

function javascriptVariables(node: Node): Declared {
  const bindings = node.parts.flatMap((declarator) => {
    const pattern = declarator.field("name")!;
    if (pattern?.type !== "object_pattern") return [{ name: pattern?.text ?? "", node: declarator }];
    return each(pattern.parts, (part) => (part.field("value") ?? part.field("left") ?? part).text);
  });
  const values = node.parts.map((declarator) => declarator.field("value"));
  const isImport = values.every((value) =>
    /^(?:require|await import)\(\s*["'][^"']+["']\s*\)[\w.]*$/.test(value?.text ?? ""),
  );
  return { bindings, isImport, body: values.length === 1 ? membersNode(values[0]) : undefined };
}

function javascriptExport(node: Node): Declared {
  const inner = node.field("declaration") ?? node.field("value");
  if (node.child("default")) {
    const own = inner?.field("name") ? [{ name: inner.field("name")!.text, node }] : [];
    return { bindings: [...own, { name: "export default", node }], body: membersNode(inner) };
  }
  if (inner) return javascript(inner);
  const specifiers = node.child("export_clause")?.parts;
  if (!specifiers) return named(node, node.text.replace(/["';]/g, ""));
  return { bindings: each(specifiers, (specifier) => `export ${aliasOf(specifier)}`) };
}

function javascript(node: Node): Declared {
  switch (node.type) {
    case "import_statement": {
      const clauses =
        node.child("import_clause")?.parts ?? node.child("import_require_clause")?.parts.slice(0, 1) ?? [];
      const names = clauses.flatMap((clause) => (clause.type === "named_imports" ? clause.parts : [clause]));
      return { bindings: each(names, (name) => aliasOf(name).replace(/^\*\s*as\s+/, "")), isImport: true };
    }
    case "export_statement":
      return javascriptExport(node);
    case "lexical_declaration":
    case "variable_declaration":
      return javascriptVariables(node);
    case "ambient_declaration":
    case "expression_statement": {
      const [inner] = node.parts;
      if (inner?.type !== "assignment_expression")
        return inner?.field("name") ? javascript(inner) : named(node, undefined);
      const [left, right] = [inner.field("left")!.text, inner.field("right")!];
      const declares = /^(?:module\.)?exports\b/.test(left) || (left.includes(".") && FUNCTION.test(right.type));
      return named(node, declares ? left : undefined, membersNode(right));
    }
    case "property_identifier":
    case "shorthand_property_identifier":
      return named(node, node.text);
  }
  const name = node.field("name") ?? node.field("key") ?? node.field("property");
  const kind = ["static", "get", "set"].filter((word) => node.child(word));
  const prefix = /^(?:interface|type_alias)_/.test(node.type) ? ["type"] : kind;
  return named(node, name && [...prefix, name.text].join(" "), membersNode(node.field("value") ?? node));
}

function python(node: Node): Declared {
  if (/^(?:future_)?import_/.test(node.type)) return { bindings: each(node.fields("name"), aliasOf), isImport: true };
  const inner = node.field("definition") ?? node;
  if (/^(?:function|class)_definition$/.test(inner.type)) {
    const accessor = node.parts.map(({ text }) => /^@\w+\.(setter|deleter)$/.exec(text)?.[1]).find(Boolean);
    const name = [accessor, inner.field("name")!.text].filter(Boolean).join(" ");
    return named(node, name, inner.type === "class_definition" ? inner.field("body") : undefined);
  }
  if (node.type === "type_alias_statement") return named(node, node.parts[0]!.text);
  const target = node.child("assignment")?.field("left");
  return named(node, /^(?:identifier|pattern_list)$/.test(target?.type ?? "") ? target!.text : undefined);
}

/** The name by which Go code most likely knows an imported package. */
export function goPackageName(spec: Node): string {
  const path = spec.field("path")!.text.slice(1, -1);
  const last = path.replace(/[/.]v\d+$/, "").replace(/.*\//, "");
  const alias = spec.field("name")?.text;
  return alias === "_" || alias === "." ? `${alias} ${path}` : (alias ?? last.replace(/^go-|[-.]go$/, ""));
}

function go(node: Node): Declared {
  if (node.type === "package_clause") return named(node, "package");
  if (node.type === "import_declaration")
    return { bindings: each(node.find(/^import_spec$/), goPackageName), isImport: true };
  if (/^(?:const|var|type)_declaration$/.test(node.type)) {
    const isSpec = (inner: Node) => /^(?:\w+_spec|type_alias)$/.test(inner.type);
    const specs = node.find(/./, isSpec).filter(isSpec);
    const list = node.child("var_spec_list") ?? (node.child("(") && node);
    return { bindings: specs.flatMap((spec) => go(spec).bindings), body: list ?? (specs[0] && go(specs[0]).body) };
  }
  const type = node.type === "type_spec" ? node.field("type") : undefined;
  const body = type?.type === "interface_type" ? type : type?.child("field_declaration_list");
  const receiver = node.field("receiver")?.find(/^type_identifier$/)[0];
  const names = node.fields("name").map(({ text }) => (receiver ? `${receiver.text}.${text}` : text));
  if (names.length === 0 || names[0] === "_") return named(node, node.text);
  return { bindings: names[0] === "init" ? [] : names.map((name) => ({ name, node })), body };
}

function rustUses(node: Node, whole = node): Binding[] {
  const list = node.type === "use_list" ? node : node.field("list");
  if (list) return list.parts.flatMap((part) => rustUses(part));
  const path = node.inside(/^scoped_use_list$/)?.field("path");
  const name = node.type === "self" && path ? aliasOf(path) : aliasOf(node);
  return [{ name: name === "_" || name.endsWith("*") ? `${path?.text ?? ""} ${node.text}` : name, node: whole }];
}

function rust(node: Node): Declared {
  if (node.type === "use_declaration") return { bindings: rustUses(node.field("argument")!, node), isImport: true };
  const body = /^(?:declaration|field_declaration|enum_variant)_list$/.test(node.field("body")?.type ?? "")
    ? node.field("body")
    : undefined;
  if (node.type === "impl_item") {
    const type = node.field("type")!;
    return named(node, `impl ${node.field("trait")?.text ?? ""} for ${type.text.replace(/<'\w+>/, "")}`, body);
  }
  const name = node.field("name")?.text;
  // A module or a macro may share its name with a function.
  return named(node, name && /^(?:mod_item|macro_definition)$/.test(node.type) ? `${node.type} ${name}` : name, body);
}

const DECLARED: Record<Language, (node: Node) => Declared> = { javascript, python, go, rust };

/** What must stay at the top of a file or module. */
export const isPreamble = (node: Node) =>
  /^(?:hash_bang_line|shebang|inner_attribute_item)$/.test(node.type) || (node.isComment && /^\/[/*]!/.test(node.text));

export function membersOf(container: Node, language: Language): Member[] {
  const members: Member[] = [];
  let attributes: Node[] = [];
  for (const node of container.children) {
    if (node.isComment || isPreamble(node) || isDocstring(node)) continue;
    if (/^[,;]$/.test(node.type) && members.length > 0) members.at(-1)!.end = node.end;
    if (!node.isNamed) continue;
    if (node.type === "attribute_item" || node.type === "decorator") {
      attributes.push(node);
      continue;
    }
    members.push({
      ...DECLARED[language](node),
      node,
      attributes,
      start: (attributes[0] ?? node).start,
      end: node.end,
    });
    attributes = [];
  }
  return members;
}
