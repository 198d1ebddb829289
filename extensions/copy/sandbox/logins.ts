// Takes the tokens and passwords out of a tool's settings, whether they are INI, TOML, YAML or git's.
import { isNamedLikeSecret } from "../../system/sandbox/policy.ts";

const LINE_KEY = /^\s*(?:- )?([^[#;\s]\S*?)\s*(?:=|:?\s|:$)/;
/** In a table on one line, a shell line or an address's query. */
const INNER_PAIR = /(?<![\w-])([\w-]+)(["']?\s*[=:]\s*)("(?:[^"\\]|\\.)*"|'[^']*'|[^\s"'{}[\],;&/][^\s"'{}[\],;&]*)/g;
const IN_AN_ADDRESS = /(https?:\/\/)[^/\s"]+@/g;
const IN_A_CONDA_CHANNEL = /(https?:\/\/[^/\s]+)\/t\/[^/\s]+/g;
const COMMENT = /^\s*[#;]/;

const isSecret = (key = "") => isNamedLikeSecret(key) || /authIdent|extraheader/i.test(key);
const indentOf = (line: string) => line.search(/\S/);

export function withoutLogins(settings: string): string {
  const kept: string[] = [];
  /** The indent of a secret's key, while the lines below may still be its value. */
  let secretAt: number | undefined;
  for (const line of settings.split("\n")) {
    if (secretAt !== undefined && indentOf(line) > secretAt) continue;
    // An old token that was commented out may still work.
    const setsSecret = isSecret(LINE_KEY.exec(line.replace(COMMENT, ""))?.[1]);
    secretAt = setsSecret && /:\s*(?:[>|][+-]?\s*)?$/.test(line) ? indentOf(line) : undefined;
    if (!setsSecret) kept.push(withoutInnerSecrets(line));
  }
  return kept.join("\n");
}

function withoutInnerSecrets(line: string): string {
  return line
    .replace(IN_AN_ADDRESS, "$1")
    .replace(IN_A_CONDA_CHANNEL, "$1")
    .replace(INNER_PAIR, (pair, key: string, between: string, value: string) => {
      const quote = /^["']/.exec(value)?.[0] ?? "";
      const inner = quote ? value.slice(1, -1) : value;
      // In `git@token.example:me` and `https://auth.example:8443` the colon sets nothing.
      if (between === ":" && !quote) return pair;
      return `${key}${between}${quote}${isSecret(key) ? "" : withoutInnerSecrets(inner)}${quote}`;
    });
}
