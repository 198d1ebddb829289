/** `work`, done once for each key. By default the key is the first argument. */
export function remembered<Args extends unknown[], T>(
  work: (...args: Args) => T,
  keyOf = (...args: Args): unknown => args[0],
): (...args: Args) => T {
  const answers = new Map<unknown, T>();
  return (...args) => {
    const key = keyOf(...args);
    if (!answers.has(key)) answers.set(key, work(...args));
    return answers.get(key)!;
  };
}
