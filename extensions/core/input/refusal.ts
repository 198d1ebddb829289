/** Bad input or an unusable file. The message is for the user and names the cause; the exit code is 2. */
export class Refusal extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whatever `work` throws becomes a Refusal, in the words that `explain` makes of its message. */
export function orRefuse<T>(work: () => T, explain = (cause: string) => cause): T {
  try {
    return work();
  } catch (error) {
    throw new Refusal(explain(messageOf(error)));
  }
}
