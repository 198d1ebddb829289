import { plain } from "../../text/text.ts";

/** How much of the end of each stream is read. */
export const KEPT_BYTES = 64 * 1024;
const LINES_SHOWN = 3;
const LINES_SEARCHED = 15;

/** Kiro opens each message with a "> " in a colour of its own. A quotation that the model wrote has none. */
// eslint-disable-next-line no-control-regex -- the colour is what tells them apart
const PROMPT_SIGN = /^(?:\x1b\[[\d;?]*[a-zA-Z]){1,8}[>❯›●•✦](?: (?:\x1b\[[\d;]*m)+|(?:\x1b\[[\d;]*m)+ )/gm;
const STACK_FRAME = /^\s+at \S/;
/** How a program words a failure, unlike an agent that reports on its work with rate limits or timeouts. */
const REPORTS_FAILURE =
  /^\W*(?:[\w.]+ ){0,2}[\w.]*(?:error|fatal|exception)\b(?! handl)|error(?: occurred)?:|^\W*(?:HTTP )?[45]\d\d\b|(?:hit|reached|exceeded) your|(?:limit|quota) (?:reached|exceeded)|too many requests/i;

/** What the program printed, less its decoration and any echo of the message, whose words would claim completion. */
export function ownOutput(output: string, message: string): string {
  const text = output.replace(PROMPT_SIGN, "");
  const echo = message.trim();
  // A message of one line, such as "fix", may well occur inside the reply's own sentences.
  if (echo.includes("\n")) return text.split(echo).at(-1) ?? "";
  const lines = text.split("\n");
  return lines.slice(lines.findIndex((line) => line.trim() === echo) + 1).join("\n");
}

const linesOf = (output: string) =>
  plain(output)
    .split("\n")
    .filter((line) => line.trim() !== "" && !STACK_FRAME.test(line));

export const lastLines = (output: string, most = LINES_SHOWN) => linesOf(output).slice(-most).join("\n");

/** The last failure that is reported near the end, with the lines below it, which may say when a limit resets. */
export function lastFailure(output: string): string | undefined {
  const lines = linesOf(output).slice(-LINES_SEARCHED);
  const start = lines.findLastIndex((line) => !/^\s/.test(line) && REPORTS_FAILURE.test(line));
  return start < 0 ? undefined : lines.slice(start).join("\n");
}
