import { join } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { count, oneLine } from "../core/text/text.ts";
import { hideRecords, locate } from "../git/workspace.ts";
import { listArchives } from "../state/protocol/archive.ts";
import { createProtocolFile, initPlans, initProtocol } from "../state/protocol/init.ts";
import { FILES, isFile } from "../state/protocol/layout.ts";
import { appendProgress } from "../state/protocol/progress.ts";
import { IDEA_SECTIONS, type IdeaSection, currentTask, setCurrentTask, setIdea } from "../state/protocol/sections.ts";
import { stateDocHealth, trimStateDoc } from "../state/protocol/state-doc.ts";
import { createStrikes } from "../state/strikes.ts";
import { readText } from "../system/files.ts";
import { COMMIT_COMMAND } from "./protocol-commit.ts";
import { type Host, type Input, type Subcommand, settingsIn } from "./subcommand.ts";

const LOGS_SHOWN_PER_RUN = 10;

const init: Subcommand = {
  name: "init",
  summary: "Create the state files; existing files are kept",
  options: {
    "--name <name>": "The project's name",
    "--vision <text>": "Its goal, in a sentence",
    "--idea <text>": "The problem that it solves",
    "--plans": "Create the .plans/ layout instead",
  },
  async run(input, host) {
    const [name, vision, problem] = ["name", "vision", "idea"].map((option) => textOption(input, option));
    const facts = { name, vision, problem };
    const { plans } = input.options;
    const files = plans ? initPlans(host.project, settingsIn(host).plansDir, facts) : initProtocol(host.project, facts);
    await hideRecords(await locate(host.project));
    if (!plans) createStrikes(host.project);
    const lines = files.map(({ path, created }) => (created ? `Created ${path}` : `Kept ${path}, which exists`));
    host.print(lines.join("\n"));
    const next = plans
      ? `list features in ${files[0]!.path}, each as { "title": "...", "acceptance": ["..."], "passes": false }`
      : `fill in ${FILES.prd} and list tasks in ${FILES.tasks}`;
    host.print(`Next: ${next}, then start with ${host.prefix} run.`);
  },
};

const task: Subcommand = {
  name: "task",
  summary: "Show or set the current task in tasks.md",
  args: "[text...]",
  run(input, host) {
    if (!isFile(host.project, FILES.tasks)) throw missing(FILES.tasks, host);
    const text = oneLine(wordsOf(input));
    if (!text)
      return host.print(currentTask(host.project) || `No current task. Set one with ${host.prefix} task TEXT.`);
    const { plansDir } = settingsIn(host);
    const previous = setCurrentTask(host.project, text);
    host.print(`Current task: ${text}${previous ? `\nIt was: ${previous}` : ""}`);
    appendProgress(host.project, plansDir, { task: "TASK", action: "Set the task", result: text, files: FILES.tasks });
  },
};

const progress: Subcommand = {
  name: "progress",
  summary: "Add a line to progress.txt",
  args: "<text...>",
  options: { "--task <task>": "The task that it belongs to", "--action <action>": "What was done" },
  run(input, host) {
    const result = oneLine(wordsOf(input));
    if (!result) throw new Refusal(`Say what happened: ${host.prefix} progress TEXT.`);
    const row = {
      task: textOption(input, "task") ?? "MANUAL",
      action: textOption(input, "action") ?? "Update",
      result,
    };
    const { plansDir } = settingsIn(host);
    const append = () => appendProgress(host.project, plansDir, row);
    const file = append() ?? (createProtocolFile(host.project, FILES.progress).created ? append() : undefined);
    if (!file) throw new Refusal(`${FILES.progress} is not a file.`);
    host.print(`Added to ${file}: ${result}`);
  },
};

const idea: Subcommand = {
  name: "idea",
  summary: "Show IDEA.md, or set its sections",
  options: {
    "--problem <text>": "What is wrong today",
    "--user <text>": "Who it is for",
    "--outcome <text>": "What success is",
  },
  run(input, host) {
    const changes = (Object.keys(IDEA_SECTIONS) as IdeaSection[]).flatMap((section) => {
      const text = textOption(input, section);
      return text === undefined ? [] : [{ section, text }];
    });
    if (changes.length === 0) {
      if (!isFile(host.project, FILES.idea)) throw missing(FILES.idea, host);
      return host.print(readText(join(host.project, FILES.idea))?.trimEnd() || `${FILES.idea} is empty.`);
    }
    createProtocolFile(host.project, FILES.idea);
    for (const { section, text } of changes) {
      const previous = setIdea(host.project, section, text);
      host.print(`Set ${IDEA_SECTIONS[section]} in ${FILES.idea}.${previous ? ` It was: ${previous}` : ""}`);
    }
  },
};

const trim: Subcommand = {
  name: "trim",
  summary: "Archive and shorten confucius.md when it is over 200 lines",
  async run(_input, host) {
    const health = stateDocHealth(host.project);
    if (!health) throw missing(FILES.stateDoc, host);
    await hideRecords(await locate(host.project));
    const trimmed = trimStateDoc(host.project);
    host.print(
      trimmed
        ? `Trimmed ${FILES.stateDoc} from ${health.lines} to ${trimmed.lines} lines. The whole of it is in ${trimmed.archived}.`
        : `${FILES.stateDoc} has ${health.lines} of ${health.limit} lines: nothing to trim.`,
    );
  },
};

const archive: Subcommand = {
  name: "archive",
  summary: "List archived state documents and logs",
  run(_input, host) {
    const groups = new Map<string, string[]>();
    for (const file of listArchives(host.project)) {
      const top = file.split("/", RECORDS.archive.split("/").length + 1).join("/");
      if (!groups.get(top)?.push(file)) groups.set(top, [file]);
    }
    const lines = [...groups].flatMap(([top, files]) =>
      files.length > LOGS_SHOWN_PER_RUN ? `${top}/ (${count(files.length, "file")})` : files,
    );
    host.print(lines.join("\n") || "Nothing has been archived.");
  },
};

export const PROTOCOL_COMMANDS: Subcommand[] = [init, task, progress, idea, trim, archive, COMMIT_COMMAND];

/** The text as typed, less the quotes around the whole of it. */
function wordsOf({ args, text }: Input): string {
  return args.length === 1 && /^(["']).*\1$/s.test(text.trim()) ? args[0]! : text;
}

function textOption({ options }: Input, name: string): string | undefined {
  const value = options[name];
  if (typeof value !== "string") return undefined;
  if (oneLine(value) === "") throw new Refusal(`--${name} needs some text.`);
  return value;
}

function missing(file: string, host: Host): Refusal {
  return new Refusal(`This project has no ${file}. ${host.prefix} init creates it.`);
}
