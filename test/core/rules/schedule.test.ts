import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { schedule } from "../../../extensions/core/rules/schedule.ts";
import { startableTasks, whyOneAtATime } from "../../../extensions/tasks/side-by-side.ts";

const task = (key, more = {}) => ({
  key,
  id: key,
  title: key,
  state: "open",
  dependsOn: [],
  priority: Infinity,
  ...more,
});
const marked = (key, more = {}) => task(key, { title: `[P] ${key}`, ...more });
const grouped = (key, parallelGroup) => task(key, { parallelGroup });
const done = { state: "done" };

describe("the tasks that may be under way together", () => {
  it.each([
    ["JSON with no dependency", "a.json", [task("A"), task("B")], [], "A B"],
    ["JSON by priority", "a.json", [task("A", { priority: 2 }), task("B", { priority: 1 })], [], "B A"],
    ["JSON with a dependency", "a.json", [task("A"), task("B", { dependsOn: ["A"] }), task("C")], ["A"], "A C"],
    ["Markdown with no mark", "a.md", [task("A"), task("B")], [], "A"],
    ["marked neighbours", "a.md", [marked("A"), marked("B"), task("C"), marked("D")], [], "A B"],
    ["an unmarked task before them", "a.md", [task("A"), marked("B"), marked("C")], ["A"], "A"],
    ["the last of a batch", "a.md", [marked("A", done), marked("B"), task("C")], ["B"], "B"],
    ["a finished task between two", "a.md", [marked("A"), task("B", done), marked("C")], [], "A"],
    ["two phases", "a.md", [marked("A", { headings: ["1"] }), marked("B", { headings: ["2"] })], [], "A"],
    ["an earlier task that is open again", "a.md", [task("A"), marked("B"), marked("C")], ["B"], ""],
    ["YAML groups", "a.yaml", [grouped("A", "1"), grouped("B", "1"), grouped("C", "2")], [], "A B"],
    ["YAML with no group", "a.yaml", [task("A"), task("B")], [], "A"],
    ["YAML with dependencies", "a.yaml", [task("A"), task("B"), task("C", { dependsOn: ["A"] })], [], "A B"],
    ["JSON groups", "a.json", [grouped("A", "1"), grouped("B", "2")], [], "A"],
  ])("%s", (_name, file, tasks, underWay, keys) => {
    expect(startableTasks({ file, tasks }, underWay).join(" ")).toBe(keys);
  });

  it.each([
    ["a.md", [task("A"), task("B")], "[P]"],
    ["a.md", [marked("A"), task("B"), marked("C")], "[P]"],
    ["a.yaml", [task("A"), task("B")], "parallel_group"],
    ["a.md", [marked("A"), marked("B")], undefined],
    ["a.json", [task("A"), task("B")], undefined],
  ])("says how to mark %s, if it would run one at a time", (file, tasks, mark) => {
    expect(whyOneAtATime({ file, tasks })).toEqual(mark && expect.stringContaining(mark));
  });
});

describe("a schedule", () => {
  const night = fc.record({
    file: fc.constantFrom("a.json", "a.md"),
    shapes: fc.array(fc.record({ needs: fc.array(fc.nat(), { maxLength: 3 }), mark: fc.boolean(), tries: fc.nat(2) }), {
      maxLength: 25,
    }),
    cap: fc.integer({ min: 1, max: 90 }),
    /** At each step: how many workers there may be, and which of them ends next. */
    steps: fc.infiniteStream(fc.tuple(fc.integer({ min: 1, max: 16 }), fc.nat())),
  });

  it("starts no task early, lands none twice, keeps its limits and ends", () => {
    fc.assert(
      fc.property(night, ({ file, shapes, cap, steps }) => {
        const tasks = shapes.map(({ needs, mark }, at) =>
          file === "a.md"
            ? (mark ? marked : task)(`T${at}`)
            : task(`T${at}`, { dependsOn: at === 0 ? [] : needs.map((need) => `T${need % at}`) }),
        );
        const failuresLeft = shapes.map(({ tries }) => tries);
        const slots = Array.from({ length: 16 }, (_, at) => ({ worker: at + 1, isBusy: false, task: undefined }));
        const busy = () => slots.filter(({ isBusy }) => isBusy);
        const landed = [];
        let ended = 0;
        for (const [workers, which] of steps) {
          const before = busy().map((slot) => slot.task);
          const startable = startableTasks({ file, tasks }, before);
          const starts = schedule(slots, { workers, iterations: cap - ended }, startable);
          for (const { worker, task: key } of starts) {
            const at = Number(key.slice(1));
            const earlier = tasks.slice(0, at);
            const waitsFor = shapes[at].mark
              ? earlier.slice(0, shapes.findLastIndex((s, i) => i < at && !s.mark) + 1)
              : earlier;
            const needs = file === "a.md" ? waitsFor.map((other) => other.key) : tasks[at].dependsOn;
            expect(landed).toEqual(expect.arrayContaining(needs));
            expect([slots[worker - 1].isBusy, busy().some((slot) => slot.task === key)]).toEqual([false, false]);
            Object.assign(slots[worker - 1], { isBusy: true, task: key });
          }
          const most = Math.min(workers, cap - ended);
          expect(busy().length).toBe(Math.max(before.length, Math.min(most, new Set([...before, ...startable]).size)));
          if (busy().length === 0) break;
          const slot = busy()[which % busy().length];
          const at = Number(slot.task.slice(1));
          slot.isBusy = false;
          expect(++ended).toBeLessThanOrEqual(cap);
          if (failuresLeft[at]-- > 0) continue;
          landed.push(slot.task);
          [tasks[at].state, slot.task] = ["done", undefined];
        }
        expect(new Set(landed).size).toBe(landed.length);
        expect(ended === cap || landed.length === tasks.length).toBe(true);
      }),
      { seed: 17, numRuns: 300 },
    );
  });

  it("gives an unfinished task back to its worker first", () => {
    const slots = [1, 2].map((worker) => ({ worker, isBusy: false, task: worker === 2 ? "B" : undefined }));
    expect(schedule(slots, { workers: 2, iterations: 1 }, ["A", "B"])).toEqual([{ worker: 2, task: "B" }]);
  });

  it("starts as many attempts as are left", () => {
    const slots = [1, 2, 3, 4].map((worker) => ({ worker, isBusy: worker === 1 }));
    expect(schedule(slots, { workers: 4, iterations: 3 })).toEqual([{ worker: 2 }, { worker: 3 }]);
  });
});
