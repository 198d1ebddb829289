/** Bad input or an unusable file. The message is for the user and names the cause; the exit code is 2. */
export class Refusal extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
