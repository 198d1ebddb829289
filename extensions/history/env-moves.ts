// Where an undo or a restore takes the ignored .env files, going by the saves that hold their versions.
import type { Save } from "../core/journal/save.ts";
import type { EnvTargets, EnvVersion } from "../core/journal/snapshot.ts";

const movesIn = (saves: readonly Save[]) =>
  saves.flatMap((save) => Object.entries(save.env ?? {}).map(([path, move]) => ({ path, save, ...move })));

/** What changed outside any iteration may be the user's, so only a restore of its own save takes it back. */
const loopsMoves = (saves: readonly Save[]) => movesIn(saves.filter(({ iteration, byHand }) => iteration ?? byHand));

/** Each file as it was before the first of these saves. */
export function envBefore(saves: readonly Save[]): EnvTargets {
  return new Map(
    movesIn(saves)
      .toReversed()
      .map(({ path, before }) => [path, before]),
  );
}

/** A file that an earlier undo has put back already is left, with whatever the user has made of it since. */
function notYetThere(saves: readonly Save[], targets: EnvTargets): Map<string, EnvVersion> {
  const left = new Map(loopsMoves(saves).map(({ path, after }) => [path, after]));
  return new Map([...targets].filter(([path, version]) => left.get(path) !== version));
}

export function envBeforeIteration(saves: readonly Save[], number: number): EnvTargets {
  return notYetThere(saves, envBefore(saves.filter(({ iteration = 0 }) => iteration >= number)));
}

export function envAfterIteration(saves: readonly Save[], number: number): EnvTargets {
  const soFar = movesIn(saves.filter(({ iteration = Infinity }) => iteration <= number));
  const later = envBefore(saves.filter(({ iteration = 0 }) => iteration > number));
  return notYetThere(saves, new Map([...soFar.map(({ path, after }) => [path, after] as const), ...later]));
}

/** Without these iterations, for the files that no other has changed since. `shared` are the saves of the rest. */
export function envWithout(saves: readonly Save[], numbers: readonly number[]): { env: EnvTargets; shared: Save[] } {
  const own = saves.filter(({ iteration = 0 }) => numbers.includes(iteration));
  const env = notYetThere(saves, envBefore(own));
  const later = movesIn(saves.filter(({ iteration = 0 }) => iteration > Math.max(...numbers)));
  const shared = later.flatMap(({ path }) => (env.delete(path) ? own.find((save) => save.env?.[path])! : []));
  return { env, shared: [...new Set(shared)] };
}

/** The files in which the last of `saves` took away edits that no iteration made. */
export function envEditsTaken(saves: readonly Save[]): string[] {
  const moves = loopsMoves(saves);
  return movesIn(saves.slice(-1)).flatMap(({ path, after: wanted }) => {
    const chain = moves.filter((move) => move.path === path);
    const start = chain.findLastIndex(({ before }) => before === wanted);
    const isEdited = chain.some(({ before }, at) => at > start && before !== chain[at - 1]?.after);
    return isEdited ? path : [];
  });
}
