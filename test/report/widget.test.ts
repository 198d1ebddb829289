import { expect, it } from "vitest";
import { widgetLines } from "../../extensions/report/text/widget.ts";
import { loopOf, tally } from "../core/sample-records.ts";

const KEYS = "/loop stops, Esc interrupts";

function shown({ record }, view = {}) {
  const lines = widgetLines({ record, phase: { kind: "working" }, strikes: 0, stopping: false, ...view }, 0);
  return lines.map((parts) => parts.map(({ text }) => text).join(" | "));
}

it.each([
  ["a bare loop", loopOf("job").play({}, {}), {}, ["● 2/10 | ·· | $0.00 · 1s", KEYS]],
  [
    "a check that broke, with a strike and a note",
    loopOf("--check t job").baseline().play({ green: true }, {}, {}).add({ type: "note", text: "tabs" }),
    { strikes: 1 },
    ["● 3/10 | ✓✗✗ | $0.00 · 1s", `t failing since 2 | strike 1 | 1 note | ${KEYS}`],
  ],
  [
    "disputes, one of which the reviewer passed",
    loopOf("--check t job").play(
      { green: true, disputes: [{}] },
      { green: true, disputes: [{}], review: { verdict: "PASS" } },
    ),
    { phase: { kind: "reviewing" } },
    ["◐ 2/10 | ?◆ | $0.00 · 1s", `reviewing · 0s | ${KEYS}`],
  ],
  [
    "what the agent does, and for how long",
    loopOf("job"),
    { phase: { kind: "working", doing: "bash npm test", since: -40_000 } },
    ["● 0/10 | $0.00 · 1s", `bash npm test · 40s | ${KEYS}`],
  ],
  [
    "budgets",
    loopOf("--max-cost 5 --max-time 8h job").add({ type: "usage", tokens: 10, costUsd: 0.42 }),
    { stopping: true },
    ["● 0/10 | $0.42 of $5 · 1s of 8h", "stopping after this iteration"],
  ],
  [
    "the best attempt so far",
    loopOf("--attempts 5 --score s --minimize job").baseline({ score: 36 }).play({ score: 26 }, { score: 30 }),
    {},
    ["● 2/5 | score 26 | ·· | $0.00 · 1s", KEYS],
  ],
  [
    "tasks, and a provider's words as text",
    loopOf("--tasks").baseline({ tasks: tally(2, 5) }),
    { phase: { kind: "waiting", until: 5000, cause: "\x1b[2Jbusy\nnow" } },
    ["◌ 0/10 | task 3/5 | $0.00 · 1s", `waiting 5s: busy now | ${KEYS}`],
  ],
  [
    "a limit's end, and how not to wait for it",
    loopOf("--tasks").baseline({ tasks: tally(2, 5) }),
    { phase: { kind: "waiting", until: 10_800_000, cause: "429", shown: "13:00" } },
    ["◌ 0/10 | task 3/5 | $0.00 · 1s", "limit: waiting 3h, until 13:00 | /ralph resume tries now, /loop stops"],
  ],
])("shows %s", (_name, loop, view, lines) => {
  expect(shown(loop, view)).toEqual(lines);
});
