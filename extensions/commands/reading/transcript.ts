import { basename, join } from "node:path";
import { Refusal } from "../../core/input/refusal.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { type AgentRun, agentRunsIn } from "../../report/account/agent-runs.ts";
import { taskLabel } from "../../report/account/tasks.ts";
import { transcriptFolders } from "../../state/journal-folders.ts";
import { readEntries } from "../../state/journal.ts";
import { readTranscript } from "../../state/transcript.ts";
import { lstatIfThere } from "../../system/file-names.ts";
import { taskCalled } from "../../tasks/pick.ts";
import { count, oneLine } from "../../text/text.ts";
import { chosenLoop } from "../finding/which-loop.ts";
import { type Host, type Input, isInPi } from "../subcommand.ts";

/** Pi shows an answer as one notice, of at most 50 kB. */
const SHOWN_IN_PI = 16_000;
/** What Pi keeps free beside a notice. */
const PI_MARGIN = 4;

export async function printTranscript(input: Input, host: Host): Promise<void> {
  const record = chosenLoop(input, host);
  const runs = chosenRuns(agentRunsIn(readEntries(host.project, record.id)), record, input);
  const { columns } = process.stdout;
  if (isInPi(host)) return host.print(await endOf(textOf(host, record, runs, columns && columns - PI_MARGIN)));
  for await (const text of textOf(host, record, runs, columns)) {
    host.print(text);
    // A slow reader holds this back, so nothing piles up in memory. One that has left ends it.
    if (await new Promise((resolve) => process.stdout.write("", resolve))) return;
  }
}

function chosenRuns(all: AgentRun[], { iterations, mode }: LoopRecord, { args: [given], options }: Input): AgentRun[] {
  if (given !== undefined && options.task !== undefined)
    throw new Refusal("transcript takes an iteration or --task, not both.");
  if (given !== undefined && !/^[1-9]\d*$/.test(given))
    throw new Refusal(`"${oneLine(given, 40)}" is not the number of an iteration. For a task, use --task.`);
  const last = all.at(-1);
  if (!last) {
    const isOlder = iterations.length > 0;
    throw new Refusal(isOlder ? "The release that ran that loop kept no transcripts." : "No agent has run yet.");
  }
  if (options.task !== undefined) {
    if (mode !== "tasks") throw new Refusal("That loop has no task list. Name an iteration instead.");
    const tasks = new Map(all.flatMap(({ round: { task } }) => (task ? [[task.key, task] as const] : [])));
    const { key } = taskCalled([...tasks.values()], String(options.task), "The loop's work so far");
    return all.filter(({ round }) => round.task?.key === key);
  }
  if (given === undefined) return all.filter(({ round }) => round === last.round);
  const runs = all.filter(({ round }) => round.number === Number(given));
  if (runs.length > 0) return runs;
  if (Number(given) <= iterations.length) throw new Refusal(`Iteration ${given} has no transcript.`);
  throw new Refusal(`There is no iteration ${given}; the loop has finished ${count(iterations.length, "iteration")}.`);
}

function titleOf({ round: { number, worker, task, during, iteration }, isReview }: AgentRun): string {
  const parts = [
    number !== undefined && `Iteration ${number}`,
    worker && `worker ${worker}`,
    task && oneLine(taskLabel(task), 40),
    isReview && "the reviewer",
    during && !iteration && "not finished",
  ];
  return `== ${parts.filter(Boolean).join(" · ")}`;
}

async function* textOf({ project }: Host, { id }: LoopRecord, runs: AgentRun[], width?: number) {
  for (const [at, run] of runs.entries()) {
    const paths = transcriptFolders(project, id).map((folder) => join(folder, basename(run.file)));
    const file = paths.find((path) => lstatIfThere(path)?.isFile());
    yield `${at > 0 ? "\n" : ""}${titleOf(run)}`;
    if (file) yield* readTranscript(file, width || undefined);
    yield file ? `== From ${file}` : "Its transcript is gone.";
  }
}

async function endOf(texts: AsyncIterable<string>): Promise<string> {
  let [end, isCut] = ["", false];
  for await (const text of texts) {
    end += `${text}\n`;
    if (end.length <= SHOWN_IN_PI) continue;
    // Half a line would have no bar before it.
    end = end.slice(end.indexOf("\n", end.length - SHOWN_IN_PI) + 1);
    isCut = true;
  }
  return isCut ? `${end}This is only the end. In a terminal, ralph transcript prints all of it.` : end;
}
