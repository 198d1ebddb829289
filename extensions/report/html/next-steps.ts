import { nextSteps } from "../summary.ts";
import { type Content, html } from "./markup.ts";
import { type Subject, commandFor } from "./subject.ts";

/** By the first word of the command. */
const MEANINGS: Record<string, string> = {
  undo: "puts the files back as they were before that iteration",
  restore: "puts the files as they were after that attempt",
  resume: "goes on from where the loop stopped",
  diff: "shows what the last iteration changed",
  log: "lists the iterations",
  status: "shows how the loop stands now",
  pause: "waits before the next iteration",
  stop: "ends the loop after this iteration",
  loop: "works through the plan",
  "/ralph_mode": "works through the plan",
  "/ux": "designs the interface",
  "/ux_validation": "checks the design against the contract",
};
const NEED_SNAPSHOTS = ["undo", "restore", "diff"];
const TAKE_A_LOOP = [...NEED_SNAPSHOTS, "log"];

export function whatNext(subject: Subject): Content {
  const steps = suggestions(subject).map(
    ({ command, verb }) =>
      html`<dt><code>${command}</code></dt>
        <dd>${MEANINGS[verb]}</dd>`,
  );
  return (
    steps.length > 0 &&
    html`<section aria-labelledby="next">
      <h2 id="next">What to type next</h2>
      <dl class="next">${steps}</dl>
    </section>`
  );
}

/** The summary's own suggestions, less those that no longer work. */
function suggestions(subject: Subject): { command: string; verb: string }[] {
  const { record, prefix, running, isLast, canUndo } = subject;
  const commands = running
    ? ["status", record.paused ? "resume" : "pause", "stop"].map((verb) => `${prefix} ${verb}`)
    : nextSteps(record, prefix).split(" · ");
  return commands.flatMap((command) => {
    const words = command.startsWith(`${prefix} `) ? command.slice(prefix.length + 1) : command;
    const verb = words.split(" ", 1)[0]!;
    if (verb === "report" || (NEED_SNAPSHOTS.includes(verb) && !canUndo)) return [];
    if (TAKE_A_LOOP.includes(verb)) return [{ command: commandFor(subject, words), verb }];
    return isLast ? [{ command, verb }] : [];
  });
}
