import { expect, test } from "vitest";
import { elapsedMs } from "../../../extensions/core/journal/record.ts";
import { loopOf, tally } from "../sample-records.ts";

const EVENTS = {
  end: { type: "end", ending: { outcome: "stopped" } },
  undo: { type: "saved", save: { byHand: true, paths: [] } },
  work: { type: "warning", text: "" },
};

test.each([
  ["runs", "work 10", 100],
  ["stops at the end", "end 10", 10],
  ["stands during a pause", "pause 10, work 20", 10],
  ["goes on after a pause", "pause 10, undo 20, unpause 70", 40],
  ["goes on after a resume", "end 10, resume 70", 40],
  ["leaves out the time after a crash", "work 10, resume 70", 40],
  ["is not moved by an undo after a crash", "work 10, undo 60, resume 70", 40],
  ["leaves out a pause that ended in a crash", "pause 10, resume 70", 40],
  ["never runs backward", "work 50, work 20", 130],
])("the clock %s", (_, history, expected) => {
  const loop = loopOf("");
  for (const [type, time] of history.split(", ").map((step) => step.split(" ")))
    loop.add(EVENTS[type] ?? { type }, Number(time));
  expect(elapsedMs(loop.record, 100)).toBe(expected);
});

test("what a crashed iteration spent still counts, and so do the notes", () => {
  const usage = { type: "usage", tokens: 10, costUsd: 1 };
  const open = { type: "iteration-start", number: 1, before: "a" };
  const loop = loopOf("").add({ type: "note", text: "old" }).add({ type: "notes-cleared" });
  loop.add(open).add(usage).add({ type: "note", text: "new" }).add({ type: "resume" }).add(open).add(usage);
  expect(loop.record).toMatchObject({ tokens: 20, costUsd: 2, modelCalls: 2, main: { open: { tokens: 10 } } });
  expect(loop.record.talk.notes).toMatchObject([{ text: "new" }]);
});

test("the files in place follow kept iterations and the winner", () => {
  const loop = loopOf("--score s").baseline().play({ after: "kept", score: 1 }, { score: 0, discarded: true });
  expect(loop.record).toMatchObject({ snapshot: "kept", standing: { score: 1 } });
  loop.add({ type: "winner", number: 2, snapshot: "won" });
  expect(loop.record).toMatchObject({ snapshot: "won", standing: { score: 0 }, winner: 2 });
});

test("a task keeps its first iteration when it is reworded, and one that the list cannot mark is tried again on resume", () => {
  const start = (key, was) => ({ type: "task-start", task: { key }, was, redChecks: [] });
  const fail = (key, stored) => ({ type: "task-failed", task: { key }, stored, tasks: tally(0, 2) });
  const loop = loopOf("--tasks").add(start("a")).play({}).add(start("b", "a"));
  expect(loop.record.main.task).toMatchObject({ key: "b", firstIteration: 1 });
  expect(loop.add(fail("b", true)).add(start("c")).record.main.task).toMatchObject({ firstIteration: 2 });
  expect(loop.add(fail("c", false)).add({ type: "resume" }).record.failedTasks).toMatchObject([{ key: "b" }]);
});

test.each(["resume", "unpause"])("a loop counts as undone until the next %s", (type) => {
  const loop = loopOf("").add(EVENTS.undo);
  expect([loop.record.undone, loop.add({ type }).record.undone]).toEqual([true, false]);
});

test("a reply with no figures does not spoil the totals", () => {
  const usage = (tokens, costUsd) => ({ type: "usage", tokens, costUsd });
  const { record } = loopOf("").add(usage(5, 1)).add(usage(NaN, NaN)).add(usage(7, 2));
  expect(record).toMatchObject({ tokens: 12, costUsd: 3, modelCalls: 3 });
});
