import { appendFileSync, cpSync, renameSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { JOURNAL_VERSION } from "../../extensions/core/journal/events.ts";
import {
  JournalWriter,
  loopIds,
  newLoopId,
  readEntries,
  readLastLoop,
  readLoop,
} from "../../extensions/state/journal.ts";
import { loopOf } from "../core/sample-records.ts";
import { status } from "../support/loops.ts";
import { scratch } from "../support/scratch.ts";
import { stage } from "../support/stage.ts";

const ID = "20260301-120000-000";
const fileOf = (id) => `.ralph/journal/${id}.jsonl`;
const FILE = fileOf(ID);
const START = { type: "start", version: JOURNAL_VERSION, id: ID, job: loopOf("").record.job, runId: 1, canUndo: true };
const note = (text) => ({ type: "note", text });
const lines = (...events) =>
  events.map((event) => `${JSON.stringify({ at: "2026-03-01T12:00:00Z", ...event })}\n`).join("");
const read = (content) => readLoop(scratch({ [FILE]: content }).dir, ID);

function writerIn(dir) {
  const writer = new JournalWriter(dir, ID);
  onTestFinished(() => writer.close());
  return writer;
}

test("what is appended is read back, whatever the text holds", () => {
  const { dir } = scratch();
  const writer = writerIn(dir);
  const written = [START, note('a\nb\r\u2028"\\ \x1b[2J 😀 \ud800')].map((event) => writer.append(event));
  expect(readEntries(dir, ID)).toEqual(written);
});

describe("after a crash", () => {
  const whole = lines(START, note("kept"));
  const last = Buffer.from(lines(note("é€😀")));

  test("a last line torn at any byte is left out, and the next writer goes on from the line before", () => {
    const { dir, write } = scratch();
    for (let length = 0; length <= last.length; length++) {
      write(FILE, Buffer.concat([Buffer.from(whole), last.subarray(0, length)]));
      const notes = length >= last.length - 1 ? ["kept", "é€😀"] : ["kept"];
      expect(
        readLoop(dir, ID).talk.notes.map(({ text }) => text),
        `${length} bytes`,
      ).toEqual(notes);
      writerIn(dir).append(note("next"));
      expect(
        readLoop(dir, ID).talk.notes.map(({ text }) => text),
        `${length} bytes`,
      ).toEqual([...notes, "next"]);
    }
  });

  test("the zero bytes that a power cut leaves at the end are left out", () => {
    expect(read(whole + "\0".repeat(100)).talk.notes.map(({ text }) => text)).toEqual(["kept"]);
  });

  test.each(["", whole.slice(0, 30)])("a journal of %j does not hide the loop before it", (content) => {
    const { dir } = scratch({ [FILE]: whole, [fileOf("20260302-120000-000")]: content });
    expect(readLastLoop(dir).id).toBe(ID);
  });
});

test.each([
  ['{"type":"note","te\n', /JSON/],
  ["null\n", /it needs a type and a time/],
  [lines({ ...note("a"), at: "noon" }), /it needs a type and a time/],
  [lines({ type: "usage", tokens: "many", costUsd: 1 }), /tokens/],
  [lines({ type: "end", ending: { outcome: "won", reason: "" } }), /outcome/],
  [lines(START), /the loop has already started/],
])("a damaged middle line is refused with its place and cause, and left as it is (%#)", (damaged, cause) => {
  const content = lines(START, note("a")) + damaged + lines(note("b"));
  const project = scratch({ [FILE]: content });
  for (const expected of [Refusal, `${FILE}:3: this line is damaged (`, cause])
    expect(() => readLoop(project.dir, ID)).toThrow(expected);
  expect(project.read(FILE)).toBe(content);
});

test("a damaged line is named in the same words after many of its kind", () => {
  const notes = lines(START, ...Array.from({ length: 100 }, () => note("a")));
  expect(read(notes).talk.notes.map(({ text }) => text)).toHaveLength(100);
  expect(() => read(notes + lines({ type: "note", text: 1 }))).toThrow(
    `${FILE}:102: this line is damaged (text must be text)`,
  );
});

test("a journal that has lost its first line is refused", () => {
  expect(() => read(lines(note("a")))).toThrow(`${FILE}:1: this line is damaged (it should start the loop)`);
});

test("a journal that was mended in a Windows editor still reads", () => {
  expect(
    read(`\ufeff${lines(START)}\n${lines(note("a"))}`.replaceAll("\n", "\r\n")).talk.notes.map(({ text }) => text),
  ).toEqual(["a"]);
});

describe("a later release", () => {
  const newer = lines({ type: "begin", version: JOURNAL_VERSION + 1 });
  const refusal = `${FILE} has format version ${JOURNAL_VERSION + 1}, and this release reads ${JOURNAL_VERSION}. Upgrade pi-ralph-umpire.`;

  test("may add types and fields", () => {
    expect(
      read(lines({ ...START, host: "x" }, { type: "applause" }, { ...note("a"), by: "x" })).talk.notes.map(
        ({ text }) => text,
      ),
    ).toEqual(["a"]);
  });

  test("with a newer format is refused by every command that reads it, but a new loop starts", async () => {
    const user = await stage({ files: { [FILE]: newer } });
    for (const command of ["status", "resume", "undo"])
      expect(await user.ralph(command), command).toMatchObject({ code: 2, stderr: `${refusal}\n` });
    expect((await user.ralph("loop", "--agent", "cat", "--max", "1", "Look")).code).toBe(0);
    expect((await user.ralph("log", "--all")).stdout).toMatch(
      /Upgrade pi-ralph-umpire\.\n.*Finished after 1 iteration/,
    );
    expect(user.read(FILE)).toBe(newer);
  });
});

test.each([
  ["deleted with its folder", ({ path }) => rmSync(path(".ralph"), { recursive: true })],
  ["moved away", ({ path }) => renameSync(path(FILE), path("moved"))],
  ["replaced by an older copy", ({ path }) => renameSync(path("copy"), path(FILE))],
])("a journal that is %s while the loop runs comes back whole", (_, meddle) => {
  const project = scratch();
  const writer = writerIn(project.dir);
  writer.append(START);
  project.write("copy", project.bytes(FILE));
  writer.append(note("a"));
  meddle(project);
  writer.append(note("b"));
  expect(readLoop(project.dir, ID).talk.notes.map(({ text }) => text)).toEqual(["a", "b"]);
});

test("a line that another process appends, as an undo does in a pause, is not overwritten", () => {
  const { dir, path } = scratch();
  const writer = writerIn(dir);
  writer.append(START);
  appendFileSync(path(FILE), lines(note("theirs")));
  writer.append(note("ours"));
  expect(readLoop(dir, ID).talk.notes.map(({ text }) => text)).toEqual(["theirs", "ours"]);
});

test("each new id sorts last, even when the clock stands still or is set back", () => {
  const { dir, write } = scratch({ ".ralph/journal/notes.txt": "", [`${FILE}.bak`]: "" });
  const ids = ["2026-03-01", "2026-03-01", ...Array(11).fill("2020-01-01"), "2026-03-02"].map((day) => {
    const id = newLoopId(dir, new Date(`${day}T12:00:00Z`));
    write(fileOf(id), "");
    return id;
  });
  expect(loopIds(dir)).toEqual(ids);
  expect([ids[0], ids[1], ids.at(-1)]).toEqual([ID, `${ID}-0001`, "20260302-120000-000"]);
});

// Written by three loops in a real Pi with a scripted model. Users have such files: never edit or record them again.
describe("journals of format 1", () => {
  const FIXTURE = fileURLToPath(new URL("journal-v1", import.meta.url));
  const [TASKS, ATTEMPTS, PLAN] = ["20261225-083652-089", "20261225-083717-298", "20261225-083722-617"];
  const withFixture = (project) => {
    cpSync(FIXTURE, project.path(".ralph/journal"), { recursive: true });
    return project;
  };

  test("open whole: no line is passed over", () => {
    const { dir } = withFixture(scratch());
    const entries = loopIds(dir).map((id) => readEntries(dir, id));
    expect(entries.map(({ length }) => length)).toEqual([50, 22, 8]);
    expect(new Set(entries.flat().map(({ type }) => type)).size).toBe(22);
  });

  test("still mean what they meant", () => {
    const { dir } = withFixture(scratch());
    const tasks = readLoop(dir, TASKS);
    expect(tasks).toMatchObject({
      job: { prompt: { text: "Open the café" }, tasksFile: "plan.json", settings: { maxIterations: 12 } },
      ending: { outcome: "blocked" },
      runId: 2,
      main: { reset: { beforeIteration: 6, byHand: false } },
      talk: { notes: [{ text: "Prices are in €" }] },
      failedTasks: [{ title: "Price the crème brûlée" }],
      saves: [
        { id: "s1", byHand: false },
        { id: "s2", byHand: true, paths: ["menu.txt", "plan.json"] },
      ],
      undone: true,
      blockedCalls: 1,
      modelCalls: 11,
      tokens: 19608,
      elapsedMs: 14384,
    });
    expect(tasks.iterations.map(({ strike }) => strike?.count ?? 0)).toEqual([1, 0, 1, 2, 3, 1, 2, 3]);
    expect(readLoop(dir, ATTEMPTS)).toMatchObject({
      iterations: [{ score: 3 }, { score: 7 }, { score: 5 }],
      winner: 2,
      standing: { score: 7 },
      ending: { outcome: "finished" },
    });
    expect(readLoop(dir, PLAN).job.plan).toMatchObject({ kind: "spec", text: "A till" });
  });

  test("are shown by status, log and report, even with their snapshots and logs gone", async () => {
    const user = withFixture(await stage());
    const loop = { id: PLAN, outcome: "blocked", iterations: 1, tokens: 2629, costUsd: 0.002677 };
    expect(await status(user)).toMatchObject({ loop });
    expect((await user.ralph("log", "--loop", ATTEMPTS)).stdout).toMatch(/Seven\..*kept/);
    expect((await user.ralph("report", "--loop", TASKS)).code).toBe(0);
    expect(user.read(".ralph/report.html")).toContain("Price the crème brûlée");
  });
});
