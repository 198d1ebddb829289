import { expect, test } from "vitest";
import { parseLoopLine } from "../../extensions/config/loop-line.ts";
import { flagOptions } from "../../extensions/config/options.ts";
import { startTalk } from "../../extensions/core/journal/talk.ts";
import { isPaused, post, readInbox, setPaused, withWaitingLetters } from "../../extensions/state/inbox.ts";
import { scratch } from "../support/scratch.ts";
import { stage } from "../support/stage.ts";

const note = (text) => ({ type: "note", text });
const settings = (flags) => ({ type: "settings", loopId: "1", flags });
const lettersIn = (dir) => readInbox(dir).map(({ letter }) => letter);

const withWaitingNotes = (dir, texts) =>
  withWaitingLetters(dir, { ...startTalk(), notes: texts.map((text) => ({ text })) }).notes.map(({ text }) => text);

test("letters come in the order of posting, and each stays until it is removed", () => {
  const { dir } = scratch();
  expect(readInbox(dir)).toEqual([]);
  const letters = [...Array.from({ length: 12 }, (_, n) => note(`"${n}" // é\n`)), { type: "stop", loopId: "1" }];
  for (const letter of letters) post(dir, letter);
  const [first] = readInbox(dir);
  expect(lettersIn(dir)).toEqual(letters);
  first.remove();
  first.remove();
  expect(lettersIn(dir)).toEqual(letters.slice(1));
});

test("no note is lost when several processes post at once", async () => {
  const { dir, ralph } = await stage();
  const texts = ["a", "b", "c"];
  await Promise.all(texts.map((text) => ralph("note", text)));
  expect(withWaitingNotes(dir, []).sort()).toEqual(texts);
});

test("every limit that resume takes reaches a running loop", () => {
  const { dir } = scratch();
  const limits = [
    ...new Map(
      flagOptions(false).flatMap((option) =>
        option.onResume && option.key !== "background" ? [[option.key, option]] : [],
      ),
    ).values(),
  ];
  const line = limits
    .map(({ flags, value }) => (value ? `${flags[0]}=${value.placeholder === "TIME" ? "5m" : "5"}` : flags[0]))
    .join(" ");
  const letter = settings(parseLoopLine(line).flags);
  post(dir, letter);
  expect(Object.keys(letter.flags)).toHaveLength(limits.length);
  expect(lettersIn(dir)).toEqual([letter]);
});

test.each([
  ["0.json", ""],
  ["0.json", '{"type":"note","te'],
  ["0.json", "null"],
  ["0.json", JSON.stringify(note(5))],
  ["0.json", JSON.stringify({ type: "stop" })],
  ["0.json", JSON.stringify(settings({ maxIterations: "many" }))],
  ["0.json", JSON.stringify(settings({ checks: ["echo unseen"] }))],
  ["0.json/inner", ""],
  ["0.json.123456", JSON.stringify(note("still being written"))],
])("%s holding %j is passed over, and kept", (name, content) => {
  const { dir, read } = scratch({ [`.ralph/inbox/${name}`]: content });
  post(dir, note("real"));
  expect(lettersIn(dir)).toEqual([note("real")]);
  expect(read(`.ralph/inbox/${name}`)).toBe(content);
});

test("waiting letters add to the notes or clear them, and looking uses none up", () => {
  const { dir } = scratch();
  const kept = Object.freeze(["old"]);
  post(dir, note("a"));
  expect(withWaitingNotes(dir, kept)).toEqual(["old", "a"]);
  post(dir, { type: "notes-cleared" });
  post(dir, note("b"));
  expect(withWaitingNotes(dir, kept)).toEqual(["b"]);
  expect(readInbox(dir)).toHaveLength(3);
});

test("a pause is the file .ralph/PAUSE, whoever made it", () => {
  const { dir, write, exists } = scratch();
  setPaused(dir, false);
  expect([isPaused(dir), exists(".ralph")]).toEqual([false, false]);
  setPaused(dir, true);
  expect(exists(".ralph/PAUSE")).toBe(true);
  setPaused(dir, false);
  expect(isPaused(dir)).toBe(false);
  write(".ralph/PAUSE", "back at noon");
  expect(isPaused(dir)).toBe(true);
});
