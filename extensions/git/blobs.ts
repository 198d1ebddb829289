// Reads many blobs with few runs of git.
import { MAX_PARSED_BYTES } from "../core/journal/snapshot.ts";
import { type Git, checkedId } from "./run.ts";

const BATCH_BYTES = 32 * 1024 * 1024;

/** Of each blob, the first `MAX_PARSED_BYTES`. Whatever is no blob, such as a submodule's commit, is passed over. */
export async function* readBlobs(git: Git, ids: readonly string[]): AsyncGenerator<[id: string, bytes: Buffer]> {
  if (ids.length === 0) return;
  const listed = await git.text(["cat-file", "--batch-check"], { input: asLines([...new Set(ids)]) });
  let batch: string[] = [];
  let room = BATCH_BYTES;
  for (const [, id = "", size] of listed.matchAll(/^(\w+) blob (\d+)$/gm)) {
    if (Number(size) > MAX_PARSED_BYTES) {
      yield [id, await git.bytes(["cat-file", "blob", id], { maxBytes: MAX_PARSED_BYTES })];
      continue;
    }
    batch.push(id);
    room -= Number(size);
    if (room > 0) continue;
    yield* readBatch(git, batch);
    [batch, room] = [[], BATCH_BYTES];
  }
  if (batch.length > 0) yield* readBatch(git, batch);
}

async function* readBatch(git: Git, ids: readonly string[]): AsyncGenerator<[string, Buffer]> {
  const output = await git.bytes(["cat-file", "--batch=%(objectsize)"], { input: asLines(ids) });
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf("\n", at) + 1;
    const end = start + Number(output.toString("latin1", at, start));
    yield [id, output.subarray(start, end)];
    at = end + 1;
  }
}

/** The lines of each blob, byte for byte. */
export async function linesOfBlobs(git: Git, ids: readonly (string | undefined)[]): Promise<Map<string, string[]>> {
  const lines = new Map<string, string[]>();
  const known = ids.filter((id) => id !== undefined);
  for await (const [id, bytes] of readBlobs(git, known)) lines.set(id, bytes.toString("latin1").split("\n"));
  return lines;
}

const asLines = (ids: readonly string[]) => ids.map((id) => `${checkedId(id)}\n`).join("");
