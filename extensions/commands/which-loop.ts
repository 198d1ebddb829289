// Finds the loop that a subcommand means, in the user's checkout or in a worktree.
import { splitWords } from "../config/words.ts";
import { Refusal } from "../core/input/refusal.ts";
import { oneLine } from "../core/text/text.ts";
import { lastOwnLoop, loopIds, readLastLoop, unfinishedLoop } from "../state/journal.ts";
import { type Worktree, projectIn } from "../state/worktrees.ts";
import { attempt } from "../system/errors.ts";
import { LOOP_OPTION } from "./chosen-loop.ts";
import { hostIn } from "./elsewhere.ts";
import { type Use, goneLoop, goneRefusal, isCalled, loopMeant, nameNeeded, openLoops, runsIn } from "./open-loops.ts";
import type { Host, Input, Subcommand } from "./subcommand.ts";

const USES: Record<Use, string[]> = {
  look: ["status", "log", "diff", "report"],
  move: ["undo", "restore"],
  steer: ["stop", "pause", "resume", "note", "skip", "strike", "unstrike", "reset", "history"],
};

/** The same subcommand, which also takes `--loop` and reaches loops in worktrees. */
export function choosingItsLoop(command: Subcommand): Subcommand {
  const use = (Object.keys(USES) as Use[]).find((key) => USES[key].includes(command.name));
  if (!use) return command;
  return {
    ...command,
    options: { ...command.options, ...LOOP_OPTION },
    async run(typed, host) {
      const input = command.ownFlags ? withoutLoopFlag(typed) : typed;
      const { project } = host;
      const given = input.options.loop?.toString();
      const open = await openLoops(project);
      if (command.name === "log" && input.options.all) return command.run(input, host);
      const found = loopMeant(project, open, use, given);
      const aimedAt = (loop?: string) => ({ ...input, options: { ...input.options, loop } });
      if (found)
        return command.run(
          aimedAt(given && found.worktree.id),
          await hostAway(host, found.worktree, nameNeeded(project, open, found)),
        );
      if (command.name === "resume" && !runsIn(project)) refuseGone(host, given);
      if (given === undefined) return command.run(use === "look" ? aimedAt(runningHere(project)) : input, host);
      const id = ownLoopCalled(project, given);
      if (use === "steer" && id !== (runsIn(project) ?? lastOwnLoop(project)?.id))
        throw new Refusal(
          `"${oneLine(given, 80)}" is no loop that runs or can go on; ${host.prefix} status lists those.`,
        );
      return command.run(aimedAt(id), host);
    },
  };
}

function refuseGone({ project, prefix }: Host, given?: string): void {
  const gone = goneLoop(project, given);
  const isLast = gone?.id === loopIds(project).at(-1);
  if (gone && (given !== undefined || (isLast && !attempt(() => unfinishedLoop(project)))))
    throw goneRefusal(gone, prefix);
}

/** The id of one of the project's own loops, among them those of worktrees that are gone. */
export function ownLoopCalled(project: string, given: string): string {
  if (/^\d[\d-]*$/.test(given)) return given;
  return attempt(() => readLastLoop(project, ({ id, job }) => isCalled(given, id, job.worktree?.branch)))?.id ?? given;
}

/** `resume` reads its own flags. */
function withoutLoopFlag(input: Input): Input {
  const at = input.args.findIndex((word) => /^--loop(=|$)/.test(word));
  if (at < 0) return input;
  const taken = input.args[at] === "--loop" ? 2 : 1;
  const loop = taken === 2 ? input.args[at + 1] : input.args[at]!.slice("--loop=".length);
  if (!loop) throw new Refusal("--loop needs a loop's id or branch.");
  const words = splitWords(input.line ?? "");
  const line = input.line && input.line.slice(0, words[at]!.start) + input.line.slice(words[at + taken - 1]!.end);
  return { ...input, line, args: input.args.toSpliced(at, taken), options: { loop } };
}

/** A loop that was merged meanwhile may have a later id than the one that runs. */
function runningHere(project: string): string | undefined {
  const id = runsIn(project);
  const ids = id ? loopIds(project) : [];
  return id && ids.includes(id) && ids.at(-1) !== id ? id : undefined;
}

async function hostAway(host: Host, worktree: Worktree, loopName: string): Promise<Host> {
  const { homeOf } = await import("../worktree/remove.ts");
  const there = hostIn(projectIn(worktree), host);
  const startLoop: Host["startLoop"] = async (...args) =>
    (await import("./worktree-loop.ts")).resumeInWorktree(there, ...args);
  return Object.assign(there, { away: { checkout: homeOf(host.project, worktree), worktree }, loopName, startLoop });
}
