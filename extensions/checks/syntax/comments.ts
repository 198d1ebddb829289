import type { Node } from "./nodes.ts";
import { type TextChange, parseBoth } from "./parse.ts";

/** Comments that a compiler, runner, linter or the system obeys. */
const DIRECTIVE = new RegExp(
  [
    String.raw`^#!|^//(?:go:|export |line | ?\+build )|^///\s*<(?:reference|amd)|^#.*\bcoding[:=]|[#@]__\w+__|#\s*sourceMappingURL`,
    String.raw`@(?:ts-(?:ignore|expect-error|nocheck|check)|jsx\w*|flow|(?:jest|vitest)-environment|vite-ignore|deno-types)\b`,
    String.raw`^\W*(?:(?:es|ox|ts)lint(?:-\w|\s+[\w@/-]+\s*:)|(?:biome|prettier|deno-lint|deno-fmt)-ignore|webpack[A-Z]\w+:)`,
    String.raw`^/\*\s*(?:globals?|exported)\s|^\W*(?:istanbul|c8|v8|node:coverage)\s+(?:ignore|disable|enable)`,
    String.raw`#\s*(?:noqa|nosec|(?:type|ruff|flake8|mypy|pyright|ty|pyrefly|pylint|pragma|fmt|isort|cython):)`,
    String.raw`^//\s*(?:nolint|lint:)`,
  ].join("|"),
);
const STRING = /^(?:string|template_string|\w*string_literal|char_literal|rune_literal|regex)$/;

export function isDocstring(node: Node): boolean {
  const isPython = node.parent?.type === "block" || node.parent?.type === "module";
  const [only, more] = node.type === "expression_statement" && isPython ? node.parts : [];
  return only?.type === "string" && !more && !only.child("interpolation");
}

/** Go compiles the comment above `import "C"`, and compares an example's output with its comments. */
function isGoCode(comment: Node): boolean {
  if (comment.parent?.type === "source_file") return /^import "C"/m.test(comment.source);
  const owner = comment.inside(/^function_declaration$/);
  return owner?.parent?.type === "source_file" && owner.field("name")!.text.startsWith("Example");
}

/** Punctuation that a formatter adds or drops. In a macro or an index, a last comma can have a meaning. */
function isOptional(node: Node, next: Node | undefined): boolean {
  const around = node.parent!.type;
  if (around === "token_tree" || around === "subscript") return node.type === "," && next?.type === ")";
  if (node.type === ",") return /^[)\]}>]$/.test(next?.type ?? ")");
  return /^(?:;|\n|line_continuation)$/.test(node.type) && !/^(?:for_|array_)/.test(around);
}

function tokenOf({ type, text }: Node): string {
  if (type === "jsx_text") return text.replace(/\s*\n\s*/g, "\n").replace(/^\n|\n$/g, "");
  const unixText = text.replaceAll("\r\n", "\n");
  return type === "string" ? unixText.replace(/^(\w*)'([^]*)'$/, '$1"$2"') : unixText;
}

/** Equal for two pieces of code that differ only in comments, docstrings and layout. */
export function fingerprint(root: Node, leavesOut?: (node: Node) => boolean): string {
  const tokens: string[] = [];
  const visit = (node: Node) => {
    if (leavesOut?.(node) || isDocstring(node)) return;
    if (node.isComment) {
      if (DIRECTIVE.test(node.text) || isGoCode(node)) tokens.push(node.text.trim());
    } else if (STRING.test(node.type) || (node.children.length === 0 && node.parent)) {
      tokens.push(tokenOf(node));
    } else if (node.type === "parenthesized_expression") {
      node.children.slice(1, -1).forEach(visit);
    } else {
      // In Python, only the tree shows which block a line is in.
      const isGroup = node.parts.length > 1 || /block|_statement$/.test(node.type);
      const isMarked = isGroup && node !== root && !/_list$|_body$/.test(node.type);
      if (isMarked) tokens.push("\x01");
      const code = node.children.filter((child) => !child.isComment);
      const optional = new Set(code.filter((child, index) => isOptional(child, code[index + 1])));
      for (const child of node.children) if (!optional.has(child)) visit(child);
      if (isMarked) tokens.push("\x02");
    }
  };
  visit(root);
  return tokens.filter(Boolean).join("\0");
}

/** False for a file that cannot be read. One that holds only comments is as good as none. */
export async function changesOnlyComments(change: TextChange): Promise<boolean> {
  const sources = await parseBoth(change);
  return !("unreadable" in sources) && fingerprint(sources[0].root) === fingerprint(sources[1].root);
}
