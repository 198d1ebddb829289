import { expect, test } from "vitest";
import { reviewTaskList } from "../../extensions/tasks/edits/vet-edits.ts";
import { pickTask } from "../../extensions/tasks/pick.ts";
import { startableTasks } from "../../extensions/tasks/side-by-side.ts";
import { readTaskList } from "../../extensions/tasks/task-list.ts";
import { scratch } from "../support/scratch.ts";

const FIRST = "- [ ] T001 Model\n- [ ] T002 Store\n- [ ] T003 Routes\n";
const read = (text: string, name = {}) =>
  readTaskList(scratch({ "tasks.md": text }).dir, { file: "tasks.md", ...name });

test.each([
  ["(depends on T001, T002)", "T001 T002"],
  ["(Depends On t1 and T003)", "T001 T003"],
  ["(**depends on** **T001**, `T002`, and T003)", "T001 T002 T003"],
  ["(depends on T001-T003)", "T001 T002 T003"],
  ["(depends on T001–T002 & T003)", "T001 T002 T003"],
  ["(depends on T001-003)", "T001 T002 T003"],
  ["(depends on T001 through T003)", "T001 T002 T003"],
  ["(depends on T001 (the model), T003 for its routes)", "T001 T003"],
  ["- depends on T002 - see the plan", "T002"],
  ["(after T002)", "T002"],
  ["\n  - **Dependencies**: T001, T003", "T001 T003"],
  ["(depends on the weather)", ""],
  ["(depends on S3)", ""],
  ["(does not depend on T001)", ""],
  ["(T003 depends on T001)", ""],
])("%j", async (words, ids) => {
  const { tasks, warnings } = await read(`${FIRST}- [ ] T004 Service ${words}\n`);
  expect(tasks[3]!.dependsOn.join(" ")).toBe(ids);
  expect(warnings).toEqual([]);
});

test("an unknown id and a circle are named, and their tasks wait", async () => {
  const list = await read("- [ ] T1 A (depends on T2)\n- [ ] T2 B (depends on T1)\n- [ ] T3 C (depends on T9)\n");
  expect(list.warnings).toEqual([
    "Task T3 depends on T9, which does not exist.",
    expect.stringContaining("depend on each other in a cycle"),
  ]);
  expect(pickTask(list.tasks).kind).toBe("blocked");
});

test("workers do not start a task beside one that it depends on", async () => {
  const list = await read("- [ ] T1 [P] A\n- [ ] T2 [P] B (depends on T1)\n- [ ] T3 [P] C\n");
  expect(startableTasks(list, [])).toEqual([list.tasks[0]!.key, list.tasks[2]!.key]);
});

test("a dependency that the agent takes out is put back", async () => {
  const text = `${FIRST}- [ ] T004 Service (depends on T001)\n`;
  const project = scratch({ "tasks.md": text });
  const before = await readTaskList(project.dir, "tasks.md");
  project.write("tasks.md", text.replace(" (depends on T001)", ""));
  await reviewTaskList(project.dir, before, before.tasks[0]!.key);
  expect(project.read("tasks.md")).toBe(text);
});

test("a loop of the first release keeps its tasks as they were", async () => {
  const { tasks } = await read("- [ ] T1 A (depends on T9)\n", { isFirstRelease: true });
  expect(tasks).toMatchObject([{ title: "A (depends on T9)", dependsOn: [] }]);
});
