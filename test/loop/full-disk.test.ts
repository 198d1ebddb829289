import { renameSync, symlinkSync } from "node:fs";
import { expect, it } from "vitest";
import { diskState } from "../git/support.ts";
import { gate, inProcess, perRun, write } from "../support/in-process.ts";
import { expectError } from "../support/loops.ts";
import { recordFile } from "../support/records.ts";

it.runIf(process.platform === "linux")(
  "a full disk ends the loop, and once there is room it can be resumed and undone",
  async () => {
    const held = gate<ReturnType<typeof write>>();
    const script = perRun([write("one.txt", "1")], [write("two.txt", "2"), held], "Fine.");
    const user = inProcess({ script, files: { "a.txt": "committed" } });
    user.write("a.txt", "not committed");
    const before = diskState(user.dir);
    const running = user.start("loop", "--max 3 job");
    await user.model.request(4);
    const journal = user.path(recordFile(user.dir));
    renameSync(journal, user.home.path("journal"));
    symlinkSync("/dev/full", journal);
    held.open(write("unrecorded.txt", "3"));

    expectError(await running.finished(), /Error after 1 iteration.*\n {2}Cannot write .*\.jsonl: the disk is full/);
    expect(user.model.requests).toHaveLength(4);
    expect(["a.txt", "one.txt", "two.txt"].map(user.read)).toEqual(["not committed", "1", "2"]);

    renameSync(user.home.path("journal"), journal);
    expect((await user.ralph("resume")).stderr).toMatch(/resumed after 1 iteration[^]*Finished after 3 iterations/);
    await user.ralph("undo", "1");
    expect(diskState(user.dir)).toEqual(before);
  },
);
