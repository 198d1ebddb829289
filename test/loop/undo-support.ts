// Real loops and subcommands in this process. The agent is a function that edits files.
import { invoke } from "../../extensions/commands/invoke.ts";
import { subcommandNamed } from "../../extensions/commands/table.ts";
import { readConfig } from "../../extensions/config/config-file.ts";
import { Control } from "../../extensions/loop/control.ts";
import { runLoop } from "../../extensions/loop/driver.ts";
import { setPaused } from "../../extensions/state/inbox.ts";

/** Gives what a subcommand prints, and rejects with what it throws. */
export async function ralph(project, name, ...args) {
  const lines = [];
  const print = (text) => lines.push(text);
  const settings = () => readConfig(project).settings;
  await invoke(subcommandNamed(name), args, { project, prefix: "ralph", print, warn: print, settings });
  return lines.join("\n");
}

/**
 * One iteration for each function. `between(n)` is the user's turn, in a pause after iteration n.
 * With `resume`, the last loop goes on.
 */
export async function loop(project, iterations, { flags = {}, between = undefined, resume = false } = {}) {
  const waiting = [...iterations];
  const settings = { maxIterations: iterations.length, strikes: false, ...flags };
  const control = new Control();
  let usersTurn;
  const record = await runLoop(
    resume ? { kind: "resume", flags } : { kind: "start", prompt: { text: "go" }, flags: settings },
    {
      project,
      control,
      agent: {
        reset: async () => {},
        async run() {
          await waiting.shift()();
          if (between) setPaused(project, true);
          return { kind: "replied", text: "Edited." };
        },
      },
      onEntry(entry, { iterations: { length } }) {
        if (entry.type !== "pause") return;
        usersTurn = (async () => between(length))().then(
          () => setPaused(project, false),
          (error) => (control.stop(String(error.stack)), undefined),
        );
      },
    },
  );
  await usersTurn;
  if (["error", "stopped"].includes(record.ending.outcome)) throw new Error(record.ending.reason);
  return record;
}
