import type { Redirection } from "unbash";
import { UNKNOWN } from "./call.ts";
import { type Expansion, bodyOf, fieldsOf, textOf } from "./words.ts";

/** The files that a command's redirects write, and the stdin that they give it. `pipes` holds what each `<(...)` supplies. */
export function readRedirects(
  redirects: readonly Redirection[],
  expansion: Expansion,
  pipes: ReadonlyMap<string, string>,
): { written: string[]; stdin?: string } {
  const written: string[] = [];
  let stdin: string | undefined;
  for (const redirect of redirects) {
    if (redirect.type === "HereDoc") stdin = bodyOf(redirect, expansion);
    else if (!redirect.target) continue;
    else if (redirect.type === "HereString") stdin = `${textOf(redirect.target, expansion)}\n`;
    else {
      for (const file of fieldsOf(redirect.target, expansion)) {
        const isDescriptor = redirect.operator.endsWith("&") && /^\d*-?$/.test(file);
        if (redirect.operator === "<") stdin = pipes.get(file) ?? UNKNOWN;
        else if (!isDescriptor) written.push(file);
      }
    }
  }
  return { written, stdin };
}
