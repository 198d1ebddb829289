import { expect, test } from "vitest";
import { nextStep } from "../../../extensions/core/rules/next-step.ts";
import { loopOf } from "../sample-records.ts";

const STOP = { outcome: "stopped", reason: "After this iteration." };
const INTERRUPT = { outcome: "stopped", reason: "At once." };
const BUSY = { isBusy: true, isInSecondRound: false };
const IDLE = { isBusy: false, isInSecondRound: false };
const UNPROVEN = { number: 1 };
const COMPLETE = expect.objectContaining({ outcome: "complete" });
const LIMIT = expect.objectContaining({ outcome: "limit" });

const after = (result, flags = "") => loopOf(`--check t ${flags}`).baseline().play(result).record;
const RECORDS = {
  open: () => after({}),
  done: () => after({ claimed: true, green: true }),
  capped: () => after({}, "--max 1"),
  edited: () => after({ usersPaths: ["a"] }),
  editedInTrial: () => after({ usersPaths: ["a"], discarded: true, before: "start" }),
};

test.each([
  ["open", {}, { kind: "iterate" }],
  ["open", { workers: BUSY }, { kind: "iterate" }],
  ["open", { isPaused: true }, { kind: "pause" }],
  ["open", { isPaused: true, workers: BUSY }, { kind: "wait" }],
  ["open", { isPaused: true, stopping: STOP }, { kind: "end", ending: STOP }],
  ["open", { stopping: STOP, workers: BUSY }, { kind: "wait" }],
  ["open", { stopping: STOP, workers: IDLE }, { kind: "end", ending: STOP }],
  ["open", { stopping: STOP, interruption: INTERRUPT }, { kind: "end", ending: INTERRUPT }],
  ["done", {}, { kind: "end", ending: COMPLETE }],
  ["done", { interruption: INTERRUPT }, { kind: "end", ending: COMPLETE }],
  ["done", { workers: BUSY }, { kind: "wait", cutOff: COMPLETE }],
  ["done", { unheard: true }, { kind: "iterate" }],
  ["done", { unproven: UNPROVEN }, { kind: "iterate", unproven: UNPROVEN }],
  ["done", { unproven: UNPROVEN, stopping: STOP }, { kind: "end", ending: COMPLETE }],
  ["done", { unproven: UNPROVEN, workers: { ...BUSY, isInSecondRound: true } }, { kind: "iterate" }],
  ["capped", { stopping: STOP }, { kind: "end", ending: LIMIT }],
  ["capped", { interruption: INTERRUPT }, { kind: "end", ending: INTERRUPT }],
  ["capped", { unproven: UNPROVEN }, { kind: "end", ending: LIMIT }],
  ["edited", { isPaused: true }, { kind: "baseline" }],
  ["editedInTrial", {}, { kind: "baseline", since: "start" }],
  ["editedInTrial", { workers: IDLE }, { kind: "baseline" }],
])("a loop that is %s, with %j", (name, circumstances, step) => {
  expect(nextStep(RECORDS[name](), { now: 0, ...circumstances })).toEqual(step);
});
