import { isDeepStrictEqual } from "node:util";
import type { Task } from "../core/project/task.ts";
import type { TextEdit } from "../system/text-file.ts";
import { type Entry, type TaskDocument, identity } from "./document.ts";
import { pairVersions } from "./pairing.ts";

export type Offence = "ticked" | "restated" | "removed" | "rewritten" | "added-ticked";

export interface Findings {
  /** What has become of the agent's own task. */
  own: Entry | undefined;
  ticked: boolean;
  /** A ticked copy of that task, which the agent added. */
  copy?: Entry;
  offences: { offence: Offence; task: Task }[];
  /** They undo the offences, in the later version. */
  edits: TextEdit[];
}

/** Compares two versions of a list. `own` is the task, in the earlier one, that the agent was handed. */
export function planRepairs(before: TaskDocument, after: TaskDocument, own: Entry | undefined): Findings {
  const pairs = pairVersions(before.entries, after.entries, own);
  const ownNow = own && pairs.get(own);
  const findings: Findings = {
    own: ownNow,
    ticked: Boolean(own && ownNow && gainedTick(own, ownNow)),
    offences: [],
    edits: [],
  };
  const report = (offence: Offence, { task }: Entry) => findings.offences.push({ offence, task });

  let previous: Entry | undefined;
  let removed: Entry[] = [];
  const reinsertBefore = (next?: Entry) => {
    // With no task left to place them by, only the whole earlier file will do.
    if (after.entries.length > 0)
      for (const old of removed) findings.edits.push(...after.reinsert(old, previous, next));
    removed = [];
  };
  for (const old of before.entries) {
    const entry = pairs.get(old);
    if (!entry) {
      report("removed", old);
      removed.push(old);
      continue;
    }
    reinsertBefore(entry);
    previous = entry;
    const offence = stateOffence(old, entry, old === own);
    const terms = !sameTerms(old.task, entry.task);
    if (offence) report(offence, old);
    if (terms) report("rewritten", old);
    if (offence || terms) findings.edits.push(...after.restore(entry, old, { state: offence !== undefined, terms }));
  }
  reinsertBefore();

  const known = new Set(pairs.values());
  for (const entry of after.entries) {
    if (known.has(entry) || entry.task.state !== "done") continue;
    if (own && isCopy(entry.task, own.task)) {
      // Reopened, the copy would be handed out as a task of its own.
      findings.copy = entry;
      findings.ticked = true;
    } else {
      report("added-ticked", entry);
      findings.edits.push(...after.mark(entry, "open", { now: new Date(0) }).edits);
    }
  }
  return findings;
}

/** The same id, or the same title with at most a remark after it: "Add login (done)", but not "Add login tests". */
function isCopy(task: Task, own: Task): boolean {
  if (task.id !== null) return identity(task) === identity(own);
  const [title, ownTitle] = [task, own].map(({ title }) => title.toLowerCase().replace(/[*~`]/g, "")) as [
    string,
    string,
  ];
  return title.startsWith(ownTitle) && /^(?:\.?$|:? +[^\p{L}\p{N}]|: )/u.test(title.slice(ownTitle.length));
}

/** An agent may start any task, reopen a finished one and tick its own. Every other change of state is the loop's call. */
function stateOffence(old: Entry, entry: Entry, isOwn: boolean): Offence | undefined {
  const [was, is] = [old.task.state, entry.task.state];
  if (!isOwn && was !== "done" && (entry.ticks ?? 0) > (old.ticks ?? 0)) return "ticked";
  if (was === is) return undefined;
  if (is === "done") return isOwn ? undefined : "ticked";
  const setAside = (state: string) => state === "failed" || state === "other";
  return setAside(was) || setAside(is) ? "restated" : undefined;
}

function gainedTick(old: Entry, entry: Entry): boolean {
  return entry.task.state === "done" || (entry.looksDone && !old.looksDone);
}

function sameTerms(old: Task, task: Task): boolean {
  const terms = ({ verification, requiredFields, dependsOn, tags }: Task) => [
    verification,
    new Map(Object.entries(requiredFields).map(([model, names]) => [model, new Set(names)])),
    new Set(dependsOn),
    // They choose the test command, and whether a browser looks at the work.
    new Set(tags),
  ];
  return (old.id === null || String(old.id) === String(task.id)) && isDeepStrictEqual(terms(old), terms(task));
}
