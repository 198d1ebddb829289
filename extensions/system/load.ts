let last: Promise<unknown> = Promise.resolve();

/**
 * Every `import()` goes through this. Pi loads the source with jiti, which hands out a module half evaluated when a
 * second import meets it, as happens among workers, or while the user types.
 */
export function load<T>(importing: () => Promise<T>): Promise<T> {
  const loaded = last.then(importing);
  last = loaded.catch(() => {});
  return loaded;
}
