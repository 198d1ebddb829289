import { join } from "node:path";
import { isObject } from "../core/input/objects.ts";
import { messageOf } from "../core/input/refusal.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import { orUndefined } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { readJson } from "../system/json.ts";

type Read<T> = (project: string, file: string) => T | undefined;

/** Undefined when the file does not exist. Throws, naming it, when it is not JSON. */
export function readPlanJson(project: string, file: string): unknown {
  return readJson(join(project, file), file);
}

export function readPlanText(project: string, file: string): string | undefined {
  return readText(join(project, file));
}

/** What `check` finds in a file; that it is missing or unreadable is a fault too. */
export function faultsOf<T>(project: string, file: string, read: Read<T>, check: (content: T) => string[]): string[] {
  try {
    const content = read(project, file);
    return content === undefined ? [`${file} is missing. Write it.`] : check(content);
  } catch (error) {
    return [messageOf(error)];
  }
}

/** TASKS.json is a bare list, or has one under `tasks`. */
export function taskItems(json: unknown): unknown[] | undefined {
  const list = isObject(json) ? json.tasks : json;
  return Array.isArray(list) ? list : undefined;
}

/** Undefined when there is no readable list to compare with. */
export function plannedTaskIds(project: string): string[] | undefined {
  const items = taskItems(orUndefined(() => readPlanJson(project, AGENT_FILES.tasks)));
  return items?.filter(isObject).map((task) => String(task.id));
}
