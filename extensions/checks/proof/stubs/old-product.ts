// The task's source files with its product changes taken out, and its tests and new names left in.
import { posix } from "node:path";
import { fingerprint } from "../../syntax/comments.ts";
import { type Member, membersOf } from "../../syntax/declarations.ts";
import { isInlineTest } from "../../syntax/inline-tests.ts";
import { edited } from "../../../text/edits.ts";
import { type Node, identifiersIn } from "../../syntax/nodes.ts";
import { type Source, type TextChange, type Unreadable, parse, parseBoth } from "../../syntax/parse.ts";
import { literalsIn } from "./constants.ts";
import { type Additions, mends } from "./mend.ts";
import { type Merging, emptyNewFunctions, keyOf, mergeMembers, openingOf, pairMembers } from "./merge.ts";
import { addedParameters, codeOf, functionOf, parametersOf } from "./old-text.ts";

/** The text to write over each of the task's files. Undefined removes it. */
type Files = Map<string, string | undefined>;

interface OldProduct {
  strict: Files;
  /** For when that does not build: only the new functions are emptied. Undefined if that is the same, or nothing. */
  mild: Files | undefined;
}

interface ReadChange extends TextChange {
  old: Source;
  now: Source;
  /** At any depth. */
  lost: Member[];
  gained: Member[];
  changed: [old: Member, now: Member][];
}

/** A body shorter than this, such as `return 0`, does not show that a function was renamed. */
const SHORTEST_TELLING_BODY = 24;

function readChange(change: TextChange, old: Source, now: Source): ReadChange {
  const read: ReadChange = { ...change, old, now, lost: [], gained: [], changed: [] };
  const listed = (list: Node | undefined) =>
    (list ? membersOf(list, now.language) : []).filter((member) => !isInlineTest(member));
  const withInner = (member: Member): Member[] => [member, ...listed(member.body).flatMap(withInner)];
  const compare = (before: Member[], after: Member[]) => {
    const was = pairMembers(before, after);
    const kept = new Set(was.values());
    for (const member of before) if (!kept.has(member)) read.lost.push(...withInner(member));
    for (const member of after) {
      const former = was.get(member);
      if (!former) read.gained.push(...withInner(member));
      else if (codeOf(former) !== codeOf(member)) {
        read.changed.push([former, member]);
        compare(listed(former.body), listed(member.body));
      }
    }
  };
  compare(listed(old.root), listed(now.root));
  return read;
}

function additionsIn(changes: ReadChange[]): Additions {
  const declarations = changes.flatMap(({ now }) => now.root.find(/^(?:(?:struct|enum|type)_item|type_spec)$/));
  const types = new Map(declarations.map((node) => [node.field("name")!.text, node]));
  const additions: Additions = { types, parameters: new Map(), grown: new Set() };
  for (const [old, now] of changes.flatMap(({ changed }) => changed)) {
    const name = now.node.field("name")?.text ?? "";
    if (/^(?:struct|enum)_item$/.test(now.node.type)) additions.grown.add(name);
    const slots = (parameters: Node[]) =>
      parameters
        .filter(({ type }) => type.startsWith("parameter"))
        .flatMap((parameter) => Array<Node>(parameter.fields("name").length || 1).fill(parameter.field("type")!));
    const added = slots(addedParameters(old.node, now.node));
    if (added.length > 0) additions.parameters.set(name, { count: slots(parametersOf(old.node)).length, added });
  }
  return additions;
}

/** Knows code again in another file or under another name. */
function moveFinder(changes: ReadChange[]): Merging["formerly"] {
  const signsOf = (member: Member) => {
    const body = functionOf(member)?.field("body");
    const code = body ? fingerprint(body) : "";
    const owner = member.node.inside(/^(?:class|impl_item)/);
    const name = `${(owner?.field("name") ?? owner?.field("type"))?.text} ${keyOf(member).replace(/^(?:module\.)?exports\./, "")}`;
    return [...(code.length < SHORTEST_TELLING_BODY ? [] : [code]), ...(keyOf(member) ? [name] : [])];
  };
  const lost = new Map(
    changes.flatMap(({ lost }) => lost.flatMap((member) => signsOf(member).map((sign) => [sign, member] as const))),
  );
  return (member) =>
    signsOf(member)
      .map((sign) => lost.get(sign))
      .find(Boolean);
}

/** The files of a Go package share their names, so what moved among them stays where it is now. */
function namesElsewhere({ path, now }: ReadChange, changes: ReadChange[]): Set<string> {
  const siblings = changes.filter((other) => other.path !== path && posix.dirname(other.path) === posix.dirname(path));
  const gained = now.language === "go" ? siblings.flatMap((other) => other.gained) : [];
  return new Set(
    gained
      .filter(({ node }) => !node.parent!.parent && node.type !== "package_clause")
      .map(keyOf)
      .filter(Boolean),
  );
}

async function mended(change: ReadChange, text: string, additions: Additions): Promise<string | Unreadable> {
  const { path, old, now, after } = change;
  if (text === after) return text;
  const merged = await parse(path, text);
  if ("unreadable" in merged) return { unreadable: `${path} could not be stubbed` };
  if (fingerprint(merged.root) === fingerprint(now.root)) return after ?? text;
  const used = new Set([...identifiersIn(old.root), ...identifiersIn(now.root)]);
  return edited(text, merged.root, mends(merged, path, additions, used));
}

/** Give all the changed source files at once, so that code which moved among them counts as old. */
export async function oldProduct(files: TextChange[]): Promise<OldProduct | Unreadable> {
  const changes: ReadChange[] = [];
  for (const file of files) {
    const sources = await parseBoth(file);
    if ("unreadable" in sources) return sources;
    changes.push(readChange(file, ...sources));
  }
  const additions = additionsIn(changes);
  const nothingAdded: Additions = { ...additions, parameters: new Map(), grown: new Set() };
  const formerly = moveFinder(changes);
  const oldLiterals = new Set(changes.flatMap(({ old }) => literalsIn(old.root)));
  const inTraits = changes.flatMap(({ gained }) => gained.filter(({ node }) => node.inside(/^trait_item$/)));
  const newInTraits = new Set(inTraits.map(({ node }) => node.field("name")?.text ?? ""));
  const shared = { types: additions.types, newInTraits, formerly, oldLiterals };
  const [strict, mild]: [Files, Files] = [new Map(), new Map()];
  for (const change of changes) {
    const { path, old, now, before, after } = change;
    const elsewhere = namesElsewhere(change, changes);
    const livesOn = (member: Member) => !member.node.parent!.parent && elsewhere.has(keyOf(member));
    const merging: Merging = { path, language: now.language, livesOn, ...shared };
    if (after === undefined && elsewhere.size === 0) {
      strict.set(path, before);
      mild.set(path, undefined);
      continue;
    }
    const preamble = now.root.source.slice(0, openingOf(now.root));
    const merged = await mended(change, preamble + mergeMembers(old.root, now.root, merging), additions);
    if (typeof merged !== "string") return merged;
    const emptied = edited(now.root.source, now.root, emptyNewFunctions(old.root, now.root, merging));
    const milder = after === undefined ? undefined : await mended(change, emptied, nothingAdded);
    if (typeof milder === "object") return milder;
    strict.set(path, merged);
    mild.set(path, milder);
  }
  const takesOut = changes.some(({ path, after }) => mild.get(path) !== after);
  const differs = changes.some(({ path }) => mild.get(path) !== strict.get(path));
  return { strict, mild: takesOut && differs ? mild : undefined };
}
