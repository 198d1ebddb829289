import { describe, expect, it } from "vitest";
import { accountOf } from "../../extensions/report/account.ts";
import { eventOf, sentenceOf } from "../../extensions/report/account/events.ts";
import { judgedAs, loopOf, tally } from "../core/sample-records.ts";

const edit = { changes: [{ path: "a.js", added: 4, removed: 1 }], closingWords: "Edited." };
const name = (id) => ({ key: id, id, title: `Make ${id}` });
const on = (id, fields = {}) => ({ ...edit, task: { ...name(id), verdict: "open" }, ...fields });
const done = (id, status) => on(id, { task: { ...name(id), verdict: "done" }, ...judgedAs(status) });
const end = (outcome, fields = {}) => ({ type: "end", ending: { outcome, reason: "Why.", ...fields } });
const save = (fields = {}) => ({ id: "s1", kind: "put-back", paths: ["a.js"], why: "undo 1", ...fields });
const undo = { type: "saved", save: save({ byHand: true, after: "a" }) };
const reopen = (key, tasks) => ({ type: "tasks-moved", tasks, reopened: [key] });
const inWorktree = { worktree: { branch: "ralph/go" } };

const account = ({ record }, reader = {}) => accountOf({ ...record, canUndo: true }, { prefix: "ralph", ...reader });

describe("the state", () => {
  it.each([
    ["✓ Complete", "good", [end("complete", { verified: true })]],
    ["◆ Complete (reviewed, not verified)", "plain", [end("complete", { reviewed: true })]],
    ["? Complete (unverified)", "warn", [end("complete")]],
    ["↶ Complete", "warn", [end("complete", { verified: true }), undo]],
    ["↶ Finished", "plain", [end("finished"), undo]],
    ["✗ Stuck", "bad", [end("stuck"), undo]],
    ["! Blocked", "warn", [end("blocked")]],
    ["■ Cut off", "warn", []],
  ])("%s is %s", (text, tone, events) => {
    const loop = loopOf("job").play(edit);
    events.forEach((event) => loop.add(event));
    expect(account(loop)).toMatchObject({ state: { text, tone }, title: `${text} after 1 iteration` });
  });

  it("of a running loop counts the time up to now, and has no reason", () => {
    const loop = loopOf("--max-cost 5 job", inWorktree).add({ type: "usage", tokens: 10, costUsd: 0.5 });
    expect(account(loop, { running: true, at: 120_000 })).toMatchObject({
      headline: "● Running after 0 of 10 iterations · 2m · $0.50 · ralph/go, not merged",
      reason: "",
      spent: { cost: { used: "$0.50", limit: "$5" } },
    });
  });

  it("has no cost where another agent program has told none", () => {
    expect(account(loopOf("job", { agentCommand: "a" })).spent).toEqual({ time: { used: "0ms" } });
  });
});

describe("the count of tasks", () => {
  const night = () => loopOf("--tasks").play({ ...done("T1", "verified"), tasks: tally(1, 1) });

  it.each([
    ["is in a completion's reason", night().add(end("complete")), "Why.", undefined],
    ["stands beside any other", night().add(end("stopped")), "Why.", "1 of 1 task done"],
    [
      "takes the place of a reason that an undo has outdated",
      night()
        .add(end("complete"))
        .add(reopen("T1", tally(0, 1))),
      "",
      "0 of 1 task done",
    ],
  ])("%s", (_name, loop, reason, progress) => expect(account(loop)).toMatchObject({ reason, progress }));
});

describe("a task", () => {
  const failed = { type: "task-failed", task: name("T1"), reason: "Stuck.", tasks: tally(0, 1) };
  const reworded = { type: "task-start", task: name("T1b"), was: "T1", redChecks: [] };
  const list = (...results) => loopOf("--tasks").play(...results);

  it.each([
    ["verified", list(done("T1", "verified")), [["Verified", "Why."]]],
    ["no-code", list(done("T1", "no-code")), [["No code", "Why."]]],
    ["disputed", list(done("T1", "disputed")), [["Look at", "disputed: Why."]]],
    [
      "verified",
      list(on("T1", { concern: "No dates." }), done("T1", "verified")),
      [
        ["Look at", 'the agent says: "No dates."'],
        ["Verified", "Why."],
      ],
    ],
    ["parked", list(on("T1", { blocked: "Which?" })), [["Needs you", '"Which?"']]],
    ["failed", list(on("T1")).add(failed), [["Needs you", "failed: Stuck."]]],
    ["skipped", list(on("T1")).add({ type: "task-skipped", task: name("T1") }), []],
    ["open", list(done("T1", "verified")).add(reopen("T1", tally(0, 1))), [["Taken back", "open again"]]],
  ])("that is %s (%#)", (status, loop, rows) => {
    const { tasks, groups } = account(loop);
    expect(tasks).toMatchObject([{ id: "T1", status }]);
    expect(groups.flatMap(({ text, rows }) => rows.map(({ says }) => [text, says]))).toEqual(rows);
  });

  it("keeps its iterations when the agent rewords it", () => {
    const { tasks } = account(list(on("T1")).add(reworded).play(done("T1b", "untested")));
    expect(tasks).toMatchObject([{ id: "T1b", status: "untested", iterations: [{ number: 1 }, { number: 2 }] }]);
  });

  it("is the job, in a loop with no list", () => {
    const loop = loopOf("job").play(judgedAs("untested")).add(end("complete"));
    expect(account(loop).tasks).toMatchObject([{ id: null, title: "Go", status: "untested" }]);
  });
});

describe("an iteration", () => {
  const attempts = () => loopOf("--attempts 2 --check t job").play({ green: true });
  const reached = {
    checks: [
      { command: "t", passed: true },
      { command: "u", passed: false },
    ],
  };

  it.each([
    ["unchecked", loopOf("job").play(edit), undefined, []],
    ["pass", loopOf("--check t job").play({ green: true }), "pass", []],
    ["fail", loopOf("--check t job").play({ claimed: true }), "FAIL", [{ text: "claim refused", tone: "warn" }]],
    ["fail", loopOf("--check t --until u job").play(reached), "not yet", []],
    ["set aside", attempts(), "pass", [{ text: "set aside", tone: "plain" }]],
    ["kept", attempts().add({ type: "winner", number: 1, snapshot: "b" }), "pass", []],
  ])("whose verdict is %s (%#)", (text, loop, result, calls) => {
    expect(account(loop).iterations).toMatchObject([{ verdict: { text }, result, calls }]);
  });
});

describe("the next steps", () => {
  const stuck = (job = {}) => loopOf("job", job).play(edit).add(end("stuck"));
  const parked = loopOf("--tasks")
    .play(done("T1", "untested"), on("T2", { blocked: "Which?" }))
    .add({ type: "task-set-aside", task: name("T2") })
    .add(end("blocked"));

  it.each([
    ["after an ending", stuck(), {}, ["ralph undo N", "ralph resume", "ralph report"]],
    ["with the snapshots gone", stuck(), { snapshotsGone: true }, ["ralph resume", "ralph report"]],
    [
      "in a pause",
      loopOf("job").add({ type: "pause" }),
      { running: true },
      ["ralph status", "ralph resume", "ralph stop"],
    ],
    [
      "in a worktree",
      stuck(inWorktree),
      {},
      ["ralph resume --loop ralph/go", "ralph merge --loop ralph/go --unfinished"],
    ],
    [
      "in a worktree that is meant anyway",
      stuck(inWorktree),
      { loop: "" },
      ["ralph resume", "ralph merge --unfinished"],
    ],
    [
      "after a discard",
      stuck(inWorktree).add({ type: "worktree-end", how: "discarded", commit: "abc" }),
      {},
      ["ralph diff --all --loop 1", "ralph report --loop 1", "git branch ralph/go abc"],
    ],
    [
      "with a task to look at and a question",
      parked,
      {},
      ["ralph diff --task T1", "ralph undo --task TASK", "ralph note --task T2 ANSWER", "ralph resume", "ralph report"],
    ],
  ])("%s", (_name, loop, reader, commands) => {
    expect(account(loop, reader).steps.map(({ command }) => command)).toEqual(commands);
  });
});

describe("what is happening now", () => {
  const begin = { type: "iteration-start", number: 1, before: "a" };
  const onWorkers = () =>
    loopOf("--tasks --parallel 3")
      .add({ ...begin, worker: 3 })
      .add({ type: "task-start", task: name("T1"), redChecks: [], worker: 1 })
      .add({ ...begin, worker: 1 });

  it.each([
    ["between iterations", loopOf("job"), {}, []],
    ["in an iteration", loopOf("job").add(begin), {}, [{ lane: 0 }]],
    ["on workers", onWorkers(), {}, [{ lane: 1, task: { id: "T1" } }, { lane: 3 }]],
    [
      "as the loop's own process knows it",
      onWorkers(),
      { phases: new Map([[2, { kind: "starting" }]]) },
      [{ lane: 2, phase: { kind: "starting" } }],
    ],
  ])("%s", (_name, loop, reader, now) => expect(account(loop, reader).now).toMatchObject(now));
});

it.each([
  [{ type: "blocked-call", rule: "sudo", subject: "sudo\n\x1b[2Jls" }, "warn", "The guard blocked (sudo): sudo ls"],
  [{ type: "commit", commit: "0123456789", added: ["a\nb"] }, "plain", 'Commit 0123456 adds "a\\nb".'],
  [{ type: "commit-refused", reason: "lint failed\n" }, "bad", "Could not commit: lint failed"],
  [{ type: "wait", ms: 5000, cause: "busy" }, "warn", "Waiting 5s for the provider: busy"],
  [{ type: "saved", save: save() }, "plain", "Saved before undo 1: a.js. To get it back: ralph restore s1"],
  [
    { type: "saved", save: save({ taken: ["the branch x"] }) },
    "warn",
    "Saved before undo 1: a.js; the branch x. To get it back: ralph restore s1",
  ],
])("words the event %j", (entry, tone, sentence) => {
  const event = eventOf(entry, { ...loopOf("job").record, canUndo: true }, { prefix: "ralph" })!;
  expect(event.tone).toBe(tone);
  expect(sentenceOf(event)).toBe(sentence);
});
