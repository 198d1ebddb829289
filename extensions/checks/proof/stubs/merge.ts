// Walks the two versions of a file side by side, member by member.
import { pairBy } from "../../../text/pairs.ts";
import { fingerprint, isDocstring } from "../../syntax/comments.ts";
import { type Member, isPreamble, membersOf } from "../../syntax/declarations.ts";
import { isInlineTest } from "../../syntax/inline-tests.ts";
import { type Edit, edited, replace } from "../../../text/edits.ts";
import { type Node, identifiersIn, indentOf } from "../../syntax/nodes.ts";
import { otherConstants } from "./constants.ts";
import { type Stubbing, earlyReturns } from "./early-return.ts";
import { keepInherited, onlyOverrides } from "./inherited.ts";
import { adaptations, codeOf, functionOf } from "./old-text.ts";

export interface Merging extends Stubbing {
  /** What a member that is new here was, if it came from another file or had another name. */
  formerly(member: Member): Member | undefined;
  /** It has moved to a file that shares this one's names, so it cannot come back. */
  livesOn(member: Member): boolean;
  /** The strings and numbers in the old versions of the changed files. */
  oldLiterals: ReadonlySet<string>;
}

const TYPE_ONLY = /^(?:type_alias_declaration|function_signature|(?:property|method|abstract_method)_signature)$/;
const COMMA_LIST = /^(?:object|enum_body|enum_variant_list|field_declaration_list)$/;

const namesOf = ({ bindings }: Member) => bindings.map(({ name }) => name);
const textOf = (member: Member, edits: Edit[] = []) => edited(member.node.source, member, edits);

/** A group in Go is known by its first name. Imports are compared name by name instead. */
export function keyOf(member: Member): string {
  const names = namesOf(member);
  return member.isImport ? "" : (member.body ? names.slice(0, 1) : names).join();
}

/** Each member of `now` with what it was. */
export function pairMembers(old: Member[], now: Member[]): Map<Member, Member> {
  const was = new Map<Member, Member>();
  const withKind = (member: Member) =>
    keyOf(member) && `${(member.node.field("declaration") ?? member.node).type} ${keyOf(member)}`;
  for (const identify of [codeOf, withKind, keyOf]) pairBy(was, now, old, (member) => identify(member) || null);
  return was;
}

/** Where the members of a container begin. */
export function openingOf(container: Node): number {
  const opener = container.children.find(({ type }) => type === "{" || type === "(");
  const colon = container.type === "block" ? container.parent!.child(":") : undefined;
  const lead = container.children.findLast(
    (node, index) =>
      isPreamble(node) || (isDocstring(node) && container.children.slice(0, index).every(({ isComment }) => isComment)),
  );
  return (lead ?? opener ?? colon)?.end ?? container.start;
}

/** Python's way to import only sometimes. */
const importsOnly = ({ node }: Member) =>
  /^(?:if|try)_statement$/.test(node.type) &&
  node.find(/^import_/).length > 0 &&
  node.find(/^(?:call|\w+_definition)$/).length === 0;

/** Nobody calls these by name, so in an old class they are new behaviour and no new name. */
const isImplicit = (name: string) =>
  /^(?:constructor|toString|toJSON|__\w+__|impl Drop .*)$/.test(name) && !/^__(?:all|version)__$/.test(name);

/** A new entry in an old table is new behaviour too. */
function isTableEntry(member: Member): boolean {
  const table = member.node.parent!;
  if (table.type !== "object") return false;
  const isExports =
    table.parent!.type === "export_statement" || /^(?:module\.)?exports$/.test(table.parent!.field("left")?.text ?? "");
  return !isExports && !functionOf(member);
}

function withoutNames(member: Member, taken: Set<string>): Edit[] {
  const cut = new Set(member.bindings.filter(({ name }) => taken.has(name)).map(({ node }) => node));
  return [...cut].map((node) => {
    const siblings = node.parent!.children;
    const index = siblings.indexOf(node);
    if (siblings[index + 1]?.type === ",")
      return replace({ start: node.start, end: (siblings[index + 2] ?? siblings[index + 1]!).start }, "");
    const lastKept = siblings.slice(0, index).findLast((sibling) => sibling.isNamed && !cut.has(sibling));
    return replace({ start: lastKept?.end ?? node.start, end: node.end }, "");
  });
}

/** Empties the functions in a member that the old file lacks, but for tests and for code that only moved. */
function emptying(member: Member, merging: Merging): Edit[] {
  if (isInlineTest(member)) return [];
  if (member.body) return membersOf(member.body, merging.language).flatMap((inner) => emptying(inner, merging));
  const former = merging.formerly(member);
  if (!former) return earlyReturns(member.node, merging);
  // Its old code may need names that this file does not have.
  const [from, to] = [former, member].map((each) => functionOf(each)?.field("body"));
  if (!from || from.type !== to?.type || indentOf(from) !== indentOf(to)) return [];
  if (fingerprint(from) === fingerprint(to)) return [];
  const known = identifiersIn(member.node.inside(/^(?:program|module|source_file)$/)!);
  const used = from.find(/^(?:type_)?identifier$/).map(({ text }) => text);
  return used.every((name) => known.has(name)) ? [replace(to, from.text)] : [];
}

function stubbed(member: Member, oldList: Node, merging: Merging): Edit[] {
  return [...keepInherited(member, oldList, merging), ...emptying(member, merging)];
}

/** Undefined for what the old product does without. `taken` are the names that the old container declares. */
function newMember(member: Member, oldList: Node, taken: Set<string>, merging: Merging): string | undefined {
  if (isInlineTest(member) || importsOnly(member) || TYPE_ONLY.test(member.node.type)) return textOf(member);
  if (onlyOverrides(member, oldList, merging)) return undefined;
  const names = namesOf(member);
  const isClash = (name: string) => taken.has(name) && !name.startsWith("impl ");
  const isInOld = taken.size > 0 || member.node.parent!.parent !== undefined;
  if (names.every(isClash) || (isInOld && (names.some(isImplicit) || isTableEntry(member)))) {
    const isFirstWildcard = !isInOld && member.isImport;
    return isFirstWildcard || member.node.child("wildcard_import") ? textOf(member) : undefined;
  }
  const clashes = member.bindings.filter(({ name }) => isClash(name));
  if (clashes.some(({ node }) => node === member.node)) return undefined;
  if (clashes.length > 0) return textOf(member, withoutNames(member, taken));
  return textOf(member, [...stubbed(member, oldList, merging), ...otherConstants(member, merging.oldLiterals)]);
}

/** Python's lists of names. The old code may need a slot that has gone. */
function onlyAddsNames(old: Member, now: Member): boolean {
  const listed = (member: Member) => member.node.find(/^string_content$/).map(({ text }) => text);
  const keepsSlots = keyOf(now) === "__slots__" && listed(old).every((name) => listed(now).includes(name));
  return keepsSlots || keyOf(now) === "__all__";
}

function changedMember(old: Member, now: Member, merging: Merging): string {
  const isDeclaration = TYPE_ONLY.test((now.node.field("declaration") ?? now.node).type) || onlyAddsNames(old, now);
  if (isInlineTest(now) || isDeclaration || (codeOf(old) === codeOf(now) && indentOf(old.node) === indentOf(now.node)))
    return textOf(now);
  const edits = adaptations(old, now, merging.language);
  if (old.body && old.body.type === now.body?.type) {
    const body = { start: openingOf(old.body), end: old.body.end };
    edits.push(replace(body, mergeMembers(old.body, now.body, merging)));
  }
  return textOf(old, edits);
}

/** The text of the old product from the container's opening to its end. */
export function mergeMembers(oldList: Node, list: Node, merging: Merging): string {
  const { language } = merging;
  const [old, now] = [membersOf(oldList, language), membersOf(list, language)];
  const was = pairMembers(old, now);
  const isOld = new Set(was.values());
  const isBack = (member: Member) => !isOld.has(member) && !isInlineTest(member) && !merging.livesOn(member);
  // What was removed comes back after the nearest member that is still there.
  const comesAfter = new Map<Member | undefined, Member[]>([[undefined, []]]);
  let anchor: Member | undefined;
  for (const member of old) {
    if (isOld.has(member)) comesAfter.set((anchor = member), []);
    else if (isBack(member)) comesAfter.get(anchor)!.push(member);
  }
  const declared = old.filter((member) => isOld.has(member) || isBack(member));
  const exported = declared.filter(({ node }) => node.child("export")).flatMap(namesOf);
  const taken = new Set([...declared.flatMap(namesOf), ...exported.map((name) => `export ${name}`)]);

  const gaps = new Map<Member, string>();
  for (const [container, members] of [
    [oldList, old],
    [list, now],
  ] as const)
    members.forEach((member, index) =>
      gaps.set(member, container.source.slice(members[index - 1]?.end ?? openingOf(container), member.start)),
    );
  const needsComma = COMMA_LIST.test(list.type) && language !== "go";
  let text = "";
  const write = (member: Member, code: string | undefined) => {
    if (code === undefined) return;
    const gap = gaps.get(member)!;
    const isOnOwnLine = text === "" || /^\s*(?:\n|\/\/|#)/.test(gap) || needsComma;
    const separator = needsComma && !code.endsWith(",") ? "," : "";
    text +=
      (isOnOwnLine && (text === "" || !/^[/#]/.test(gap)) ? gap : `\n${indentOf(member.node)}${gap.trimStart()}`) +
      code +
      separator;
  };
  const bringBack = (after: Member | undefined) =>
    comesAfter.get(after)!.forEach((member) => write(member, textOf(member)));

  // Python wants these before all else.
  const future = now.filter((member) => member.node.type === "future_import_statement" && !was.has(member));
  for (const member of future) write(member, textOf(member));
  bringBack(undefined);
  for (const member of now.filter((each) => !future.includes(each))) {
    const former = was.get(member);
    write(member, former ? changedMember(former, member, merging) : newMember(member, oldList, taken, merging));
    if (former) bringBack(former);
  }
  if (text === "" && list.type === "block") text = `\n${indentOf(list.parts[0]!)}pass`;
  return text + list.source.slice(now.at(-1)?.end ?? openingOf(list), list.end);
}

/** Edits to the task's own text that empty its new functions, and leave the rest. */
export function emptyNewFunctions(oldList: Node, list: Node, merging: Merging): Edit[] {
  const now = membersOf(list, merging.language);
  const was = pairMembers(membersOf(oldList, merging.language), now);
  return now.flatMap((member) => {
    const former = was.get(member);
    if (!former && onlyOverrides(member, oldList, merging)) return [replace(member, "")];
    if (!former) return member.bindings.length > 0 ? stubbed(member, oldList, merging) : [];
    return former.body && member.body && !isInlineTest(member)
      ? emptyNewFunctions(former.body, member.body, merging)
      : [];
  });
}
