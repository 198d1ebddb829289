/** Generous, because a wait only lasts this long when the test is about to fail. */
export const WAIT_MS = 60_000;

type Truthy<T> = Exclude<T, false | 0 | "" | null | undefined>;

export const matches = (text: string, pattern: string | RegExp) =>
  typeof pattern === "string" ? text.includes(pattern) : text.search(pattern) >= 0;

/** Waits that are looked at again whenever something happens. `seen` describes the state for a wait that fails. */
export function watcher(seen: () => string) {
  const waits = new Set<() => void>();
  let endedBecause: string | undefined;
  const changed = () => waits.forEach((look) => look());

  /** Resolves with the first truthy value of `condition`. */
  function until<T>(condition: () => T, timeoutMs = WAIT_MS, what = String(condition)): Promise<Truthy<T>> {
    // Made here, so that its stack points at the test.
    const failure = new Error();
    return new Promise((resolve, reject) => {
      const settle = (how: () => void) => {
        clearTimeout(timer);
        waits.delete(look);
        how();
      };
      const fail = (why: string) => {
        failure.message = `${why} while waiting for ${what}\n${seen()}`;
        settle(() => reject(failure));
      };
      const look = () => {
        try {
          const value = condition();
          if (value) settle(() => resolve(value as Truthy<T>));
          else if (endedBecause) fail(endedBecause);
        } catch (error) {
          settle(() => reject(error));
        }
      };
      const timer = setTimeout(() => fail(`${timeoutMs} ms passed`), timeoutMs);
      waits.add(look);
      look();
    });
  }

  return {
    changed,
    until,
    /** Nothing more will happen: waits that are not met fail at once. */
    end(reason: string) {
      endedBecause ??= reason;
      changed();
    },
  };
}

/** A promise that the test settles. As a step of a script it holds the reply back: `held.open("done")`. */
export function gate<T = void>() {
  let open!: (value: T) => void;
  const promise = new Promise<T>((resolve) => (open = resolve));
  return Object.assign(promise, { open });
}
