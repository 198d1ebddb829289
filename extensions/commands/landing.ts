// What becomes of the work in a worktree: merge, pr and discard. It is imported on first use.
import { failureLine } from "../checks/run/run-check.ts";
import { Refusal } from "../core/input/refusal.ts";
import { mustMendByHand } from "../core/journal/branch.ts";
import { isWaiting } from "../core/journal/talk.ts";
import { didItsWork } from "../core/rules/by-name.ts";
import { cap } from "../core/rules/decide.ts";
import { setAsidePlan } from "../history/undo-task.ts";
import { moveFiles } from "../history/undo.ts";
import { accountOf } from "../report/account.ts";
import { typed, wayBack } from "../report/account/steps.ts";
import { unheardLines } from "../report/account/unheard.ts";
import { notVerifiedLines } from "../report/text/summary.ts";
import { waitingEntries, withWaitingLetters } from "../state/inbox.ts";
import { readLastLoop } from "../state/journal.ts";
import { projectIn } from "../state/worktrees.ts";
import { count, names, oneLine, someOf } from "../text/text.ts";
import { withReasons } from "../tree/private/withheld.ts";
import { type Caller, commandsToPass } from "../worktree/commands.ts";
import { type Landed, mergeLoop } from "../worktree/deliver/merge.ts";
import { openPullRequest } from "../worktree/deliver/pull-request.ts";
import { type Held, holding } from "../worktree/open.ts";
import { discardGone, homeOf, keptRef, removeWorktree } from "../worktree/remove.ts";
import type { OpenLoop } from "./finding/open-loops.ts";
import { findLoop, goneLoop, goneRefusal } from "./finding/which-loop.ts";
import { confineAgain } from "./starting/sandbox.ts";
import { keepAdditions } from "./steering/additions.ts";
import { type Host, type Input, callerOf } from "./subcommand.ts";

interface Chosen extends OpenLoop {
  caller: Caller;
  /** A subcommand, as the user must type it to reach this loop. */
  typed(name: string): string;
}

/** Undefined where the loop that is meant has no worktree. */
async function choose(use: "deliver" | "discard", { options }: Input, host: Host): Promise<Chosen | undefined> {
  const { project, prefix } = host;
  const { away: loop } = await findLoop(project, use, options.loop?.toString());
  if (!loop) return undefined;
  return {
    ...loop,
    caller: Object.assign(callerOf(host, homeOf(project, loop.worktree)), { unfinished: Boolean(options.unfinished) }),
    typed: (command) => typed({ prefix, loop: loop.name }, command),
  };
}

function refuseWithoutWorktree({ options }: Input, { project, prefix }: Host): never {
  const given = options.loop?.toString();
  const gone = goneLoop(project, given);
  if (gone) throw goneRefusal(gone, prefix);
  const last = readLastLoop(project);
  const home = !last?.branch.end && last?.job.worktree?.checkout;
  if (home) throw new Refusal(`This is the loop's worktree. Type that in ${home}.`);
  const back = given === undefined && last && wayBack(last);
  if (back) throw new Refusal(`The last loop was discarded. Bring its work back with ${back}, and go on in git.`);
  throw new Refusal(
    `${given === undefined ? "No loop" : `No loop "${oneLine(given, 80)}"`} has a worktree here. --worktree and --background give a loop one.`,
  );
}

/** What `merge` and `pr` share. They run the agent's code, so they keep to the loop's sandbox. */
async function deliver<T>(command: string, chosen: Chosen, host: Host, use: (held: Held) => Promise<T>) {
  const { caller, worktree, record } = chosen;
  refuseUnheard(chosen, command);
  await leaveOutSkipped(chosen);
  const confined = async (held: Held) => {
    if (record.job.settings.sandbox) await confineAgain(host, caller.checkout, worktree, record.job);
    return use(held);
  };
  return holding(caller.checkout, worktree, confined, { say: caller.say });
}

async function remove({ caller, worktree }: Chosen, how: "merged" | "discarded", { tree, tip }: Held): Promise<void> {
  const { journal } = tree;
  // The inbox goes with the worktree, and the journal stays.
  for (const entry of waitingEntries(tree.project, journal.record.talk)) journal.emit(entry);
  for (const line of unheardLines(journal.record)) caller.say(line);
  if (how === "merged") for (const line of await keepAdditions(caller.checkout, journal.record)) caller.say(line);
  for (const sentence of await removeWorktree(caller.checkout, worktree, { how, commit: tip })) caller.say(sentence);
}

function howToMend({ record, worktree, typed }: Chosen, conflicts: string[]): string {
  const resume = `${typed("resume")} ${cap(record)?.resumeWith ?? ""}`.trim();
  const remedy = mustMendByHand(record.job, conflicts)
    ? "Mend it"
    : `${resume} hands it to the agent, or mend it yourself`;
  return `Nothing of yours has changed. ${remedy} in ${worktree.root}. Then merge again.`;
}

function landingLines(landed: Landed, { worktree }: Chosen, wasChecked: boolean): string[] {
  const { onto, commits, updated, deleted, savedIn, withheld, manifests, remarks } = landed;
  const passed = remarks.length > 0 ? "On the merged files:" : "The checks passed on the merged files.";
  const checked = wasChecked ? passed : "Nothing checked the merged files.";
  const lines = [
    `Merged ${worktree.branch} into ${onto}, as ${count(commits, "commit")}. ${checked}`,
    ...remarks,
    updated.length > 0 && `Updated, and still uncommitted: ${names(updated, 20)}.`,
    deleted.length > 0 && `The loop deleted ${names(deleted, 20)}, which you had not committed.`,
    savedIn && `Your versions are saved. To get one back: git restore --source=${savedIn.slice(0, 12)} FILE`,
    withheld.size > 0 && `Written, and left uncommitted: ${withReasons(withheld)}.`,
    manifests.length > 0 && `Reinstall your dependencies, since this changed: ${names(manifests)}.`,
  ];
  return lines.filter((line) => typeof line === "string");
}

/** Work that the user has asked to have changed is not what they mean to take. */
function refuseUnheard({ record, worktree, running, caller, typed }: Chosen, command: string): void {
  const talk = withWaitingLetters(projectIn(worktree), record.talk);
  if (running || caller.unfinished || !isWaiting(talk)) return;
  const waysOn = `${typed("resume")} goes on with that, and ${typed(command)} --unfinished takes the work as it is.`;
  throw new Refusal([...unheardLines({ talk }), waysOn].join("\n"));
}

/** A loop sets a skipped task's unfinished work aside when it goes on. This one may never go on. */
async function leaveOutSkipped({ record, worktree, running, caller }: Chosen): Promise<void> {
  const { task } = record.main;
  const project = projectIn(worktree);
  if (running || !task || !withWaitingLetters(project, record.talk).skipped.some(({ key }) => key === task.key)) return;
  const { restored, why, recovered } = await moveFiles(project, record.id, setAsidePlan(task));
  for (const sentence of recovered) caller.say(sentence);
  if (restored.length > 0) caller.say(`${why}: put back ${count(restored.length, "file")}: ${names(restored, 20)}`);
}

async function merge(input: Input, host: Host) {
  const chosen = (await choose("deliver", input, host)) ?? refuseWithoutWorktree(input, host);
  const { record, caller, running, typed } = chosen;
  if (!running && !didItsWork(record) && !caller.unfinished)
    throw new Refusal(
      `That loop did not finish. ${typed("resume")} goes on with it, and ${typed("merge")} --unfinished takes it as it is.`,
    );
  return deliver("merge", chosen, host, async (held) => {
    const result = await mergeLoop(held, caller);
    if (result.kind !== "landed") {
      const causes =
        result.kind === "red"
          ? result.failures.map(failureLine)
          : [`The loop's work conflicts with your branch in ${someOf(result.paths, 20)}.`];
      host.warn(
        [`Not merged. ${causes.join("\n")}`, howToMend(chosen, result.kind === "red" ? [] : result.paths)].join("\n"),
      );
      return 1;
    }
    for (const line of landingLines(result, chosen, commandsToPass(record).length > 0)) host.print(line);
    for (const line of notVerifiedLines(accountOf(record))) host.print(line);
    await remove(chosen, "merged", held);
    return 0;
  });
}

async function pr(input: Input, host: Host) {
  const chosen = (await choose("deliver", input, host)) ?? refuseWithoutWorktree(input, host);
  const opened = await deliver("pr", chosen, host, (held) => openPullRequest(held, chosen.caller));
  host.print([...notVerifiedLines(accountOf(chosen.record)), opened].join("\n"));
}

async function discard(input: Input, host: Host) {
  const chosen = await choose("discard", input, host);
  if (!chosen) {
    const gone = goneLoop(host.project, input.options.loop?.toString()) ?? refuseWithoutWorktree(input, host);
    return host.print((await discardGone(host.project, gone)).join("\n"));
  }
  const { caller, worktree } = chosen;
  const { id, branch } = worktree;
  await holding(caller.checkout, worktree, (held) => remove(chosen, "discarded", held), {
    anyState: true,
    say: caller.say,
  });
  if ((worktree.start ?? worktree.first) !== worktree.base)
    host.print("The branch's first commit holds the edits that you had not committed.");
  host.print(`Discarded ${branch} and its worktree. To get the work back: git branch ${branch} ${keptRef(id)}`);
}

export const LANDINGS = { merge, pr, discard };
