// What all the sections of a message are made with.
import type { TaskName } from "../core/journal/iteration.ts";
import type { LaneView } from "../core/journal/lanes.ts";
import { renderTemplate } from "../system/templates.ts";
import { clip, oneLine, someOf } from "../text/text.ts";

/** A lane, with the task that it is told of, which need not have been started yet. */
export interface Briefed extends LaneView {
  task?: TaskName & { redChecks?: string[] };
}

export const wording = (name: string, values?: Record<string, string>) =>
  renderTemplate(`loop/${name}.md`, values).trim();
export const section = (title: string, body: string | undefined) => (body ? `## ${title}\n\n${body}` : "");
export const bullets = (lines: readonly string[], maxBytes = Infinity) =>
  clip(lines.map((line) => `- ${line}`).join("\n"), maxBytes);
/** The names, and a last line on how many of `total` they leave out. */
export const andMore = (names: readonly string[], total: number) =>
  total > names.length ? [...names, `and ${total - names.length} more`] : names;
export const titleOf = ({ id, title }: Omit<TaskName, "key">) => (id === null ? title : `${id}: ${title}`);
export const someFiles = (paths: readonly string[]) => clip(oneLine(someOf(paths, 12)), 250);
