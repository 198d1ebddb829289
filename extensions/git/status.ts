import { splitList } from "./paths.ts";
import type { Git } from "./run.ts";

export const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];

export interface StatusEntry {
  /** Git's two letters: the index against HEAD, then the file against the index. */
  code: string;
  /** A nested repository or an ignored folder ends with a slash. */
  path: string;
}

export function parseStatus(output: Buffer): StatusEntry[] {
  return splitList(output).map((line) => ({ code: line.slice(0, 2), path: line.slice(3) }));
}

export async function usersStatus(user: Git): Promise<StatusEntry[]> {
  return parseStatus(await user.bytes(STATUS));
}
