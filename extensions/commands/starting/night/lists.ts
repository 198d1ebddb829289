// Which task list a night works on.
import { Refusal } from "../../../core/input/refusal.ts";
import { talkByList } from "../../../state/inbox.ts";
import { isSameFile } from "../../../system/given-path.ts";
import { unfinishedLists } from "../../../tasks/choose-list.ts";
import { count, oneLine } from "../../../text/text.ts";
import { unsettledLoops } from "../../finding/open-loops.ts";
import { typed } from "../../../report/account/steps.ts";
import type { Dialogs, Host } from "../../subcommand.ts";
import { readConfig } from "../../../config/config-file.ts";
import { openTasksIn } from "./evening.ts";

/** With the choice that names a file, they fit a small window. */
const LISTS_OFFERED = 9;

export const listLine = (file: string, open: number) => `${oneLine(file)}, ${count(open, "open task")}`;

/** Until a loop is merged, the user's list still shows its tasks as open, and a second night would do them all again. */
async function loopsOn(project: string) {
  const loops = await unsettledLoops(project);
  return (file: string) =>
    loops.find(({ record: { job } }) => job.tasksFile && isSameFile(project, job.tasksFile, file));
}

export async function refuseTaken({ project, prefix }: Host, file: string): Promise<void> {
  const { worktree, running } = (await loopsOn(project))(file) ?? {};
  if (running === undefined) return;
  const [triage, end] = ["triage", running ? "stop" : "discard"].map((verb) =>
    typed({ prefix, loop: worktree?.branch }, verb),
  );
  const state = running ? "is at work on" : "is not merged, and has worked on";
  throw new Refusal(
    `The loop ${worktree?.branch ?? "in this folder"} ${state} ${oneLine(file)}. ${triage} goes through its tasks, and ${end} ${running ? "ends" : "drops"} it.`,
  );
}

/** The unfinished ones. Those that another loop has in hand count only if there is no other. */
export async function listsForTonight(project: string): Promise<string[]> {
  const lists = await unfinishedLists(project, readConfig(project).settings.plansDir);
  // A note may have reopened a task that the list still shows as done.
  for (const file of talkByList(project).keys())
    if (!lists.includes(file) && (await openTasksIn(project, file).catch(() => [])).length > 0) lists.push(file);
  const loopOn = await loopsOn(project);
  const free = lists.filter((file) => !loopOn(file));
  return free.length > 0 ? free : lists.slice(0, 1);
}

export async function askForList(project: string, dialogs: Dialogs): Promise<string | undefined> {
  const lists = (await listsForTonight(project)).slice(0, LISTS_OFFERED);
  const lineFor = (file: string) =>
    openTasksIn(project, file).then(
      (open) => listLine(file, open.length),
      () => `${oneLine(file)}, which cannot be read`,
    );
  const choice = await dialogs.select("Which task list?", [...(await Promise.all(lists.map(lineFor))), "Another file"]);
  return choice === undefined ? undefined : (lists[choice] ?? dialogs.input("The task list's path:"));
}
