// The morning in one place: a loop's tasks, and what to do next.
import { openLoops, runsIn } from "../../commands/finding/open-loops.ts";
import type { Host } from "../../commands/subcommand.ts";
import { splitWords } from "../../config/words.ts";
import { isWaiting } from "../../core/journal/talk.ts";
import { didItsWork } from "../../core/rules/by-name.ts";
import { accountOf } from "../../report/account.ts";
import { taskLabel, tasksDone } from "../../report/account/tasks.ts";
import { orUndefined } from "../../system/errors.ts";
import { count, oneLine, someOf } from "../../text/text.ts";
import { type BodyLine, MOST_OPTIONS, type PiDialogs, cutTo } from "../screen/dialogs.ts";
import { type Action, Desk } from "./desk.ts";
import { type Browsing, browse, rowsOf } from "./list.ts";
import { type Morning, readMorning } from "./morning.ts";
import { showTask } from "./task.ts";

const LOOK_EVERY_MS = 500;

/** False when there is no loop. */
export async function triage(host: Host, dialogs: PiDialogs, given?: string): Promise<boolean> {
  const open = given === undefined ? (await openLoops(host.project)).toReversed().slice(0, MOST_OPTIONS) : [];
  let meant = given;
  if (open.length > 1) {
    const lines = open.map(
      ({ record, running }) =>
        `${record.job.worktree?.branch} · ${accountOf(record, { prefix: host.prefix, running }).title}`,
    );
    const choice = await dialogs.select(
      "Which loop?",
      lines.map((line) => cutTo(oneLine(line), dialogs.width)),
    );
    if (choice === undefined) return true;
    meant = open[choice]!.record.id;
  }

  let morning = await readMorning(host, meant);
  if (!morning) return false;
  const desk = new Desk(host, dialogs, morning.account.record.id);
  while (!(await showList(desk, morning))) morning = await desk.look();
  return true;
}

/** True when the triage is over. The list of a running loop closes at its end, to be shown anew. */
async function showList(desk: Desk, morning: Morning): Promise<boolean | void> {
  const { dialogs } = desk;
  const { account, items, project } = morning;
  const actions = actionsOn(desk, morning);
  const room = MOST_OPTIONS - actions.length;
  const shown = items.length > room ? items.slice(0, room - 1) : items;
  const choices: Action[] = [
    ...rowsOf(shown, dialogs.width).map((row, at): Action => [row, () => showTask(desk, morning, shown[at]!)]),
    ...(shown.length < items.length ? [[`All ${items.length} tasks`, () => showAll(desk)] satisfies Action] : []),
    ...actions,
  ];

  if (choices.length === 0) choices.push(["Close", async () => true]);

  const ended = new AbortController();
  const look = () => orUndefined(() => runsIn(project)) !== account.record.id && ended.abort();
  const timer = account.running ? setInterval(look, LOOK_EVERY_MS) : undefined;
  const labels = choices.map(([label]) => label);
  const choice = await dialogs
    .select(oneLine(account.headline), labels, { body: leadOf(desk, morning), until: ended.signal })
    .finally(() => clearInterval(timer));
  return choice === undefined ? !ended.signal.aborted : choices[choice]![1]();
}

/** Why the loop ended, until the user has changed what that was about. */
function stateOf({ account, tally }: Morning): (string | undefined)[] {
  const { running, progress, reason, record } = account;
  const done = tally && tasksDone(tally);
  if (running) return [done, "This list renews itself when the loop ends. Esc leaves it running."];
  if (record.branch.end) return [progress, reason];
  if (isWaiting(record.talk)) return [done, "Resume gives the agent what you asked for."];
  return record.talk.listChanged && record.ending?.outcome === "blocked" ? [done, tally?.reason] : [progress, reason];
}

/** What the rows do not say: what just went wrong, or else how the loop stands. */
function leadOf(desk: Desk, morning: Morning): BodyLine[] {
  const { groups } = morning.account;
  const trouble =
    desk.takeTrouble()?.text ?? groups.find(({ kind }) => kind === "needs")?.rows.find(({ about }) => !about)?.says;
  const rows = desk.dialogs.wrap(oneLine(trouble ?? stateOf(morning).filter(Boolean).join(" · "), 1000));
  return rows
    .slice(0, desk.dialogs.rowsBeside(MOST_OPTIONS))
    .map((text) => ({ text, colour: trouble ? "warning" : "muted" }));
}

async function showAll(desk: Desk): Promise<void> {
  const place: Browsing = { from: 0 };
  for (;;) {
    const morning = await desk.look();
    const item = await browse(desk.dialogs, morning.items, place);
    if (!item) return;
    await showTask(desk, morning, item);
  }
}

function actionsOn(desk: Desk, morning: Morning): Action[] {
  const { account, items, hasWorktree } = morning;
  const { record, running, steps } = account;
  if (record.branch.end) return [];
  const hasWork = steps.some(({ verb }) => verb === "resume") || items.some(({ kind }) => kind === "open");
  const flags = running ? undefined : record.ending?.resumeWith;
  const isSpent = flags !== undefined && record.ending?.outcome === "limit";
  // A loop in this session needs the screen, and Esc.
  const resume = (words: string[]) => async () => (await desk.run("resume", ...words)) && !hasWorktree;
  const canDeliver = hasWorktree && !running;
  const offered: (Action | false)[] = [
    record.mode === "tasks" && ["Add a task", () => addTask(desk)],
    (running ? record.paused : hasWork && !isSpent) && ["Resume", resume([])],
    flags !== undefined && [`Resume with ${oneLine(flags)}`, resume(splitWords(flags).map(({ text }) => text))],
    canDeliver && ["Merge", () => deliver(desk, morning, "merge")],
    canDeliver && ["Open a pull request", () => deliver(desk, morning, "pr")],
  ];
  return offered.filter((action) => action !== false);
}

async function addTask(desk: Desk): Promise<void> {
  const text = await desk.dialogs.input("The new task:");
  if (text !== undefined) await desk.run("add", "--", text);
}

/** It asks first where work is left behind, and before anything is pushed. */
async function deliver(desk: Desk, { account, items }: Morning, verb: "merge" | "pr"): Promise<boolean> {
  const left = items
    .filter(({ judgement, kind }) => !judgement && kind !== "dropped")
    .map((item) => oneLine(taskLabel(item), 40));
  const { talk } = account.record;
  const unfinished =
    (left.length > 0 && `${count(left.length, "task is", "tasks are")} not done: ${someOf(left, 4)}.`) ||
    (isWaiting(talk) && "No agent has had your last note.") ||
    (!didItsWork(account.record) && "The loop did not finish.");
  const doubts = [unfinished, verb === "pr" && "The work is pushed to your remote."].filter(Boolean).join(" ");
  const goOn = verb === "merge" ? "Merge it as it is" : "Push it as it is";
  if (doubts && (await desk.dialogs.select(doubts, ["Back", goOn])) !== 1) return false;
  return desk.run(verb, ...(unfinished ? ["--unfinished"] : []));
}
