import {
  adoptUserChanges,
  inspectIteration,
  needsCopy,
  newlySkipped,
  originalsAt,
} from "../../extensions/checks/tampering/protection.ts";
import { openWorkspace } from "../../extensions/git/workspace.ts";
import { scratch } from "../support/scratch.ts";

export const rulesWith = (overrides = {}) => ({
  prefix: "",
  checks: ["npm test"],
  guardTests: true,
  protect: [],
  unprotect: [],
  ...overrides,
});

/** A project under protection. A change is a shell line, or files to write. */
export async function guardedProject(files, overrides = {}, { git = true } = {}) {
  const project = scratch(files, { git });
  const rules = rulesWith(overrides);
  const workspace = await openWorkspace(project.path(rules.prefix), { keepCopies: (path) => needsCopy(rules, path) });
  const reads = [];
  const reader = {
    changes: workspace.changes,
    holds: (snapshot, paths) => (reads.push(...paths), workspace.holds(snapshot, paths)),
    readToParse: (snapshot, path) => (reads.push(path), workspace.readToParse(snapshot, path)),
  };
  let now = (await workspace.capture()).id;
  let originals = originalsAt(now);

  async function apply(steps) {
    for (const step of steps) {
      if (typeof step === "string") project.sh(step);
      else for (const [path, content] of Object.entries(step)) project.write(path, content);
    }
    const before = now;
    now = (await workspace.capture()).id;
    return { before, after: now, changes: await workspace.changes(before, now) };
  }

  return {
    reads,
    async agent(...steps) {
      const inspection = await inspectIteration(reader, rules, originals, await apply(steps));
      // As after a resume.
      originals = JSON.parse(JSON.stringify(inspection.originals));
      return { ...inspection, verdicts: inspection.putBack.map(({ path, reason }) => `${path}: ${reason}`) };
    },
    async user(...steps) {
      const { changes, after } = await apply(steps);
      originals = adoptUserChanges(originals, rules, changes, after);
    },
    skipped: async () =>
      (await newlySkipped(reader, rules, originals, now)).map(({ path, line }) => `${path}: ${line}`),
  };
}
