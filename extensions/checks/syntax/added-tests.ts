// Whether a file has only gained tests. In doubt it has not, which costs one more run of the checks.
import { posix } from "node:path";
import { isTestFile } from "../../text/file-kinds.ts";
import { encloses, outermost } from "../../text/lines.ts";
import { fingerprint } from "./comments.ts";
import { FUNCTION, type Member, membersOf } from "./declarations.ts";
import { type Node, identifiersIn } from "./nodes.ts";
import { type Source, type TextChange, parseBoth } from "./parse.ts";
import type { Block } from "./test-blocks.ts";
import { type TestOutline, outlineTests, pairTests } from "./test-outline.ts";

/** Names that a runner or the language uses unasked, and those of what extends something else. */
const HOOK =
  /^(?:set_?up|tear_?down|pytest\w|load_tests$|collect_ignore|__|TestMain$|package$|(?:len|cap|min|max|new|make|append|copy|panic|true|false|nil)$|$)|[\s*.]/i;
/** Calls whose effect outlasts the test that makes them. */
const LASTING_CALL =
  /^(?:(?:vi|jest)\.(?!fn$)\w+|mock\.(?!fn$)\w+|sinon\.\w+|expect\.(?:extend|add\w+)|Object\.(?:assign|definePropert\w+|setPrototypeOf)|Reflect\.\w+|eval|exec|[sd]e[tl]attr|globals|.*\.start|(?:test|it)\.(?:before|after)\w*)$|\b(?:_?exit|Exit|chdir|Chdir|set_var|set_current_dir|putenv|os\.Setenv|environ\.\w+|modules\.\w+)$/;
const WRITE =
  /^(?:(?:augmented_)?assignment(?:_expression|_statement)?|compound_assignment_expr|update_expression|(?:inc|dec)_statement)$/;
const LOCAL = /^(?:variable_declarator|short_var_declaration|var_spec|let_declaration|range_clause|assignment)$/;

/** The variables that the code makes for itself. One that is only another name for something outside is not its own. */
function localsOf(code: Node): Set<string> {
  const names = code.find(LOCAL).flatMap((node) => {
    const target = node.field("name") ?? node.field("pattern") ?? node.field("left");
    const value = (node.field("value") ?? node.field("right"))?.text ?? "";
    const isAlias =
      /^(?!(?:true|false|null|undefined|nil|None|True|False)$)[a-z_$][\w$.]*$|^(?:require|await import)\(/i.test(value);
    return target && !isAlias && !/^(?:attribute|subscript)$/.test(target.type) ? [...identifiersIn(target)] : [];
  });
  return new Set(names);
}

function reachesOut(code: Node): boolean {
  const locals = localsOf(code);
  const writesOutside = (write: Node) => {
    const target = write.field("left") ?? write.parts[0]!;
    if (write.type === "assignment" && /identifier|pattern/.test(target.type)) return false;
    const targets = target.type === "expression_list" ? target.parts : [target];
    return targets.some(({ text }) => text !== "_" && !locals.has(/[\w$]+/.exec(text)?.[0] ?? ""));
  };
  return (
    code.find(/^(?:global_statement|unsafe_block|impl_item)$/).length > 0 ||
    code.find(WRITE).some(writesOutside) ||
    code.find(/^call(?:_expression)?$/).some((call) => LASTING_CALL.test(call.field("function")?.text ?? ""))
  );
}

/** The statements of the file, and of Rust's inner modules. */
const statementsOf = ({ root, language }: Source) =>
  [root, ...root.find(/^mod_item$/).flatMap((module) => module.field("body") ?? [])].flatMap((list) =>
    membersOf(list, language),
  );

/** Each imported name with where it comes from. An import that binds nothing is a statement like any other. */
function importsOf(source: Source): Map<string, { name: string; member: Member }> {
  const imports = statementsOf(source).filter(({ isImport }) => isImport);
  return new Map(
    imports.flatMap((member) =>
      member.bindings.map(({ name, node }) => {
        const others = new Set(member.bindings.map((other) => other.node).filter((other) => other !== node));
        const words = fingerprint(member.node, (part) => others.has(part)).match(/[\w$./@*-]+/g);
        const module = member.node.inside(/^mod_item$/)?.field("name")?.text;
        return [`${module} ${member.attributes.map(({ text }) => text)} ${words}`, { name, member }] as const;
      }),
    ),
  );
}

/** Loading a helper of the tests for the first time runs it. */
function loadsNewHelper(path: string, { node }: Member, old: Source): boolean {
  const from = /["'](\.[^"']*)["']/.exec(node.text)?.[1] ?? /^(?:from|import)\s+(\.?[\w.]+)/.exec(node.text)?.[1];
  if (!from || old.root.source.includes(from)) return false;
  if (old.language === "python") return /^\.|test|helper|fixture/.test(from) && !/^(?:pytest|unittest)\b/.test(from);
  return from.startsWith(".") && isTestFile(posix.join(posix.dirname(path), from));
}

/** A function, a type or plain data, none of which runs anything as the file loads. */
function isInert({ node, attributes }: Member): boolean {
  const runs = node.find(/^(?:call|call_expression|new_expression|decorator|macro_invocation)$/, ({ type }) =>
    FUNCTION.test(type),
  );
  return runs.length === 0 && attributes.every(({ text }) => text.startsWith("#[derive")) && !reachesOut(node);
}

/** The new tests, and the suites that hold only new ones. Undefined if one takes the place of an old one. */
function newBlocks(old: TestOutline, now: TestOutline, language: string): Block[] | undefined {
  const known = [...pairTests(old.tests, now.tests).keys()].map(({ block }) => block);
  const isNew = (block: Block) => !known.some(({ start, end }) => start < block.end && block.start < end);
  const holdsTest = (outer: Block) => now.tests.some(({ block }) => encloses(outer, block));
  const added = now.blocks.filter((block) => block.kind !== "helper" && isNew(block) && holdsTest(block));
  const fresh = new Set(added);
  const scopeOf = (block: Block) => block.nodes[0]!.inside(/^class_definition$/);
  const hides = (block: Block) =>
    now.blocks.some((other) => other.name === block.name && !fresh.has(other) && scopeOf(other) === scopeOf(block));
  return language === "python" && added.some(hides) ? undefined : outermost(added);
}

function gainsOnlyTests(path: string, old: Source, now: Source): boolean {
  const [before, after] = [outlineTests(old), outlineTests(now)];
  const added = newBlocks(before, after, now.language)?.flatMap(({ nodes }) => nodes);
  // Python can run the examples in docstrings.
  const hasDoctests = old.language === "python" && old.root.source.includes(">>>");
  if (hasDoctests || !added?.length || after.focused.length > before.focused.length || added.some(reachesOut))
    return false;

  const oldNames = identifiersIn(old.root);
  const isFresh = (name: string) => !oldNames.has(name) && !HOOK.test(name);
  const [oldImports, imports] = [importsOf(old), importsOf(now)];
  if ([...oldImports.keys()].some((key) => !imports.has(key))) return false;
  for (const [key, { name, member }] of imports) {
    const isInNewSuite = added.some((node) => encloses(node, member));
    if (!oldImports.has(key) && !isInNewSuite && (!isFresh(name) || loadsNewHelper(path, member, old))) return false;
  }

  const helpers = statementsOf(now).filter(
    (member) => member.bindings.length > 0 && member.bindings.every(({ name }) => isFresh(name)) && isInert(member),
  );
  const importing = [...oldImports.values(), ...imports.values()].map(({ member }) => member);
  const leftOut = new Set([
    ...added,
    ...[...helpers, ...importing].flatMap(({ node, attributes }) => [node, ...attributes]),
  ]);
  const rest = ({ root }: Source) => fingerprint(root, (node) => leftOut.has(node));
  return rest(old) === rest(now);
}

/** It has new tests, its old ones are untouched, and nothing is new that could alter them. False for a file that cannot be read. */
export async function onlyAddsTests(change: TextChange): Promise<boolean> {
  const sources = await parseBoth(change);
  return !("unreadable" in sources) && gainsOnlyTests(change.path, ...sources);
}
