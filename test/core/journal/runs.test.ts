import { describe, expect, test } from "vitest";
import { isUndone, keptWork, movedByHand } from "../../../extensions/core/journal/runs.ts";
import { iterationOf, loopOf } from "../sample-records.ts";

const TASK = { key: "t" };
const changes = [{ path: "a" }];

const start = (number: number, before = "before") => ({ type: "iteration-start", number, before });
const end = (number: number, fields: { worker?: number; [field: string]: unknown } = {}) => ({
  type: "iteration",
  iteration: iterationOf({ number, changes, ...fields }),
  worker: fields.worker,
});
const saved = (fields = {}) => ({
  type: "saved",
  save: { kind: "put-back", snapshot: "saved", paths: ["a"], byHand: false, ...fields },
});
const cutOff = (number: number) => saved({ kind: "cut-off", run: { number, changes } });
/** After it, the file holds the work of these iterations. */
const byHand = (...holders: number[]) => saved({ byHand: true, holders: { a: holders } });
const taskStart = { type: "task-start", task: TASK, redChecks: [] };
const taskSetAside = { type: "task-set-aside", task: TASK };
const resume = { type: "resume" };
const ending = (outcome: string) => ({ type: "end", ending: { outcome } });

function recordAfter(...events: object[]) {
  const loop = loopOf("");
  for (const event of events) loop.add(event);
  return loop.record;
}

test.each([
  ["an iteration", [start(1), end(1)], ["iteration 1 in"]],
  ["one that has not ended", [start(1)], []],
  ["tampering that was put back", [start(1), saved(), end(1)], ["iteration 1 in", "save 1 apart"]],
  ["a trial that lost", [start(1), saved(), end(1, { discarded: true })], ["iteration 1 discarded", "save 1 in"]],
  ["a crash and a resume", [start(1), resume, cutOff(1), start(1), end(1)], ["cut-off 1 in", "iteration 1 in"]],
  ["a worker that lands", [start(1), end(1, { worker: 2 })], ["iteration 1 in"]],
  [
    "a worker that does not land",
    [{ ...saved({ task: "t" }), worker: 2 }, end(1, { worker: 2, task: TASK, discarded: true })],
    ["iteration 1 apart"],
  ],
  ["a change to an ignored file", [saved({ kind: "ignored" })], []],
  [
    "a parked task",
    [end(1), taskStart, end(2, { task: TASK }), saved(), taskSetAside],
    ["iteration 1 in", "iteration 2 set-aside", "save 3 in"],
  ],
  ["a skipped task whose files stay", [taskStart, end(1, { task: TASK }), taskSetAside], ["iteration 1 in"]],
  ["an undo", [end(1), end(2), byHand(1)], ["iteration 1 in", "iteration 2 undone", "save 3 in"]],
  ["an undo and a restore", [end(1), byHand(), byHand(1)], ["iteration 1 in", "save 2 in", "save 2 in"]],
  ["an undo of another file", [end(1), saved({ byHand: true, holders: { b: [] } })], ["iteration 1 in", "save 2 in"]],
])("the runs after %s", (_, events, expected) => {
  const { runs } = recordAfter(...events);
  expect(runs.map(({ kind, number, place }) => `${kind} ${number} ${place}`)).toEqual(expected);
});

test.each([
  ["a trial that lost", [end(1), start(2), saved(), end(2, { discarded: true })]],
  ["a parked task", [end(1), taskStart, end(2), end(3), saved(), taskSetAside]],
])("the save that took out %s names its first iteration", (_, events) => {
  expect(recordAfter(...events).runs.at(-1)).toMatchObject({ kind: "save", setsAsideFrom: 2 });
});

test("a run notes that the files had changed since the last", () => {
  const first = [start(1), end(1, { after: "left" })];
  expect(recordAfter(...first, start(2, "edited"), end(2)).runs[1].gap).toEqual(["left", "edited"]);
  expect(recordAfter(...first, start(2, "left"), end(2)).runs[1].gap).toBeUndefined();
});

test.each([
  ["a crash", [], 1],
  ["an error", [ending("error")], 1],
  ["a stop", [ending("stopped")], undefined],
  ["a resume", [resume], undefined],
  ["the removal of its worktree", [{ type: "worktree-end", how: "removed" }], undefined],
])("the iteration that is still begun after %s", (_, events, expected) => {
  expect(recordAfter(start(1), ...events).trail.begun?.number).toBe(expected);
});

describe("what is asked of the runs", () => {
  test("the kept work has what was cut off, and no trial that lost", () => {
    const record = recordAfter(end(1), end(2, { discarded: true }), cutOff(3), end(3));
    expect(keptWork(record).map(({ number }) => number)).toEqual([1, 3, 3]);
    expect(keptWork(record, 2).map(({ number }) => number)).toEqual([3, 3]);
  });

  test("only the iteration that an undo took out is undone", () => {
    const record = recordAfter(end(1), end(2), byHand(1));
    expect(isUndone(record, 1)).toBe(false);
    expect(isUndone(record, 2)).toBe(true);
  });

  test("files count as moved by hand until the next iteration", () => {
    expect(movedByHand(recordAfter(end(1), byHand(), resume))).toEqual(["a"]);
    expect(movedByHand(recordAfter(end(1), byHand(), resume, end(2)))).toBeUndefined();
  });
});
