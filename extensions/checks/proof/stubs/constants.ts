// A new constant keeps its name and gets another value, so that a test of that value fails.
import { FUNCTION, type Member } from "../../syntax/declarations.ts";
import { isInlineTest } from "../../syntax/inline-tests.ts";
import { type Edit, replace } from "../../../text/edits.ts";
import type { Node } from "../../syntax/nodes.ts";
import { NONSENSE } from "./dull-values.ts";

const DECLARATION = /^(?:variable_declarator|assignment(?:_expression)?|const_spec|const_item|static_item)$/;
const LITERAL = /^(?:number|integer|float|(?:int|integer|float)_literal|string|(?:interpreted_)?string_literal)$/;
const DECIMAL = /^(?!0[xob])([\d_.]*)(\d)/i;

export const literalsIn = (root: Node) => root.find(LITERAL).map(({ text }) => text);

/** A number stays near what it was and is never 0, since it may be a size, a divisor or a time to wait. */
function otherValue({ text }: Node): string {
  if (/^["']/.test(text)) return NONSENSE.replaceAll('"', text[0]!);
  return text.replace(DECIMAL, (_, front: string, last: string) => front + (+last < 2 ? +last + 1 : +last - 1));
}

/** A value that the old code had has only been given a name, and keeps it. */
export function otherConstants(member: Member, oldLiterals: ReadonlySet<string>): Edit[] {
  if (isInlineTest(member)) return [];
  return member.node
    .find(DECLARATION, ({ type }) => FUNCTION.test(type))
    .flatMap((declaration) => {
      const name = (declaration.field("name") ?? declaration.field("left"))?.text ?? "";
      const given = declaration.field("value") ?? declaration.field("right");
      const value = given?.type === "expression_list" ? given.parts[0] : given;
      const isConstant = /(?:^|\.)[A-Z]\w*$/.test(name) && value && LITERAL.test(value.type);
      return isConstant && !oldLiterals.has(value.text) ? [replace(value, otherValue(value))] : [];
    });
}
