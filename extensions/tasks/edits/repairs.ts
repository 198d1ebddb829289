import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../core/input/refusal.ts";
import type { Task } from "../../core/project/task.ts";
import { orUndefined } from "../../system/errors.ts";
import type { Edit } from "../../text/edits.ts";
import { type TaskDocument, type TaskEntry, identity } from "../document.ts";
import { taskName } from "../pick.ts";
import { pairVersions } from "./pairing.ts";

export type Offence = "ticked" | "restated" | "removed" | "rewritten" | "added-ticked";

export interface Repairs {
  /** What has become of the agent's own task. */
  own: TaskEntry | undefined;
  ticked: boolean;
  /** A ticked copy of that task, which the agent added. */
  copy?: TaskEntry;
  offences: { offence: Offence; task: Task }[];
  /** They undo the offences, in the later version. */
  edits: Edit[];
}

/** Compares two versions of a list. `own` is the task, in the earlier one, that the agent was handed. */
export function planRepairs(before: TaskDocument, after: TaskDocument, own: TaskEntry | undefined): Repairs {
  const pairs = pairVersions(before.entries, after.entries, own);
  const ownNow = own && pairs.get(own);
  const repairs: Repairs = {
    own: ownNow,
    ticked: Boolean(own && ownNow && gainedTick(own, ownNow)),
    offences: [],
    edits: [],
  };
  const report = (offence: Offence, { task }: TaskEntry) => repairs.offences.push({ offence, task });

  let previous: TaskEntry | undefined;
  let removed: TaskEntry[] = [];
  const reinsertBefore = (next?: TaskEntry) => {
    // With no task left to place them by, only the whole earlier file will do.
    if (after.entries.length > 0) for (const old of removed) repairs.edits.push(...after.reinsert(old, previous, next));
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
    if (offence || terms) repairs.edits.push(...after.restore(entry, old, { state: offence !== undefined, terms }));
  }
  reinsertBefore();

  const known = new Set(pairs.values());
  for (const entry of after.entries) {
    if (known.has(entry) || entry.task.state !== "done") continue;
    if (own && isCopy(entry.task, own.task)) {
      // Reopened, the copy would be handed out as a task of its own.
      repairs.copy = entry;
      repairs.ticked = true;
    } else {
      report("added-ticked", entry);
      repairs.edits.push(...after.mark(entry, "open", { now: new Date(0) }).edits);
    }
  }
  return repairs;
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
function stateOffence(old: TaskEntry, entry: TaskEntry, isOwn: boolean): Offence | undefined {
  const [was, is] = [old.task.state, entry.task.state];
  if (!isOwn && was !== "done" && (entry.ticks ?? 0) > (old.ticks ?? 0)) return "ticked";
  if (was === is) return undefined;
  if (is === "done") return isOwn ? undefined : "ticked";
  const setAside = (state: string) => state === "failed" || state === "other";
  return setAside(was) || setAside(is) ? "restated" : undefined;
}

function gainedTick(old: TaskEntry, entry: TaskEntry): boolean {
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

/** Adds what an agent may not do to the file's other lists, such as Task Master's other tags. Throws if it broke one. */
export function withOtherParts(repairs: Repairs, before: TaskDocument, after: TaskDocument): Repairs {
  if (before.part && after.part !== before.part && after.otherParts?.has(before.part))
    throw new Refusal(`the new list "${after.part}" would be read in place of "${before.part}".`);
  const found = [...(before.otherParts ?? [])].flatMap(([name, part]) => {
    const now = after.otherParts?.get(name);
    const earlier = now?.source === part.source ? undefined : orUndefined(part.read);
    if (!earlier) return [];
    const { offences, edits } = planRepairs(earlier, now?.read() ?? { ...earlier, entries: [] }, undefined);
    // Every tag has a task 1.
    const named = offences.map((one) => ({ ...one, task: { ...one.task, id: `${taskName(one.task)} of "${name}"` } }));
    return [{ offences: named, edits }];
  });
  const all = [repairs, ...found];
  return { ...repairs, offences: all.flatMap(({ offences }) => offences), edits: all.flatMap(({ edits }) => edits) };
}
