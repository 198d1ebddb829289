// One task in triage: its text, what the agent said, its proof and its diff, and what the user can do about it.
import { withoutConcerns } from "../../core/replies/concern.ts";
import { withoutMarkers } from "../../core/rules/summaries.ts";
import { BuiltOn } from "../../history/undo-task.ts";
import { taskLabel } from "../../report/account/tasks.ts";
import { proofWords } from "../../report/account/verdicts.ts";
import { oneLine } from "../../text/text.ts";
import { type PiDialogs, cutTo } from "../screen/dialogs.ts";
import type { Action, Desk } from "./desk.ts";
import type { Item, Morning } from "./morning.ts";
import { patchLines, showPages } from "./pages.ts";

const LABEL_WIDTH = 9;
/** With the choice that shows all of a text that was cut. */
const MOST_CHOICES = 5;

/** Each part as rows, the first of which has its label. */
async function partsOf(desk: Desk, item: Item, isTitleCut: boolean): Promise<string[][]> {
  const { title, details, question, judgement, iterations, notes } = item;
  const wordsOf = (closingWords: string) => withoutConcerns(withoutMarkers(closingWords)).trim();
  const said = iterations.map(({ closingWords }) => wordsOf(closingWords)).findLast(Boolean);
  const review = iterations.findLast((iteration) => iteration.review)?.review;
  const parts: [label: string, text: string | false | undefined][] = [
    ["Task", [isTitleCut && title, details.trim()].filter(Boolean).join("\n")],
    ["Question", question],
    ["State", !question && !judgement && item.kind === "needs" && item.says],
    ["Agent", said && oneLine(said) !== oneLine(question ?? "") && said],
    ["Concern", [...new Set(iterations.flatMap(({ concern }) => concern ?? []))].join("\n")],
    ["Proof", judgement && proofWords(judgement)],
    ["Review", review && `${review.verdict}: ${review.reason}`],
    ["You said", notes.join("\n")],
    ["Changed", hasChanges(item) && totalFirst(await desk.read("diff", "--stat", diffOf(item)))],
  ];
  const rowsOf = (label: string, text: string) =>
    desk.dialogs
      .wrap(text.replace(/\n\s*\n/g, "\n"), LABEL_WIDTH)
      .map((row, at) => (at === 0 ? label : "").padEnd(LABEL_WIDTH) + row);
  return parts.flatMap(([label, text]) => (text ? [rowsOf(label, text)] : []));
}

/** In a small window only the first row shows. */
function totalFirst(stat: string): string {
  const rows = stat.split("\n");
  return [rows.at(-1), ...rows.slice(0, -1)].join("\n");
}

const hasChanges = ({ iterations, hasUnfinishedRun }: Item) =>
  hasUnfinishedRun || iterations.some(({ changes }) => changes.length > 0);
const diffOf = ({ name }: Item) => (name === undefined ? "--all" : `--task=${name}`);

/** Every part keeps a row. The longest give up theirs first. */
function shortened(dialogs: PiDialogs, parts: string[][]): string[] {
  const height = dialogs.rowsBeside(MOST_CHOICES);
  const total = (most: number) => parts.reduce((sum, rows) => sum + Math.min(most, rows.length), 0);
  let most = height;
  while (most > 1 && total(most) > height) most--;
  return parts.flatMap((rows) =>
    rows.length <= most ? rows : [...rows.slice(0, most - 1), cutTo(`${rows[most - 1]} …`, dialogs.width)],
  );
}

/** True once the note is given. */
async function askForNote(desk: Desk, { name }: Item, question: string): Promise<boolean> {
  const text = await desk.dialogs.input(question);
  return text !== undefined && desk.run("note", ...(name === undefined ? [] : [`--task=${name}`]), "--", text);
}

/** The work goes first: a skip leaves finished work in place. */
async function drop(desk: Desk, shown: Item, ...flags: string[]): Promise<boolean> {
  // A running loop may have got to the task while its dialog was open.
  const { account, items } = await desk.look();
  const item = items.find(({ key }) => key === shown.key) ?? shown;
  if (account.running && account.now.some(({ task }) => task?.key === item.key)) {
    desk.warn("The agent is at work on this task. Pause or stop the loop, and drop it then.");
    return false;
  }
  if ((item.judgement || hasChanges(item)) && !(await desk.run("undo", `--task=${item.name}`, ...flags))) return false;
  return desk.run("skip", "--", item.name!);
}

function noteChoice({ question, judgement, kind, title }: Item): [label: string, question: string] {
  const task = `"${oneLine(title, 60)}"`;
  if (question) return ["Answer", oneLine(question, 400)];
  if (kind === "dropped") return ["Take it in again", `What should the agent know about ${task}?`];
  return judgement
    ? ["Ask for a change", `What should change in ${task}?`]
    : ["Give it a note", `What should the agent know about ${task}?`];
}

/** Returns when the user has done something about the task, or goes back. */
export async function showTask(desk: Desk, { account }: Morning, item: Item): Promise<void> {
  const { dialogs } = desk;
  const canSteer = !account.record.branch.end;
  const whole = oneLine(`${item.label}: ${taskLabel(item)}`);
  const title = cutTo(whole, dialogs.width);
  const parts = await partsOf(desk, item, title !== whole);
  const body = shortened(dialogs, parts);
  const all = parts.flat().map((text) => ({ text }));
  const [noteLabel, question] = noteChoice(item);
  const showDiff = async () => showPages(dialogs, title, patchLines(await desk.read("diff", diffOf(item))));
  const dropping = (cause: unknown): Action =>
    cause instanceof BuiltOn && cause.tasks.length > 0
      ? ["Drop it, and reopen the tasks that build on it", () => drop(desk, item, "--with-later")]
      : ["Drop it", () => drop(desk, item)];

  for (;;) {
    const trouble = desk.takeTrouble();
    const offered: (Action | false)[] = [
      canSteer && [noteLabel, () => askForNote(desk, item, question)],
      hasChanges(item) && ["See the diff", showDiff],
      all.length > body.length && ["Read it all", () => showPages(dialogs, title, all)],
      canSteer && item.name !== undefined && item.kind !== "dropped" && dropping(trouble?.cause),
      ["Back", async () => true],
    ];
    const choices = offered.filter((choice) => choice !== false);
    const labels = choices.map(([label]) => label);
    const choice = await dialogs.select(title, labels, {
      body: trouble ? [{ text: trouble.text, colour: "warning" }] : body,
    });
    if (choice === undefined || (await choices[choice]![1]())) return;
  }
}
