import type { Footprint } from "../core/journal/iteration.ts";
import type { Look } from "../core/journal/record.ts";
import { pathsOf } from "../core/journal/snapshot.ts";
import { someOf } from "../text/text.ts";
import { type Moved, type Tree, notPutBack } from "./tree.ts";
import { agentsPart, isOnItsBranch, obstacleAt } from "./whose-work.ts";

interface TakeBack {
  /** Such as "setting iteration 2 aside". */
  why: string;
  /** A look of this very moment, if there is one. */
  now?: Look;
  /** Nothing goes back if the user has built on any of it. */
  wholeOrNothing?: boolean;
  /** The runs are reversed, to bring back work that was set aside. */
  forward?: boolean;
}

interface TakenBack extends Partial<Moved> {
  /** Why work of the agent's is still in place, though it is not the user's either. */
  failure?: string;
  /** The user has built on it. */
  builtOn?: boolean;
}

/** Takes back what these runs did and is still theirs. All that it moves, and all that it leaves, is named. */
export async function takeBack(tree: Tree, runs: readonly Footprint[], how: TakeBack): Promise<TakenBack> {
  const { why } = how;
  const { journal } = tree;
  const now = how.now ?? (await tree.lookAfresh());
  const here = runs.filter((run) => isOnItsBranch(run, now.position));
  const { targets, position, shared, buried } = await agentsPart(tree, here, now);
  const obstacle = obstacleAt(how.forward ? now.position : position);
  const untouched = obstacle ? runs : runs.filter((run) => !here.includes(run));
  const reason = obstacle ?? "the checkout is on another branch";
  const left = [...new Set(untouched.flatMap(({ changes }) => pathsOf(changes)))];
  if (left.length > 0) journal.warn(`Left out of ${why}, because ${reason}: ${someOf(left, 20)}.`);
  if (obstacle) return { failure: obstacle };

  const builtOn = shared.length > 0 || buried;
  if (builtOn && how.wholeOrNothing) return { builtOn };
  const positions = now.position && position && { before: now.position, after: position };
  const moved = (
    await tree.own(() => tree.move({ why, targets, positions, present: now.snapshot, forward: how.forward }))
  ).result;
  shared.push(...(moved.overtaken ?? []));
  if (shared.length > 0)
    journal.warn(`Left out of ${why}, because you changed or committed them since: ${someOf(shared, 20)}.`);
  if (buried) journal.warn(`In ${why}, the agent's commits were left as they are, because you have moved HEAD since.`);
  const nested = how.forward ? [] : [...new Set(here.flatMap((run) => run.nested ?? []))];
  if (nested.length > 0) journal.warn(notPutBack(nested));
  const stuck = [...new Set([...moved.leftAlone, ...nested])];
  return { ...moved, builtOn, failure: stuck.length > 0 ? `${someOf(stuck)} could not be put back` : undefined };
}
