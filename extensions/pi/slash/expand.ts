import { type ExtensionAPI, stripFrontmatter } from "@mariozechner/pi-coding-agent";
import { dirname } from "node:path";
import { splitWords } from "../../config/words.ts";
import { Refusal } from "../../core/input/refusal.ts";
import { readText } from "../../system/files.ts";

/** Fills in a prompt template or a skill as Pi would for a typed message; it does not for one that an extension sends. */
export function expandPrompt(pi: ExtensionAPI, text: string, literal: boolean): string {
  const [, name, rest = ""] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(text) ?? [];
  if (!name) return text;
  const command = pi.getCommands().find((known) => known.name === name && known.source !== "extension");
  if (!command) {
    if (literal) return text;
    throw new Refusal(
      `/${name} is not a prompt template or a skill, so it cannot be looped. To send it as text, put -- before it.`,
    );
  }
  const { path } = command.sourceInfo;
  const body = stripFrontmatter(readText(path) ?? "");
  if (!body.trim()) throw new Refusal(`/${name} is empty: ${path}`);
  if (command.source !== "skill")
    return withArguments(
      body,
      splitWords(rest).map((word) => word.text),
    );
  // The shape that Pi's UI recognises and folds.
  const skill = `<skill name="${name.replace(/^skill:/, "")}" location="${path}">\nReferences are relative to ${dirname(path)}.\n\n${body.trim()}\n</skill>`;
  return rest.trim() ? `${skill}\n\n${rest.trim()}` : skill;
}

/** $1, $@, $ARGUMENTS, ${@:from}, ${@:from:length} and ${1:-default}. */
function withArguments(template: string, args: string[]): string {
  const named = (name: string) => (/^\d/.test(name) ? (args[Number(name) - 1] ?? "") : args.join(" "));
  return template.replace(/\$(?:\d+|@|ARGUMENTS|\{[^}]*\})/g, (placeholder) => {
    if (!placeholder.startsWith("${")) return named(placeholder.slice(1));
    const [, name, fallback] = /^\$\{(\d+|@|ARGUMENTS):-(.*)\}$/s.exec(placeholder) ?? [];
    if (name) return named(name) || (fallback ?? "");
    const [, from, length] = /^\$\{@:(\d+)(?::(\d+))?\}$/.exec(placeholder) ?? [];
    return from
      ? args
          .slice(Math.max(0, Number(from) - 1))
          .slice(0, length ? Number(length) : undefined)
          .join(" ")
      : placeholder;
  });
}
