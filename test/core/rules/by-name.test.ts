import { describe, expect, test } from "vitest";
import { inBoth, mendedIn, namesIn, newFailures } from "../../../extensions/core/rules/by-name.ts";
import { check, redOn } from "../sample-records.ts";

const green = check("t", true);
const unreadable = check("t", false);
const stopped = (names, testsRun, more = {}) => ({ ...redOn(names, { stoppedEarly: true, ...more }), testsRun });
const counted = (names, testsRun) => ({ ...redOn(names), testsRun });
const ranOn = (names) => redOn(names, { ranOn: true });
const inPackage = (pkg, name) => ({ package: pkg, name });

test.each([
  ["nothing, on a pass", redOn(["a"]), green, undefined],
  ["nothing, for the same failure", redOn(["a"]), redOn(["a"]), undefined],
  ["nothing, for fewer failures", redOn(["a", "b"]), redOn(["b"]), undefined],
  ["a test that passed", redOn(["a"]), redOn(["a", "b"]), ["b"]],
  ["one that takes a mended one's place", redOn(["a"]), redOn(["b"]), ["b"]],
  ["any failure, after a pass", green, redOn(["a"]), ["a"]],
  ["a second test of one name", redOn(["a"]), redOn(["a", { name: "a", nth: 2 }]), ["a (2)"]],
  ["the same name in another file", redOn(["x.js:a"]), redOn(["y.js:a"]), ["y.js > a"]],
  ["nothing, for a file that moved", redOn(["test/x.js:a"]), redOn(["test/unit/x.ts:a"]), undefined],
  ["nothing, where only one run gives the file", redOn(["x.js:a"]), redOn(["a"]), undefined],
  ["nothing, for a row that a new one has moved", counted(["t[args1-5]"], 2), counted(["t[args2-5]"], 3), undefined],
  ["another row, with none added", counted(["t[args1-5]"], 3), counted(["t[args2-5]"], 3), ["t[args2-5]"]],
  ["a row with other values", counted(["t[args1-5]"], 2), counted(["t[args2-6]"], 3), ["t[args2-6]"]],
  ["a file that no longer loads", redOn(["a"]), redOn(["a"], { unloaded: ["y.js"] }), ["y.js"]],
  ["nothing, in a file that now loads", redOn([], { unloaded: ["test/y.js"] }), redOn(["y.js:b"]), undefined],
  ["a failure outside that file", redOn([], { unloaded: ["y.js"] }), redOn(["x.js:b"]), ["x.js > b"]],
  ["nothing, where the earlier run cannot be read", unreadable, redOn(["a"]), undefined],
  ["nothing, where it was read in part", redOn(["a"], { complete: false }), redOn(["b"]), undefined],
  ["nothing, when the run gets further", stopped(["a"], 3), stopped(["b"], 5), undefined],
  [
    "nothing, when a file had kept all from running",
    stopped([], 0, { unloaded: ["y.py"] }),
    stopped(["x.py:b"], 3),
    undefined,
  ],
  ["a test at which it stops sooner", stopped(["a"], 3), stopped(["b"], 2), ["b"]],
  ["one beside the test at which it stops", stopped(["a"], 3), stopped(["a", "b"], 4), ["b"]],
  [
    "one in the target of Cargo's that had run",
    stopped([inPackage("--lib", "a")], 3),
    stopped([inPackage("--lib", "b")], 4),
    ["--lib > b"],
  ],
  [
    "nothing, in a later target",
    stopped([inPackage("--lib", "a")], 3),
    stopped([inPackage("--test x", "b")], 4),
    undefined,
  ],
  ["a crate that no longer builds", stopped(["a"], 3), stopped([], undefined, { unloaded: ["shop"] }), ["shop"]],
  ["nothing, after a mended panic", stopped([inPackage("p", "A")]), redOn([inPackage("p", "B")]), undefined],
  ["nothing, for the next row of a test that was skipped whole", ranOn(["t[1]"]), ranOn(["t[2]"]), undefined],
  ["one behind the failure at which the runner stops", ranOn(["a"]), ranOn(["a", "b"]), ["b"]],
  ["another package than the panic's", stopped([inPackage("p", "A")]), redOn([inPackage("q", "B")]), ["q > B"]],
])("what is newly failing: %s", (_, before, now, names) => {
  const found = newFailures(before, now);
  expect(found && namesIn(found)).toEqual(names);
});

test.each([unreadable, redOn(["a"], { complete: false }), redOn([])])(
  "failures that can no longer be read: %j",
  (now) => {
    expect(newFailures(redOn(["a"]), now)).toEqual({ failed: [], unloaded: [], unreadable: true });
  },
);

test.each([
  [["b", "c"], ["c", "d"], ["c"]],
  [["b"], ["c"], undefined],
  [["b"], [], undefined],
])("of %j and then %j on the same files, %j counts", (first, second, names) => {
  const [one, other] = [first, second].map((failed) => newFailures(redOn(["a"]), redOn(["a", ...failed])));
  const found = inBoth(one, other);
  expect(found && namesIn(found)).toEqual(names);
});

describe("the tests that a task turned green", () => {
  function after(before, now) {
    const { tests, files } = mendedIn(before, now);
    return { tests: tests.map(({ name }) => name), loaded: files };
  }
  const none = { tests: [], loaded: [] };
  const waiting = { ...unreadable, without: { files: [{ path: "new.ts" }], result: redOn(["old"]) } };

  test.each([
    [redOn(["old", "new"]), green, { ...none, tests: ["old", "new"] }],
    [redOn(["old", "new"]), redOn(["old"]), { ...none, tests: ["new"] }],
    [redOn(["old"], { unloaded: ["new.js"] }), redOn(["old"]), { ...none, loaded: ["new.js"] }],
    [waiting, redOn(["old"]), { ...none, loaded: ["new.ts"] }],
    [redOn(["old"]), unreadable, none],
    [stopped(["old"], 3), stopped(["other"], 1), none],
    [{ ...ranOn(["old", "hidden"]), testsRun: 1 }, stopped(["old"], 1), none],
    [ranOn(["t[2]"]), ranOn(["t[1]"]), none],
  ])("%#", (before, now, expected) => expect(after(before, now)).toEqual(expected));
});
