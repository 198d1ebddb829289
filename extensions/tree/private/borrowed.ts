// Finds the user's content in the loop's work, under whatever file name.
import { linesOfBlobs, readBlobs } from "../../git/blobs.ts";
import { pathsThatDiffer } from "../../git/commit/history.ts";
import { listTree } from "../../git/entries.ts";
import type { Repo } from "../../git/repo.ts";
import { checkedId } from "../../git/run.ts";
import { type Marks, type Overlap, isBorrowed, privateMarkOf, tellingLines, wordsIn } from "./marks.ts";

const MAX_FOUND_BYTES = 20_000_000;

interface Change {
  from: string;
  to: string;
  /** A commit or tree whose content is no secret. */
  known: string;
}

/** For each changed file that has gained content of a source, the source's path. */
export async function borrowedIn(repo: Repo, sources: readonly Marks[], change: Change): Promise<Map<string, string>> {
  const borrowed = new Map<string, string>();
  if (sources.length === 0 || change.from === change.to) return borrowed;
  const suspects = await overlapsIn(repo, sources, change);
  if (suspects.length === 0) return borrowed;

  const texts = new Set(suspects.flatMap(({ overlap }) => [...overlap.lines, ...overlap.secrets]));
  const knownLines = await linesHolding(repo, change.known, [...texts]);
  const knownTexts = new Set(knownLines.flatMap((line) => [line.trim(), ...wordsIn(line)]));
  const knownBlobs = new Set([...(await listTree(repo.user, change.known)).values()].map(({ id }) => id));
  for (const { path, id, overlap } of suspects) {
    if (!knownBlobs.has(id) && isBorrowed(overlap, (text) => knownTexts.has(text)))
      borrowed.set(path, overlap.source.path);
  }
  return borrowed;
}

/** Each overlap that would count if none of it were known. */
async function overlapsIn(repo: Repo, sources: readonly Marks[], { from, to }: Change) {
  const paths = await pathsThatDiffer(repo.user, from, to);
  const [old, fresh] = [await listTree(repo.user, from, paths), await listTree(repo.user, to, paths)];
  const pathsOfBlob = grouped(paths.flatMap((path) => (fresh.has(path) ? [[fresh.get(path)!.id, path]] : [])));
  const byLine = grouped(sources.flatMap((source) => source.lines.map((mark) => [mark, source])));
  const bySecret = grouped(sources.flatMap((source) => source.secrets.map((mark) => [mark, source])));

  function overlapsOf(gained: readonly string[]): Overlap[] {
    const overlaps = new Map<Marks, Overlap>();
    const overlapWith = (source: Marks) =>
      overlaps.get(source) ??
      overlaps.set(source, { source, lines: [], secrets: [], gained: gained.length }).get(source)!;
    for (const line of gained)
      for (const source of byLine.get(privateMarkOf(line)) ?? []) overlapWith(source).lines.push(line);
    for (const word of bySecret.size > 0 ? new Set(gained.flatMap(wordsIn)) : [])
      for (const source of bySecret.get(privateMarkOf(word)) ?? []) overlapWith(source).secrets.push(word);
    return [...overlaps.values()];
  }

  const found: { path: string; id: string; overlap: Overlap }[] = [];
  for await (const [id, bytes] of readBlobs(repo.user, [...pathsOfBlob.keys()])) {
    const lines = tellingLines(bytes.toString("latin1").split("\n"));
    const oldIds = pathsOfBlob.get(id)!.map((path) => old.get(path)?.id);
    // Few files overlap at all, so the old version is read only for those.
    const mayCount = ({ source, lines, secrets }: Overlap) =>
      secrets.length > 0 || lines.length * 2 > source.lines.length;
    if (!overlapsOf(lines).some(mayCount)) continue;
    const oldLines = await linesOfBlobs(repo.user, oldIds);
    for (const [at, path] of pathsOfBlob.get(id)!.entries()) {
      const had = new Set(tellingLines(oldLines.get(oldIds[at] ?? "") ?? []));
      const overlaps = overlapsOf(lines.filter((line) => !had.has(line)));
      for (const overlap of overlaps) if (isBorrowed(overlap, () => false)) found.push({ path, id, overlap });
    }
  }
  return found;
}

function grouped<T>(pairs: readonly (readonly [string, T])[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const [key, value] of pairs) (groups.get(key) ?? groups.set(key, []).get(key)!).push(value);
  return groups;
}

/** The lines of a tree's files that hold any of `texts`. A file that a partial clone lacks is not fetched for this. */
async function linesHolding({ user }: Repo, tree: string, texts: readonly string[]): Promise<string[]> {
  const patterns = texts.filter((text) => !text.includes("\0"));
  if (patterns.length === 0) return [];
  const flags = ["-h", "-I", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules"];
  const { stdout } = await user.exec(["grep", ...flags, "-F", "-f", "-", checkedId(tree), "--"], {
    input: Buffer.from(patterns.join("\n"), "latin1"),
    env: { GIT_NO_LAZY_FETCH: "1" },
    maxBytes: MAX_FOUND_BYTES,
  });
  return stdout.toString("latin1").split("\n");
}
