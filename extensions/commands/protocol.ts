import { join } from "node:path";
import { Refusal } from "../core/input/refusal.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { commit } from "../git/commit/commit.ts";
import { uncommittedInProject } from "../git/status.ts";
import { hideRecords, locate, openWorkspace } from "../git/workspace.ts";
import { listArchives } from "../state/protocol/archive.ts";
import { createProtocolFile, initPlans, initProtocol } from "../state/protocol/init.ts";
import { FILES, isFile, isStateFile, progressFile } from "../state/protocol/layout.ts";
import { appendProgress } from "../state/protocol/progress.ts";
import { IDEA_SECTIONS, type IdeaSection, currentTask, setCurrentTask, setIdea } from "../state/protocol/sections.ts";
import { stateDocHealth, trimStateDoc } from "../state/protocol/state-doc.ts";
import { createStrikes } from "../state/strikes.ts";
import { readText } from "../system/files.ts";
import { count, oneLine, someOf } from "../text/text.ts";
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
    const text = oneLine(input.text);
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
    const result = oneLine(input.text);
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

/** A verdict on the work, like a failed check; bad input is a Refusal. */
const NOT_COMMITTED = 1;

const checkpoint: Subcommand = {
  name: "commit",
  summary: "Commit, unless code changed and the state files did not",
  options: { "-m, --message <message>": "The commit message" },
  async run({ options }, host) {
    const message = typeof options.message === "string" ? options.message : `Checkpoint ${new Date().toISOString()}`;
    if (message.trim() === "") throw new Refusal("--message needs some text.");
    const { plansDir } = settingsIn(host);
    const { repo, place } = await openWorkspace(host.project);
    if (!repo) throw new Refusal("This project is not in a git repository.");

    const changed = await uncommittedInProject(repo);
    if (changed.length === 0) return host.print("Nothing to commit.");
    const code = changed.filter((path) => !isStateFile(path, plansDir) && !path.startsWith(".ralph/"));
    const stateDoc = isFile(host.project, FILES.stateDoc) ? [FILES.stateDoc] : [];
    const memory = [progressFile(host.project, plansDir) ?? [], stateDoc].flat();
    const stale = code.length > 0 ? memory.filter((file) => !changed.includes(file)) : [];

    if (code.length > 0 && stale.length === memory.length) {
      const remedy =
        memory.length === 0
          ? `the project has no ${FILES.progress} or ${FILES.stateDoc}. ${host.prefix} init creates them`
          : `git shows no change to ${memory.join(" or ")}. Record the work first, with ${host.prefix} progress TEXT`;
      host.warn(`Not committed: ${someOf(code)} changed, but ${remedy}.`);
      return NOT_COMMITTED;
    }
    const paths = changed.map((path) => place.prefix + path);
    const result = await commit(repo, paths, message, { signal: host.signal });
    if ("nothing" in result) return host.print("Nothing to commit.");
    if ("failed" in result) {
      host.warn(`Not committed: ${result.failed}`);
      return NOT_COMMITTED;
    }
    host.print(`Committed ${count(paths.length, "file")}: ${someOf(changed)}`);
    if (stale.length > 0) host.warn(`${stale.join(" and ")} did not change with the code.`);
  },
};

export const PROTOCOL_COMMANDS: Subcommand[] = [init, task, progress, idea, trim, archive, checkpoint];

function textOption({ options }: Input, name: string): string | undefined {
  const value = options[name];
  if (typeof value !== "string") return undefined;
  if (oneLine(value) === "") throw new Refusal(`--${name} needs some text.`);
  return value;
}

function missing(file: string, host: Host): Refusal {
  return new Refusal(`This project has no ${file}. ${host.prefix} init creates it.`);
}
