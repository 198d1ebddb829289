const CAUSES: [pattern: RegExp, cause: string][] = [
  [/ENOSPC|EDQUOT|No space left|Out of diskspace|quota exceeded/i, "the disk is full"],
  [/EFBIG|SIGXFSZ|File size limit exceeded/i, "a file is too large for the disk or for ulimit -f"],
  // Git gives no cause when writing a file's content fails.
  [/unable to write file/, "the disk may be full"],
];

export const NOTHING_THERE = ["ENOENT", "ENOTDIR"];

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Undefined when it fails with one of the `codes`. */
export function tolerating<T>(codes: readonly string[], act: () => T): T | undefined {
  try {
    return act();
  } catch (error) {
    if (codes.includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** Undefined when it fails, whatever the cause. */
export function orUndefined<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}

/** The message of a failed write, from Node or from git, led by its cause where that is a lack of room. */
export function diskReason(error: unknown): string {
  const reason = error instanceof Error ? error.message : String(error);
  const cause = CAUSES.find(([pattern]) => pattern.test(reason))?.[1];
  return cause ? `${cause} (${reason.split("\n")[0]})` : reason;
}

const carryOn = () => {};

/** Node ignores this signal, so that a write past `ulimit -f` merely fails. Pi loads signal-exit, which dies of it. */
export function surviveSizeLimit(): void {
  if (!process.listeners("SIGXFSZ").includes(carryOn)) process.on("SIGXFSZ", carryOn);
}

/** Names the file in whatever `write` throws. */
export function writing<T>(file: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw new Error(`Cannot write ${file}: ${diskReason(error)}`, { cause: error });
  }
}
