// What tests of task lists, state files and planning have in common.
import type { Answer, Script } from "./model.ts";
import { CLAIM, type Step, write } from "./replies.ts";
import type { Request } from "./requests.ts";

export const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** A task whose verification passes once the file says "good". */
export const makes = (id: string, file: string, more = {}) => ({
  id,
  title: `Make ${file}`,
  status: "pending",
  verification: { command: `grep good ${file} || { echo "error: ${file} is not good"; exit 1; }` },
  ...more,
});
export const good = (file: string) => [write(file, "good\n"), CLAIM];
export const states = (text: string) => JSON.parse(text).map((task: { status: string }) => task.status);

/** The body of one `##` section of the message that began the request's run. */
export function sectionOf({ text }: Pick<Request, "text">, title: string): string {
  const [, after = ""] = text.split(`\n## ${title}\n\n`);
  return after.split(/\n\n## /)[0]!;
}

/** The first line of the task that the request hands over. */
export const taskOf = (request: Request) => sectionOf(request, "Your task").split("\n")[0]!;

export const writeAll = (files: Record<string, string>): Answer => ({
  tools: Object.entries(files).map(([path, content]) => ["write", { path, content }]),
});

/** For each task, by the start of its first line, the steps of each try. The last try serves all later ones too. */
export function perTask(tries: Record<string, Step<Request>[][]>): Script<Request> {
  const counts = new Map<string, number>();
  return (request) => {
    const name = Object.keys(tries).find((start) => taskOf(request).startsWith(start));
    if (name === undefined) throw new Error(`Nothing is scripted for this message:\n${request.text}`);
    if (request.results === 0) counts.set(name, (counts.get(name) ?? 0) + 1);
    const steps = tries[name]![Math.min(counts.get(name)!, tries[name]!.length) - 1]!;
    const step = steps[request.results] ?? "Done.";
    return typeof step === "function" ? step(request) : step;
  };
}
