import { describe, expect, it } from "vitest";
import { ending } from "../support/loops.ts";
import { CLAIM, HANG, PI_LINES, perRun, stage, write } from "../support/stage.ts";
import { good, json, makes, perTask, states, taskOf } from "../support/task-loops.ts";

const OPEN = json([makes("T1", "a.txt"), makes("T2", "b.txt")]);

describe.each(PI_LINES)("/ralph_mode on the %s Pi", (line) => {
  it("takes a list through a false claim, each try in a context of its own", async () => {
    const script = perTask({ T1: [[write("a.txt", "bad\n"), CLAIM], good("a.txt")], T2: [good("b.txt")] });
    const { rpc, model, read } = await stage({ line, script, files: { "prd.json": OPEN } });
    const pi = rpc();
    await pi.prompt("/ralph_mode");
    expect(await ending(pi)).toMatch(/^✓ Complete after 3 iterations[^]*2 of 2 tasks done/);
    expect(model.runs().map((run) => taskOf(run).slice(0, 2))).toEqual(["T1", "T1", "T2"]);
    expect(model.runs().map((run) => run.messages.length)).toEqual([1, 1, 1]);
    expect(states(read("prd.json"))).toEqual(["done", "done"]);
  });

  it("takes back a tick that nobody verified after Esc", async () => {
    const script = perRun([write("prd.json", OPEN.replace("pending", "done")), HANG]);
    const { rpc, model, read } = await stage({ line, script, files: { "prd.json": OPEN } });
    const pi = rpc();
    await pi.prompt("/ralph_mode");
    await model.request(2);
    await pi.send({ type: "abort" });
    expect(await ending(pi)).toContain("Stopped");
    expect(read("prd.json")).toBe(OPEN);
  });
});
