let last: Promise<unknown> = Promise.resolve();

/**
 * The engine wraps every `import()` in this. Pi loads the source with jiti, which hands out a module half evaluated when a second
 * import meets it, and workers import at the same time.
 */
export function load<T>(importing: () => Promise<T>): Promise<T> {
  const loaded = last.then(importing);
  last = loaded.catch(() => {});
  return loaded;
}
