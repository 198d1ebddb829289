import { expect, it } from "vitest";
import { accountOf } from "../../extensions/report/account.ts";
import { nothingChecks, reviewPolicy } from "../../extensions/report/account/job.ts";
import { disputedIn } from "../../extensions/report/account/remarks.ts";
import { noticeFor } from "../../extensions/report/text/notices.ts";
import { judgedAs, loopOf, settingsOf } from "../core/sample-records.ts";

const TEXT = "t fails with the original test/a.js.";
const disputed = { green: true, disputes: [{ text: TEXT, paths: ["test/a.js"] }] };
const passes = { review: { verdict: "PASS", reason: "The job\nasks for it." } };
const closingWords = "The \x1b[1mprice changed.\n<promise>COMPLETE</promise>";
const done = (title, status) => ({ task: { key: title, id: null, title, verdict: "done" }, ...judgedAs(status) });

it("names an unsettled dispute, and quotes the agent", () => {
  const { record } = loopOf("--check t job").play({ ...disputed, closingWords });
  expect(accountOf(record).remarks.trust).toEqual([`Disputed: ${TEXT}`, 'The agent says: "The price changed."']);
  expect(disputedIn(record)).toEqual([TEXT]);
});

it("gives a review's verdict, reason and cost", () => {
  const { record } = loopOf("--check t job")
    .add({ type: "usage", tokens: 500, costUsd: 1 })
    .add({ type: "usage", tokens: 200, costUsd: 0.25, review: true })
    .play({ ...disputed, ...passes, closingWords, costUsd: 1.25, durationMs: 1 });
  const verdict = [`Disputed: ${TEXT}`, "The reviewer says PASS: The job asks for it."];
  expect(accountOf(record).remarks.trust).toEqual([...verdict, "Reviews: $0.25 and 200 tokens of the total"]);
  expect(record.costUsd).toBe(1.25);
  const notice = noticeFor({ type: "iteration", iteration: record.main.latest }, record, "ralph");
  expect(notice).toMatchObject({ inWidget: false, text: expect.stringContaining(verdict.join("\n  ")) });
});

it("counts each kind of task, and one that was done twice once", () => {
  const { record } = loopOf("--tasks").play(
    done("A", "untested"),
    done("B", "reviewed"),
    done("C", "untested"),
    done("D", "no-code"),
    done("A", "verified"),
  );
  const rows = accountOf(record).groups.flatMap(({ text: label, rows }) => rows.map((row) => ({ label, ...row })));
  expect(rows).toMatchObject([
    { label: "Look at", about: { title: "B" }, says: "reviewed: Why." },
    { label: "Look at", about: { title: "C" }, says: "not tested: Why." },
    { label: "No code", about: { title: "D" }, says: "Why." },
    { label: "Verified", about: { title: "A" }, says: "Why." },
  ]);
});

it.each([
  [{}, { isChecked: true }, "a dispute over the checks costs a review; --no-review turns that off"],
  [{}, { isChecked: false }, undefined],
  [{ review: false }, { isChecked: true }, undefined],
  [{}, { isChecked: true, agentCommand: "a" }, undefined],
  [{ review: true }, { agentCommand: "a" }, "every completion is reviewed"],
  [{ review: "m" }, { tasksFile: "t.md" }, "every task is reviewed by m"],
])("the start's word on reviews, with %j and %j", (settings, job, line) => {
  expect(reviewPolicy({ ...job, settings: { ...settingsOf("job"), ...settings } })).toBe(line);
});

it("suggests a check that can be pasted into a shell", () => {
  expect(nothingChecks({ testCommand: 'run "$A"' })).toBe(`Nothing checks this loop. Try --check 'run "$A"'.`);
});
