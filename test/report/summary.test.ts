import { expect, it } from "vitest";
import { accountOf } from "../../extensions/report/account.ts";
import { summaryLines } from "../../extensions/report/text/summary.ts";
import { loopOf } from "../core/sample-records.ts";

const edit = { changes: [{ path: "a.js", added: 4, removed: 1 }], costUsd: 0.2, closingWords: "Edited." };
const idle = { worked: false, costUsd: 0.1 };

function summary(loop, ending) {
  if (ending) loop.add({ type: "end", ending: { reason: "Why.", ...ending } });
  return summaryLines(accountOf({ ...loop.record, canUndo: true }, { prefix: "/ralph" }), { withWarnings: true });
}

it.each([
  [{ outcome: "complete", verified: true }, "✓ Complete after", "/ralph diff · /ralph undo N"],
  [{ outcome: "complete", verified: false }, "? Complete (unverified) after", "/ralph diff · /ralph undo N"],
  [{ outcome: "complete", reviewed: true }, "◆ Complete (reviewed, not verified) after", "/ralph diff · /ralph undo N"],
  [{ outcome: "finished" }, "○ Finished after", "/ralph diff · /ralph undo N"],
  [{ outcome: "limit", resumeWith: "--max 2" }, "✗ Limit reached after", "/ralph undo N · /ralph resume --max 2"],
  [{ outcome: "error" }, "✗ Error after", "/ralph undo N · /ralph resume"],
  [{ outcome: "stuck" }, "✗ Stuck after", "/ralph undo N · /ralph resume"],
  [{ outcome: "blocked" }, "! Blocked after", "/ralph undo N · /ralph resume"],
  [{ outcome: "stopped" }, "■ Stopped after", "/ralph undo N · /ralph resume"],
  [undefined, "■ Cut off after", "/ralph undo N · /ralph resume"],
])("names the ending %j, and says what to type next", (ending, title, next) => {
  const lines = summary(loopOf("job").play(edit), ending);
  expect(lines[0]).toContain(title);
  expect(lines).toContain(`  Next: ${next} · /ralph report`);
});

it("marks where a check broke, joins idle iterations, and keeps the agent's words as text", () => {
  const loud = { ...edit, closingWords: "\x1b]0;title\x07\x1b[31mSearch\x1b[0m" };
  const loop = loopOf("--check t job").baseline();
  const lines = summary(loop.play({ ...edit, green: true }, loud, idle, idle, idle), { outcome: "stuck" });
  expect(lines.slice(-4)).toEqual([
    "  #    check  files      cost   summary",
    "  1    pass   1  +4 -1   $0.20  Edited.",
    "  2    FAIL   1  +4 -1   $0.20  Search  ← broke here",
    "  3-5  FAIL   no change  $0.30",
  ]);
  expect(lines.at(-6)).toContain("/ralph undo 2");
});

it("blames no iteration for a check that the user broke in a pause, and says which asked a question", () => {
  const loop = loopOf("--check t job").baseline();
  loop.play({ ...edit, green: true }).baseline();
  const lines = summary(loop.play(edit, idle, { ...idle, blocked: "Which key?" }), { outcome: "blocked" });
  expect(lines.slice(-3)).toEqual([
    "  2  FAIL   1  +4 -1   $0.20  Edited.",
    "  3  FAIL   no change  $0.10",
    expect.stringMatching(/^ {2}4 .*\(asks you\)$/),
  ]);
  expect(lines.join("\n")).toContain("/ralph undo N");
});

it("stays on one screen after a thousand iterations", () => {
  const lines = summary(loopOf("--max 1000 job").play(...Array(1000).fill(edit)), { outcome: "finished" });
  expect(lines.length).toBeLessThan(24);
  expect(lines.at(-1)).toMatch(/^ {2}1000 /);
});
