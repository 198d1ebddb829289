// The one way to find the loop that a subcommand means: in a worktree, in this project, or in another of its folders.
import { splitWords } from "../../config/words.ts";
import { Refusal } from "../../core/input/refusal.ts";
import { type LoopRecord, isUnfinished } from "../../core/journal/record.ts";
import { likelyPlace } from "../../git/place.ts";
import { jobLine } from "../../report/account/job.ts";
import { aligned } from "../../report/text/lines.ts";
import { isLoopId } from "../../state/journal-folders.ts";
import { lastOwnLoop, loopIds, readLastLoop, readLoop, unfinishedLoop } from "../../state/journal.ts";
import { projectIn } from "../../state/worktrees.ts";
import { orUndefined } from "../../system/errors.ts";
import { load } from "../../system/load.ts";
import { oneLine } from "../../text/text.ts";
import type { Host, Input, Subcommand } from "../subcommand.ts";
import { loopElsewhere } from "./elsewhere.ts";
import { type OpenLoop, openLoops, runsIn } from "./open-loops.ts";

export const LOOP_OPTION = { "--loop <loop>": "Which loop: its id, as log --all lists it, or its branch" };
export const NO_LOOP = "No loop has run in this project yet.";

/** What each subcommand does with a loop decides which one it means. The rest begin something new, or need no loop. */
const USES = {
  look: ["status", "log", "diff", "transcript", "report"],
  move: ["undo", "restore"],
  resume: ["resume"],
  change: ["note", "add", "skip"],
  steer: ["stop", "pause", "strike", "unstrike", "reset", "history"],
  deliver: ["merge", "pr"],
  discard: ["discard"],
  /** They work on this project's files and take no `--loop`, but point to a loop in another folder. */
  files: ["context", "subagent", "task", "progress", "idea", "trim", "archive", "commit"],
};
type Use = keyof typeof USES;

const steers = (use: Use) => use === "steer" || use === "resume" || use === "change";

interface Meant {
  /** It has a worktree. `name` is as `nameNeeded` gives it. */
  away?: OpenLoop & { name: string };
  /** One of the project's own, among them those whose worktrees are gone. Unset for the last. */
  id?: string;
}

/** `given` is what follows `--loop`. Throws a Refusal when several fit. */
export async function findLoop(project: string, use: Use, given?: string): Promise<Meant> {
  const open = await openLoops(project);
  const fitting =
    given === undefined ? byDefault(project, open, use) : open.filter(({ record }) => isCalled(record, given));
  const records = fitting.map(({ record }) => record);
  // A bare `discard` must not take a loop that has its worktree in place of a later one that has lost it.
  const gone = use === "discard" && goneLoop(project, given);
  if (gone && records.some(({ id }) => id <= gone.id)) records.push(gone);
  if (records.length > 1)
    throw whichOne(records, use === "move" || use === "steer" || use === "resume" ? "are running" : "are not merged");
  const [away] = fitting;
  if (away) return { away: { ...away, name: nameNeeded(project, open, away) } };
  if (given === undefined) return { id: use === "look" ? runningHere(project) : undefined };
  const named = isLoopId(given) ? undefined : orUndefined(() => readLastLoop(project, (own) => isCalled(own, given)));
  return { id: named?.id ?? given };
}

function isCalled({ id, job }: LoopRecord, given: string): boolean {
  return [id, job.worktree?.branch, job.worktree?.branch.replace(/^ralph./, "")].includes(given);
}

/** None when a loop of the checkout's own is meant. */
function byDefault(project: string, all: readonly OpenLoop[], use: Use): readonly OpenLoop[] {
  if (use === "deliver" || use === "discard") return all;
  const open = all.filter(({ worktree }) => likelyPlace(project).prefix.startsWith(worktree.prefix));
  if (open.length === 0 || runsIn(project)) return [];
  // One that has ended can be changed as well as one that runs, and their tasks may have the same ids.
  if (use === "change" && open.length > 1) return open;
  const running = open.filter((loop) => loop.running);
  if (running.length > 0) return use === "look" ? running.slice(-1) : running;
  const last = open.at(-1)!;
  const ownId = use === "look" ? loopIds(project).at(-1) : orUndefined(() => lastOwnLoop(project))?.id;
  // A pause or a strike after a finished loop is for the next one.
  return last.record.id > (ownId ?? "") && (use !== "steer" || isUnfinished(last.record)) ? [last] : [];
}

/** A loop that was merged meanwhile may have a later id than the one that runs. */
function runningHere(project: string): string | undefined {
  const id = runsIn(project);
  const ids = id ? loopIds(project) : [];
  return id && ids.includes(id) && ids.at(-1) !== id ? id : undefined;
}

/** What `--loop` must be given for this loop to be meant. Empty when it is meant anyway. */
export function nameNeeded(checkout: string, open: readonly OpenLoop[], { worktree }: OpenLoop): string {
  return open.length === 1 && byDefault(checkout, open, "look").length > 0 ? "" : worktree.branch;
}

function whichOne(records: readonly LoopRecord[], state: string): Refusal {
  const rows = aligned(records.map(({ job }) => [`  --loop ${job.worktree?.branch}`, oneLine(jobLine(job), 60)]));
  return new Refusal([`Several loops ${state}. Say which:`, ...rows].join("\n"));
}

/** The last loop whose worktree someone has removed, and that is not discarded yet. Call `findLoop` first. */
export function goneLoop(project: string, given?: string): LoopRecord | undefined {
  const isMeant = (record: LoopRecord) => given === undefined || isCalled(record, given);
  return orUndefined(() => readLastLoop(project, (record) => record.branch.end?.how === "removed" && isMeant(record)));
}

export function goneRefusal({ id, job }: LoopRecord, prefix: string): Refusal {
  return new Refusal(
    `The worktree of ${job.worktree?.branch} is gone. Its commits are on that branch, to go on with in git. ${prefix} discard --loop ${id} clears the loop away.`,
  );
}

/** The same subcommand, which also takes `--loop`, and runs where the loop that is meant keeps its records. */
export function findingItsLoop(command: Subcommand): Subcommand {
  const { name } = command;
  const use = (Object.keys(USES) as Use[]).find((key) => USES[key].includes(name));
  if (!use) return command;
  const withOption = use === "files" ? command : { ...command, options: { ...command.options, ...LOOP_OPTION } };
  // These act on the checkout, and call `findLoop` from there.
  if (use === "deliver" || use === "discard") return withOption;
  return {
    ...withOption,
    async run(typed, typedHost) {
      const { input, host } = await aim(command, use, typed, typedHost);
      // Steering reaches a running loop from anywhere in its work tree, but `history` reads this folder's strikes.
      const reach = { onlyLooks: use === "look", steers: steers(use) && name !== "history" };
      const { above, pointer } = (await loopElsewhere(name, reach, input, host)) ?? {};
      if (!pointer) return command.run(input, host);
      try {
        const code = await command.run(input, above ? hostIn(above, host) : host);
        // A patch or JSON stays as it is.
        if (name === "log" || (name === "status" && !input.options.json)) host.print(pointer);
        else host.warn(pointer);
        return code;
      } catch (error) {
        throw error instanceof Refusal ? new Refusal(`${error.message}\n${pointer}`) : error;
      }
    },
  };
}

/** Leaves `--loop` as an id, or unset for the last loop of the host's project. */
async function aim({ name, ownFlags }: Subcommand, use: Use, typed: Input, host: Host) {
  if (use === "files" || (name === "log" && typed.options.all)) return { input: typed, host };
  const input = ownFlags ? withoutLoopFlag(typed) : typed;
  const { project, prefix } = host;
  const given = input.options.loop?.toString();
  const { away, id } = await findLoop(project, use, given);
  const aimedAt = (loop?: string): Input => ({ ...input, options: { ...input.options, loop } });
  if (away) return { input: aimedAt(given && away.record.id), host: await hostAway(host, away) };
  const gone = name === "resume" && !runsIn(project) && goneLoop(project, given);
  if (
    gone &&
    (given !== undefined || (gone.id === loopIds(project).at(-1) && !orUndefined(() => unfinishedLoop(project))))
  )
    throw goneRefusal(gone, prefix);
  if (given !== undefined && steers(use) && id !== (runsIn(project) ?? lastOwnLoop(project)?.id))
    throw new Refusal(`"${oneLine(given, 80)}" is no loop that runs or can go on; ${prefix} status lists those.`);
  return { input: aimedAt(id), host };
}

/** The record of the loop that `findingItsLoop` has aimed a subcommand at. */
export function chosenLoop({ options }: Pick<Input, "options">, { project, prefix }: Host): LoopRecord {
  const id = options.loop?.toString();
  const record = id === undefined ? readLastLoop(project) : loopIds(project).includes(id) && readLoop(project, id);
  if (record) return record;
  throw new Refusal(id === undefined ? NO_LOOP : `There is no loop "${id}"; ${prefix} log --all lists them.`);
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

/** The host, as it would be in another project. It inherits, since reading `signal` takes Ctrl+C over. */
function hostIn(project: string, host: Host): Host {
  return Object.assign(Object.create(host) as Host, { project, typedIn: host.typedIn ?? host.project });
}

async function hostAway(host: Host, { worktree, name }: NonNullable<Meant["away"]>): Promise<Host> {
  const { homeOf } = await load(() => import("../../worktree/remove.ts"));
  const there = hostIn(projectIn(worktree), host);
  const startLoop: Host["startLoop"] = async (...args) =>
    (await load(() => import("../starting/worktree-loop.ts"))).resumeInWorktree(there, ...args);
  return Object.assign(there, {
    away: { checkout: homeOf(host.project, worktree), worktree },
    loopName: name,
    startLoop,
  });
}
