/** `asksForJson` matches a command line that runs the program with the output in which it reports what it spends. */
const PROGRAMS = [
  { name: "Claude Code", asksForJson: /\bclaude\b.*--output-format[ =]["']?(?:stream-)?json/s, tellsCost: true },
  { name: "Codex", asksForJson: /\bcodex\b.*--json\b/s, tellsCost: false },
  { name: "Gemini CLI", asksForJson: /\bgemini\b.*(?:-o|--output-format)[ =]["']?(?:stream-)?json/s, tellsCost: false },
  { name: "OpenCode", asksForJson: /\bopencode\b.*--format[ =]["']?json/s, tellsCost: true },
  { name: "Pi", asksForJson: /\bpi\b.*--mode[ =]["']?json/s, tellsCost: true },
] as const;

export type ProgramName = (typeof PROGRAMS)[number]["name"];

/** Undefined for an `--agent` that asks for plain text, or hides its program in a script. */
export const programIn = (command: string) => PROGRAMS.find(({ asksForJson }) => asksForJson.test(command));
