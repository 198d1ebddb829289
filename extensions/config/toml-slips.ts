// The parser names no cause: of the eight slips below it calls four "invalid value", and two "illegal character in key".

export const BACKSLASH_REMEDY = "Write / in a path, or put single quotes (') around text with a backslash.";

const SLIPS: [RegExp, remedy: string][] = [
  [/^\s*(```|~~~)/, "Remove this Markdown fence."],
  [/(^|[=[,])\s*[“”„‘’]|[“”‘’]\s*\]?\s*$/, 'Use straight quotes (") in place of curly ones.'],
  [/^\s*\w+\s*:/, "Write = in place of the colon."],
  [/=\s*(True|TRUE|False|FALSE|yes|no)\s*(#|$)/, "Write true or false, in lower case."],
  [/=\s*\d+,\d/, "Write a number with no commas, and with a point before its decimals."],
  [/"[^"]*\\[^"\\]/, BACKSLASH_REMEDY],
];

/** How to mend a line that the parser has refused. Empty when the slip is none of the usual ones. */
export function remedyForSlip(line: string): string {
  const invisible = /(?! )[\p{Zs}\p{Cf}]/u.exec(line)?.[0].codePointAt(0);
  if (invisible)
    return `The line holds an invisible character, U+${invisible.toString(16).toUpperCase().padStart(4, "0")}. Type it again.`;
  const remedy = SLIPS.find(([slip]) => slip.test(line))?.[1];
  if (remedy) return remedy;
  const [, key, value = ""] = /^\s*(\w+)\s*=\s*([\w./*][\w ./*:-]{0,59})(#|$)/.exec(line) ?? [];
  return key && !/^(true|false|[\d_.]+)$/.test(value.trim())
    ? `Text needs quotes, as in ${key} = "${value.trim()}".`
    : "";
}
