// Questions in a terminal, each answered with a line.
import type { Dialogs } from "../commands/subcommand.ts";
import { load } from "../system/load.ts";
import { plain } from "../text/text.ts";

/** Undefined after Ctrl+C or Ctrl+D. */
async function ask(question: string): Promise<string | undefined> {
  const { createInterface } = await load(() => import("node:readline"));
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string | undefined>((resolve) => {
    reader.once("close", () => resolve(undefined));
    reader.question(plain(question), resolve);
  });
  reader.close();
  if (answer === undefined) process.stderr.write("\n");
  return answer?.trim();
}

export const terminalDialogs: Dialogs = {
  async select(title, options, { body = [] } = {}) {
    const numbered = options.map((option, at) => `  ${at + 1}  ${option}`);
    process.stderr.write(plain(["", title, ...body, "", ...numbered, "", ""].join("\n")));
    for (;;) {
      const answer = await ask("Enter takes 1, a number another, and q leaves: ");
      if (answer === undefined || /^(q|quit|n|no)$/i.test(answer)) return undefined;
      if (/^(y|yes|)$/i.test(answer)) return 0;
      if (/^\d+$/.test(answer) && options[Number(answer) - 1]) return Number(answer) - 1;
    }
  },
  input: async (title) => (await ask(`${title} `)) || undefined,
};
