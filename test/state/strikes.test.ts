import fc from "fast-check";
import { expect, test } from "vitest";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import {
  addStrike,
  clearStrikes,
  dropAutomaticStrikes,
  handGivenReasons,
  readStrikes,
  resetStrikes,
} from "../../extensions/state/strikes.ts";
import { scratch } from "../support/scratch.ts";
import { peer, peerProject } from "./protocol/peer.ts";

const FILE = ".ralph/strikes.json";

test("reading, and clearing nothing, create no file", () => {
  const { dir, exists } = scratch();
  expect(readStrikes(dir)).toMatchObject({ runId: 1, strikes: 0, automatic: 0, history: [] });
  clearStrikes(dir, 3);
  dropAutomaticStrikes(dir);
  clearStrikes(dir);
  expect(exists(".ralph")).toBe(false);
});

test("a strike given by hand during an iteration outlives that iteration's progress", () => {
  const { dir } = scratch();
  addStrike(dir, "old advice", "hand");
  const known = addStrike(dir, "no change", "loop").strikes;
  addStrike(dir, "wrong file", "hand");
  const after = clearStrikes(dir, known);
  expect(after).toMatchObject({ strikes: 1, automatic: 0, lastIssue: "wrong file" });
  expect(handGivenReasons(after)).toEqual(["wrong file"]);
});

test("any series of calls agrees with a plain list of standing strikes", () => {
  const steps = fc.array(fc.constantFrom("hand", "loop", "hand", "loop", "clear", "drop", "unstrike", "reset"), {
    maxLength: 12,
  });
  const holds = fc.property(steps, (series) => {
    const { dir } = scratch();
    let hand: string[] = [];
    let automatic = 0;
    series.forEach((step, index) => {
      if (step === "hand" || step === "loop") {
        addStrike(dir, `reason ${index}`, step);
        if (step === "hand") hand = [...hand, `reason ${index}`].slice(-3);
        automatic = Math.min(automatic + Number(step === "loop"), 3 - hand.length);
      } else if (step === "clear") {
        clearStrikes(dir, 1);
        if (automatic > 0) automatic--;
        else hand.shift();
      } else {
        if (step === "drop") dropAutomaticStrikes(dir);
        else if (step === "reset") resetStrikes(dir, "");
        else clearStrikes(dir);
        automatic = 0;
        if (step !== "drop") hand = [];
      }
      const now = readStrikes(dir);
      expect([now.strikes, now.automatic, handGivenReasons(now)]).toEqual([hand.length + automatic, automatic, hand]);
    });
  });
  fc.assert(holds, { seed: 6, numRuns: 60 });
});

test("unknown keys survive, in the file and in its history", () => {
  const event = { timestamp: "t", issue: "i", action: "a", mood: "calm" };
  const { dir, read } = scratch({ [FILE]: `\ufeff${JSON.stringify({ runId: 4, team: { a: 1 }, history: [event] })}` });
  resetStrikes(dir, "stuck");
  expect(JSON.parse(read(FILE))).toMatchObject({
    runId: 5,
    team: { a: 1 },
    history: [event, { issue: "HARD RESET: stuck" }],
  });
});

test.each([
  ['{\n"runId": 1\n"strikes": 2}', ":3: not valid JSON"],
  ["", ":1: the file is empty"],
  ["[]", ":1: the file must be a JSON object"],
  ['{\n"strikes": "2"}', ":2: strikes must be a whole number"],
  ['{"strikes": -1}', ":1: strikes must be a whole number"],
  ['{"history": {}}', ":1: history must be a list"],
  ['{"history": [\n\nnull]}', ":3: history.0 must be an object"],
])("the broken file %j is named and kept", (content, cause) => {
  const { dir, read } = scratch({ [FILE]: content });
  expect(() => addStrike(dir, "x", "hand")).toThrow(Refusal);
  expect(() => resetStrikes(dir, "x")).toThrow(FILE + cause);
  expect(read(FILE)).toBe(content);
});

test("Ralph Protocol and we keep one count", () => {
  const { dir } = peerProject();
  peer(dir, "strike", "theirs");
  expect(addStrike(dir, "ours", "loop")).toMatchObject({ strikes: 2, automatic: 1 });
  expect(handGivenReasons(readStrikes(dir))).toEqual(["theirs"]);
  addStrike(dir, "third", "hand");
  addStrike(dir, "fourth", "hand");
  expect(peer(dir, "status")).toContain("Strikes: 3/3");
  resetStrikes(dir, "enough");
  expect(peer(dir, "history")).toMatch(/Run ID: 2[^]*theirs[^]*ours[^]*enough/);
});

test("a strike that Ralph Protocol gives after clearing ours counts as hand-given", () => {
  const { dir } = scratch();
  addStrike(dir, "no change", "loop");
  addStrike(dir, "no change", "loop");
  peer(dir, "unstrike");
  expect(readStrikes(dir).automatic).toBe(0);
  peer(dir, "strike", "by hand");
  expect(handGivenReasons(dropAutomaticStrikes(dir))).toEqual(["by hand"]);
});
