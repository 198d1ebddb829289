/** Null is no name. */
export type Namer<T> = (item: T) => string | null;

/** Adds to `pairs`, in order, the items not yet in it that have the same name. */
export function pairBy<A, B extends A>(
  pairs: Map<A, B>,
  left: readonly A[],
  right: readonly B[],
  nameOf: Namer<A>,
): void {
  const taken = new Set(pairs.values());
  const waiting = new Map<string | null, B[]>();
  for (const item of right.toReversed()) {
    const name = taken.has(item) ? null : nameOf(item);
    if (name !== null) (waiting.get(name) ?? waiting.set(name, []).get(name)!).push(item);
  }
  for (const item of left) {
    const partner = pairs.has(item) ? undefined : waiting.get(nameOf(item))?.pop();
    if (partner) pairs.set(item, partner);
  }
}

/** Pairs by each of the `namers` in turn, so the surest goes first. */
export function pairUp<T>(left: readonly T[], right: readonly T[], namers: readonly Namer<T>[]): Map<T, T> {
  const pairs = new Map<T, T>();
  for (const nameOf of namers) pairBy(pairs, left, right, nameOf);
  return pairs;
}
