import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { markTask } from "../../extensions/tasks/edits/mark.ts";
import { reviewTaskList } from "../../extensions/tasks/edits/vet-edits.ts";
import { viewTasks } from "../../extensions/tasks/view.ts";
import { median } from "./measure.ts";

const each = (titles: string[], write: (title: string, index: number) => string) => titles.map(write).join("");

export const LIST_FORMATS: Record<string, [file: string, write: (titles: string[]) => string]> = {
  "Markdown list": ["TODO.md", (titles) => each(titles, (title) => `- [ ] ${title}\n  - [ ] Test it\n`)],
  "Markdown headings": [
    "TODO.md",
    (titles) => each(titles, (title, index) => `### Task ${index}: ${title}\n- [ ] Build it\n- [ ] Test it\n\n`),
  ],
  "Markdown table": [
    "TODO.md",
    (titles) => `| Task | Done |\n|---|---|\n${each(titles, (title) => `| ${title} | [ ] |\n`)}`,
  ],
  JSON: [
    "prd.json",
    (titles) =>
      JSON.stringify(
        titles.map((title, id) => ({ id, title, passes: false })),
        null,
        2,
      ),
  ],
  YAML: ["tasks.yaml", (titles) => `tasks:\n${each(titles, (title) => `  - title: ${title}\n    completed: false\n`)}`],
};

/** Milliseconds of CPU, for each size, to read an uncached list, tick its next task, review that and read it again. */
export async function measureList(format: string, sizes: number[], rounds: number): Promise<number[]> {
  const [file, write] = LIST_FORMATS[format]!;
  const project = mkdtempSync(join(tmpdir(), "ralph-bench-"));
  const timed = async (size: number, round: number) => {
    writeFileSync(join(project, file), write(Array.from({ length: size }, (_, at) => `Add part ${round}.${at}`)));
    const before = process.cpuUsage();
    const { list, next } = await viewTasks(project, file);
    await markTask(project, file, next!.key, "done", { now: new Date() });
    await reviewTaskList(project, list, next!.key);
    const { tally } = await viewTasks(project, file);
    if (tally.total !== size || tally.done !== 1) throw new Error(`${format} was misread: ${JSON.stringify(tally)}`);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  };
  try {
    const times = sizes.map((): number[] => []);
    for (let round = 0; round < rounds; round++)
      for (const [index, size] of sizes.entries()) times[index]!.push(await timed(size, round));
    return times.map(median);
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
}
