// Old code beside new names may not build, or may upset a linter. These edits see to that, and change no behaviour.
import { goPackageName } from "../../syntax/declarations.ts";
import { type Edit, insert, replace } from "../../../text/edits.ts";
import { type Node, identifiersIn } from "../../syntax/nodes.ts";
import type { Language, Source } from "../../syntax/parse.ts";
import { type Types, dullGo, dullRust } from "./dull-values.ts";
import { openingOf } from "./merge.ts";

/** What the task added to old things, in Go or Rust. */
export interface Additions {
  types: Types;
  /** By function: how many arguments it took, and the types of those that it takes besides. */
  parameters: Map<string, { count: number; added: Node[] }>;
  /** The Rust structs and enums that changed. */
  grown: Set<string>;
}

/**
 * ESLint can be set to complain of a comment that silences nothing, so the second line makes a finding for the first to
 * silence. It also turns off the rule of XO that forbids the first.
 */
const ESLINT_OFF =
  '/* eslint-disable */\n/* eslint unicorn/no-abusive-eslint-disable: 0, no-restricted-syntax: [1, "Program > *"] */\n';

function silenceLinters({ root, language }: Source, path: string): Edit[] {
  const top = openingOf(root);
  const atTop = (lines: string) => [
    insert(top, top === 0 || root.source[top - 1] === "\n" ? lines : `\n${lines.trimEnd()}`),
  ];
  const edits: Record<Language, Edit[]> = {
    javascript: atTop(`${ESLINT_OFF}// @ts-nocheck\n${/tsx?$/.test(path) ? "" : "\n"}`),
    python: [insert(root.end, "\n\n# flake8: noqa\n# mypy: ignore-errors\n# pylint: skip-file\n")],
    rust: atTop("#![allow(warnings, unused, missing_docs, clippy::all, clippy::pedantic)]\n"),
    go: [],
  };
  return edits[language];
}

/** `used` are the names in both versions of the file. A package that is not among them has a name that we cannot guess. */
function blankUnusedImports(root: Node, used: Set<string>): Edit[] {
  const qualifiers = root.find(/^(?:selector_expression|qualified_type)$/).map(({ parts }) => parts[0]!.text);
  const needed = new Set(qualifiers);
  return root.find(/^import_spec$/).flatMap((spec) => {
    const name = goPackageName(spec);
    return used.has(name) && !needed.has(name) ? [replace(spec, `_ ${spec.field("path")!.text}`)] : [];
  });
}

function append(list: Node, items: string[]): Edit[] {
  const last = list.parts.at(-1);
  if (items.length === 0) return [];
  return [last ? insert(last.end, `, ${items.join(", ")}`) : insert(list.start + 1, items.join(", "))];
}

function passNewArguments({ root, language }: Source, { parameters, types }: Additions): Edit[] {
  return root.find(/^call_expression$/).flatMap((call) => {
    const list = call.field("arguments")!;
    const extended = parameters.get(/\w*$/.exec(call.field("function")!.text.slice(-200))![0]);
    if (extended?.count !== list.parts.length) return [];
    const dull = (type: Node) =>
      language === "go" ? dullGo(type, types) : (dullRust(type, types) ?? "Default::default()");
    return append(list, extended.added.map(dull));
  });
}

function typeNamed(name: string, at: Node): string {
  const owner = at.inside(/^impl_item$/)?.field("type")?.text;
  return (name === "Self" ? (owner ?? "") : name).replace(/(?:::)?<.*/s, "").replace(/.*::/, "");
}

function fillNewFields(root: Node, { types, grown }: Additions): Edit[] {
  return root.find(/^struct_(?:expression|pattern)$/).flatMap((node) => {
    const name = typeNamed((node.field("name") ?? node.field("type"))!.text, node);
    const list = node.field("body") ?? node;
    if (!grown.has(name) || list.child("base_field_initializer") || list.child("remaining_field_pattern")) return [];
    if (list === node) return append(node, [".."]);
    const given = new Set(list.parts.map((part) => (part.field("field") ?? part).text));
    const missing = types
      .get(name)!
      .find(/^field_declaration$/)
      .filter((field) => !given.has(field.field("name")!.text));
    const dull = (field: Node) => dullRust(field.field("type"), types) ?? "Default::default()";
    return append(
      list,
      missing.map((field) => `${field.field("name")!.text}: ${dull(field)}`),
    );
  });
}

/** A new variant is treated as an old one that carries no data. */
function matchNewVariants(root: Node, { grown }: Additions): Edit[] {
  return root.find(/^match_block$/).flatMap((block) => {
    const arms = block.parts.filter(({ type }) => type === "match_arm");
    const patterns = arms.map((arm) => arm.field("pattern")!);
    const paths = patterns.flatMap((pattern) => pattern.find(/^scoped_(?:type_)?identifier$/));
    if (!paths.some((path) => grown.has(typeNamed(path.field("path")?.text ?? "", block)))) return [];
    const bindsNothing = (pattern: Node) => [...identifiersIn(pattern)].every((name) => /^[A-Z]/.test(name));
    const value = arms[patterns.findIndex(bindsNothing)]?.field("value")!.text ?? "unreachable!()";
    const last = arms.at(-1)!;
    return [insert(last.end, `${last.text.endsWith(",") ? "" : ","} _ => ${value},`)];
  });
}

/** For a file that mixes old code with new. */
export function mends(merged: Source, path: string, additions: Additions, used: Set<string>): Edit[] {
  const { root, language } = merged;
  if (language === "go") return [...blankUnusedImports(root, used), ...passNewArguments(merged, additions)];
  if (language !== "rust") return silenceLinters(merged, path);
  const calls = passNewArguments(merged, additions);
  return [
    ...silenceLinters(merged, path),
    ...calls,
    ...fillNewFields(root, additions),
    ...matchNewVariants(root, additions),
  ];
}
