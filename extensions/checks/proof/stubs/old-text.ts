// How one thing that existed gets its old text back, while the task's tests can still name and call it.
import { fingerprint } from "../../syntax/comments.ts";
import { FUNCTION, type Member } from "../../syntax/declarations.ts";
import { type Edit, insert, replace } from "../../../text/edits.ts";
import { type Node, indentOf } from "../../syntax/nodes.ts";
import type { Language } from "../../syntax/parse.ts";

export function functionOf({ node }: Pick<Member, "node">): Node | undefined {
  const found = node.find(
    FUNCTION,
    ({ type }) => FUNCTION.test(type) || /^(?:arguments|object|array)$|_(?:body|list)$|^block$/.test(type),
  );
  return found.length === 1 ? found[0] : undefined;
}

export const parametersOf = (fn: Node) =>
  fn.field("parameters")?.parts.filter(({ type }) => type !== "attribute_item") ?? [];

const nameOf = (parameter: Node) => /[\w$]+|\S/.exec(parameter.text.replace(/^(?:mut|&mut|&)\s*/, ""))![0];

/** The parameters that `now` has after all those of `old`. */
export function addedParameters(old: Node, now: Node): Node[] {
  const [before, after] = [parametersOf(old), parametersOf(now)];
  const isKept = before.every((parameter, index) => after[index] && nameOf(after[index]) === nameOf(parameter));
  return isKept ? after.slice(before.length) : [];
}

/** A call with a new argument must not fail for that alone, nor an old call for the lack of it. */
function acceptNewArguments(old: Node, now: Node, language: Language): Edit[] {
  const list = old.field("parameters");
  const added = addedParameters(old, now).map(({ text, type }) => {
    const needsDefault =
      language === "python" && /^(?:identifier|typed_parameter)$/.test(type) && !text.startsWith("*");
    return needsDefault ? `${text}=None` : text;
  });
  const last = parametersOf(old).at(-1);
  if (!list || added.length === 0) return [];
  return [last ? insert(last.end, `, ${added.join(", ")}`) : insert(list.start + 1, added.join(", "))];
}

/** TypeScript checks the tests against the declared types, which do nothing when the code runs. */
function keepNewTypes(old: Node, now: Node): Edit[] {
  const after = parametersOf(now);
  const pairs = [
    [old.field("type_parameters"), now.field("type_parameters")],
    [old.field("return_type"), now.field("return_type")],
    ...parametersOf(old).map((parameter, index) => [parameter.field("type"), after[index]?.field("type")]),
  ];
  const declared = pairs.flatMap(([from, to]) => (from && to ? [replace(from, to.text)] : []));
  const generic = !old.field("type_parameters") && now.field("type_parameters");
  const list = old.field("parameters");
  return generic && list ? [insert(list.start, generic.text), ...declared] : declared;
}

/** What the task made public or derived stays so, since its tests may need that to build. */
function keepReach(old: Member, now: Member): Edit[] {
  const derives = ({ attributes }: Member) => attributes.filter(({ text }) => text.startsWith("#[derive"));
  const [oldDerives, newDerives] = [derives(old), derives(now)];
  const traits = new Set([...oldDerives, ...newDerives].flatMap(({ text }) => text.slice(9).match(/[\w:]+/g) ?? []));
  const derived = `#[derive(${[...traits].join(", ")})]`;
  const edits = oldDerives.map((attribute, index) => replace(attribute, index === 0 ? derived : ""));
  if (oldDerives.length === 0 && traits.size > 0) edits.push(insert(old.start, `${derived}\n${indentOf(old.node)}`));

  const [was, is] = [old, now].map(({ node }) => node.child("visibility_modifier") ?? node.child("export"));
  if (is && !was) edits.push(insert(old.node.start, `${is.text} `));
  else if (was && is?.text === "pub") edits.push(replace(was, "pub"));
  return edits;
}

/** Edits to the text of `old`. */
export function adaptations(old: Member, now: Member, language: Language): Edit[] {
  const [from, to] = [old, now].map((member) =>
    /_signature(?:_item)?$|^method_elem$/.test(member.node.type) ? member.node : functionOf(member),
  );
  const edits = keepReach(old, now);
  if (!from || !to || old.body) return edits;
  return [
    ...edits,
    ...(language === "javascript" ? keepNewTypes(from, to) : []),
    ...acceptNewArguments(from, to, language),
  ];
}

export const codeOf = ({ node, attributes }: Member) => [...attributes, node].map((part) => fingerprint(part)).join();
