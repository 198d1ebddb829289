import { appendFileSync, truncateSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  appendProgress,
  appendResetRow,
  appendStrikeRow,
  readLastLines,
} from "../../../extensions/state/protocol/progress.ts";
import { addStrike, resetStrikes } from "../../../extensions/state/strikes.ts";
import { scratch } from "../../support/scratch.ts";
import { ENCODINGS } from "./encodings.ts";
import { peer, peerProject } from "./peer.ts";

const row = { task: "café", action: "a", result: "r", next: "", files: "f" };

test("no progress.txt is created", () => {
  const { dir, exists } = scratch();
  expect(appendProgress(dir, ".plans", row)).toBeUndefined();
  expect(exists("progress.txt")).toBe(false);
});

test.each([
  [["progress.txt", "confucius.md", ".plans/progress.txt"], "progress.txt"],
  [["progress.txt", ".plans/progress.txt"], ".plans/progress.txt"],
  [["scripts/ralph/progress.txt"], "scripts/ralph/progress.txt"],
])("with %j the row goes to %s", (files, expected) => {
  const { dir, read } = scratch(Object.fromEntries(files.map((file) => [file, ""])));
  expect(appendProgress(dir, "./.plans/", row)).toBe(expected);
  expect(read(expected)).toMatch(/^\d{4}-\S+Z \| café \| a \| r \| - \| f\n$/);
});

test.each(ENCODINGS)("a log in %s stays so, short or long, with or without its last newline", (_, save) => {
  for (const before of ["é\nend\n", "é\nend", ...["", "x", "xx"].map((pad) => `${"éé\n".repeat(9000)}${pad}end`)]) {
    const { dir, bytes, path } = scratch({ "progress.txt": save(before) });
    appendProgress(dir, ".plans", row);
    const added = readLastLines(path("progress.txt")).at(-1);
    expect(added).toContain("| café |");
    expect(bytes("progress.txt").equals(save(`${before.trimEnd()}\n${added}\n`))).toBe(true);
  }
});

test("any text stays one field of one line", () => {
  const { dir, read, write } = scratch();
  const text = fc.string({
    unit: fc.constantFrom("|", " | ", "\n", "\r", "\u2028", "\x85", "\x1b[2J", "\0", "a", "\\"),
  });
  const holds = fc.property(text, (field) => {
    write("progress.txt", "");
    appendProgress(dir, ".plans", { task: field, action: field, result: field, next: field, files: field });
    expect(read("progress.txt")).toMatch(/^[^|]+( \| [a\\¦ -]+){5}\n$/);
  });
  fc.assert(holds, { seed: 6 });
});

test("a log too big to read whole is still appended to", () => {
  const { dir, path } = scratch({ "progress.txt": "start\n" });
  truncateSync(path("progress.txt"), 64 * 1024 * 1024);
  appendFileSync(path("progress.txt"), "\nlast\n");
  appendProgress(dir, ".plans", row);
  expect(readLastLines(path("progress.txt"))).toEqual(["last", expect.stringContaining("café")]);
});

test("strike and reset rows have Ralph Protocol's fields", () => {
  const [theirs, ours] = [peerProject(), peerProject()];
  for (const reason of ["a", "b", "c"]) {
    peer(theirs.dir, "strike", reason);
    appendStrikeRow(ours.dir, ".plans", addStrike(ours.dir, reason, "hand"), reason);
  }
  peer(theirs.dir, "reset");
  const rowsOf = (text: string) =>
    text
      .trim()
      .split("\n")
      .slice(-4)
      .map((line) => line.split(" | ").slice(1));
  const expected = rowsOf(theirs.read("progress.txt"));
  const reason = expected[3]![1]!;
  appendResetRow(ours.dir, ".plans", resetStrikes(ours.dir, reason), reason);
  expect(rowsOf(ours.read("progress.txt"))).toEqual(expected);
});
