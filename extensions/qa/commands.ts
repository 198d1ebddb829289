import type { QaSettings } from "../core/journal/settings.ts";
import { type Task, isUiTask } from "../core/project/task.ts";
import { orUndefined } from "../system/errors.ts";
import { shellQuote } from "../system/process/programs.ts";
import { commandsForFiles, projectCommands } from "./manifests.ts";
import { type QaConfig, readQaConfig, readUiSpec, startCommand } from "./project-files.ts";

/** The commands that run the tests of a task and its files; with neither, those of the whole project. */
export function testCommands(
  project: string,
  settings: QaSettings,
  config: QaConfig,
  task?: Task,
  files: string[] = [],
): string[] {
  if (settings.test) return [settings.test];
  const configured = Object.entries(config.test_commands ?? {}).filter(([, command]) => command.trim() !== "");
  const forTags = (tags: string[]) =>
    configured.filter(([tag]) => tags.includes(tag.toLowerCase())).map(([, command]) => command);
  const all = configured.map(([, command]) => command);
  const sources = [
    () => (task ? forTags(isUiTask(task) ? [...task.tags, "frontend"] : task.tags) : all),
    () => forTags(["default"]),
    () => commandsForFiles(project, files),
    () => projectCommands(project),
  ];
  return [...new Set(sources.reduce<string[]>((found, source) => (found.length > 0 ? found : source()), []))];
}

/** One line that runs all of the project's tests. A file that cannot be read gives none. */
export function wholeTestCommand(project: string, settings: QaSettings): string | undefined {
  const commands = orUndefined(() => testCommands(project, settings, readQaConfig(project))) ?? [];
  return commands.length > 1 ? commands.map((command) => `(${command})`).join(" && ") : commands[0];
}

/** Every command from project files that QA may run. Throws a Refusal for a broken qa_config.json or UI_SPEC.json. */
export function qaCommands(project: string, settings: QaSettings): string[] {
  const config = readQaConfig(project);
  const commands: string[] = [];
  if (config.layers?.test_execution !== false) {
    commands.push(...testCommands(project, settings, config));
    if (!settings.test && !config.test_commands?.default) commands.push(...projectCommands(project));
  }
  if (config.layers?.visual_semantic !== false) commands.push(...appCommands(project, settings));
  return [...new Set(commands)];
}

/** The commands that `inspectApp` may run. Throws a Refusal for a broken UI_SPEC.json. */
export function appCommands(project: string, settings: QaSettings): string[] {
  const start = startCommand(settings, readUiSpec(project));
  return [...(start ? [start] : []), ...(settings.browser ? [shellQuote(settings.browser)] : [])];
}
