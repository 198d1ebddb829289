import { expect, test } from "vitest";
import { pickTask } from "../../extensions/tasks/pick.ts";

const task = (id, state = "open", dependsOn = [], priority = Infinity) => ({
  key: id,
  id,
  title: id,
  state,
  dependsOn,
  priority,
});

test.each([
  ["file order", [task("a", "done"), task("b"), task("c")], "b"],
  ["priority before file order", [task("a"), task("b", "open", [], 2), task("c", "open", [], 1)], "c"],
  ["in progress before priority", [task("a", "open", [], 1), task("b", "in-progress")], "b"],
  ["dependencies before all", [task("a", "in-progress", ["b"], 1), task("b")], "b"],
  ["past a failed task and its dependants", [task("a", "failed"), task("b", "open", ["a"]), task("c")], "c"],
  ["a shared id is done when all its tasks are", [task("b", "open", ["a"]), task("a"), task("a", "done")], "a"],
])("picks by %s", (_, tasks, id) => {
  expect(pickTask(tasks).task.id).toBe(id);
});

test.each([
  [[], { kind: "empty" }],
  [[task("a", "done"), task("b", "other")], { kind: "done" }],
  [[task("a", "other")], { kind: "blocked", reason: "No task is open or done. Skipped or of unknown state: a." }],
  [[task("a", "done"), task("b", "failed")], { kind: "blocked", reason: "Failed: b." }],
  [
    [task("a", "failed"), task("b", "open", ["a", "x"]), task("c", "other"), task("d", "open", ["c"])],
    { kind: "blocked", reason: "Failed: a. Waiting: b for a (failed) and x (no such task), d for c (skipped)." },
  ],
])("with nothing to pick: %#", (tasks, expected) => {
  expect(pickTask(tasks)).toEqual(expected);
});
