import { expect, test } from "vitest";
import { archiveLogs, findLog, listArchives } from "../../../extensions/state/protocol/archive.ts";
import { scratch } from "../../support/scratch.ts";
import { peer } from "./peer.ts";

const LOG = ".ralph/logs/loop-1/check.log";

test("with no logs nothing is created", () => {
  const { dir, exists } = scratch();
  expect([archiveLogs(dir, 1), findLog(dir, LOG), listArchives(dir)]).toEqual([undefined, undefined, []]);
  expect(exists(".ralph")).toBe(false);
});

test("logs keep their paths, overwrite nothing and are found again", () => {
  const { dir, write, read, exists } = scratch();
  const folders = [9, 9, 10].map((runId, index) => {
    write(LOG, `output ${index}`);
    expect(findLog(dir, LOG)).toBe(LOG);
    const folder = archiveLogs(dir, runId);
    expect(exists(LOG)).toBe(false);
    expect(read(findLog(dir, LOG)!)).toBe(`output ${index}`);
    return folder;
  });
  expect(folders).toEqual([".ralph/archive/run-9", ".ralph/archive/run-9-2", ".ralph/archive/run-10"]);
  expect(listArchives(dir).map(read).sort()).toEqual(["output 0", "output 1", "output 2"]);
});

test("a log that Ralph Protocol archived is found and listed", () => {
  const { dir, read } = scratch({ ".ralph/logs/run_5.log": "output" });
  peer(dir, "reset");
  const found = findLog(dir, ".ralph/logs/run_5.log")!;
  expect(read(found)).toBe("output");
  expect(listArchives(dir)).toEqual([found]);
});
