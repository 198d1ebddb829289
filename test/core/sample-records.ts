// Builds loop records the way a journal does: from entries.
import { parseLoopLine } from "../../extensions/config/loop-line.ts";
import { DEFAULTS, withFlags } from "../../extensions/config/options.ts";
import { applyEntry } from "../../extensions/core/journal/apply.ts";
import { checkCommands } from "../../extensions/core/journal/job.ts";
import { startRecord } from "../../extensions/core/journal/record.ts";

export const settingsOf = (line) => withFlags(DEFAULTS, parseLoopLine(line).flags);
export const check = (command, passed, signature = passed ? null : "failure") => ({ command, passed, signature });
/** The check `t`, failing on these tests. "x.js:a" is the test a in that file. */
export function redOn(tests, report = {}) {
  const named = (text) => ({ name: text.split(":").at(-1), ...(text.includes(":") && { file: text.split(":")[0] }) });
  const failed = tests.map((test) => (typeof test === "string" ? named(test) : test));
  return { ...check("t", false), tests: { failed, unloaded: [], complete: true, ...report } };
}
export const judgedAs = (status, reason = "Why.") => ({ judgement: { status, reason, tests: [] } });
export const tally = (done, total, state = done === total ? "done" : "open") => ({
  done,
  total,
  state,
  passedOver: [],
});

export function iterationOf(fields = {}) {
  const lists = { changes: [], checks: [], objections: [], putBack: [], editedTests: [], feedback: [] };
  return { number: 1, before: "a", after: "b", closingWords: "", worked: true, progress: true, ...lists, ...fields };
}

/** A loop started with the flags in `line`, at time 0. */
export function loopOf(line, jobFields = {}) {
  const settings = settingsOf(line);
  if (settings.attempts) settings.maxIterations = settings.attempts;
  const hasGoal = Boolean(checkCommands(settings).length || settings.score || settings.tasks || settings.promise);
  const tasksFile = settings.tasks ? "tasks.md" : undefined;
  const job = { prompt: { text: "Go" }, settings, hasGoal, tasksFile, shownCommands: [], ...jobFields };
  const record = startRecord({ type: "start", version: 1, id: "1", job, runId: 1, at: new Date(0).toISOString() });
  const checks = (passed) => checkCommands(settings).map((command) => check(command, passed));
  const loop = {
    record,
    add(event, time = 0) {
      applyEntry(record, { ...event, at: new Date(time).toISOString() });
      return loop;
    },
    baseline({ green = false, ...fields } = {}) {
      const standing = { checks: checks(green), objections: [], ...fields };
      return loop.add({ type: "baseline", snapshot: "a", userPaths: [], standing });
    },
    /** Adds one iteration for each argument. */
    play(...results) {
      for (const { green = false, ...fields } of results) {
        const number = record.iterations.length + 1;
        const iteration = iterationOf({
          number,
          checks: checks(green),
          discarded: Boolean(settings.attempts),
          ...fields,
        });
        loop.add({ type: "iteration", iteration });
      }
      return loop;
    },
  };
  return loop;
}
