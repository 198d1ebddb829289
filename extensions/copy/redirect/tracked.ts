// Files and links that git sees go back to the checkout, so those that name it name the copy only while a check runs.
import { renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { gitIn } from "../../git/run.ts";
import { lstatIfThere } from "../../system/file-names.ts";
import { readText, writeWhole } from "../../system/files.ts";
import { fileBehind, isWithin, linkTarget } from "../../system/given-path.ts";
import { findWorkTree } from "../../system/work-tree.ts";
import { isProse } from "../../text/file-kinds.ts";
import { mayNameItsPlace, plainTextOf } from "./copied.ts";
import { type Relocation, Spellings } from "./spellings.ts";
import { OWN_FOLDER, folderOf } from "./surroundings.ts";

const isOnlyRead = (path: string) => isProse(path) || /\.log$|(?:^|\/)\.ralph\//i.test(path);
/** Beyond that it is data, and a check would write it twice. */
const MAX_BYTES = 2_000_000;

/** A file's text or a link's target, as the user has it and as a check gets it. */
interface Swap {
  path: string;
  isLink: boolean;
  own: string;
  lent: string;
}

/** Written before any file is, so that a crash can be made good. */
interface Note {
  checkout: string;
  swaps: Swap[];
}

const noteFor = (root: string) => join(findWorkTree(root)?.gitDir ?? join(root, ".git"), "ralph", "redirected.json");

export class TrackedFiles {
  /** Each file is read again only once it has changed. */
  private readonly seen = new Map<string, { stamp: string; swap?: Swap; namesCopy: boolean }>();

  constructor(
    private readonly root: string,
    private readonly checkout: string,
    private readonly isLeftAlone: (path: string) => boolean,
  ) {}

  /** `takeBackLent` ends it. Returns the paths that it changed, and those that name the copy of themselves. */
  async lend(moves: Relocation[]): Promise<{ lent: string[]; namingCopy: string[] }> {
    const listed = await gitIn(this.root).list(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    const spellings = new Spellings(moves);
    const paths = [...new Set(listed)].filter(mayNameItsPlace);
    const found = paths
      .map((path) => ({ path, ...this.look(path, spellings) }))
      .filter(({ path, swap, namesCopy }) => (swap ?? namesCopy) && !this.isLeftAlone(path));
    const swaps = found.flatMap(({ path, swap }) => (swap && isInPlace(this.root, path) ? [swap] : []));
    if (swaps.length > 0)
      writeWhole(noteFor(this.root), JSON.stringify({ checkout: this.checkout, swaps } satisfies Note));
    for (const swap of swaps) write(this.root, swap, swap.lent);
    return {
      lent: swaps.map(({ path }) => path),
      namingCopy: found.flatMap(({ path, namesCopy }) => (namesCopy ? [path] : [])),
    };
  }

  private look(path: string, spellings: Spellings) {
    const file = join(this.root, path);
    const stats = lstatIfThere(file);
    if (!stats) return undefined;
    const stamp = `${stats.ctimeMs} ${stats.size}`;
    const isLink = stats.isSymbolicLink();
    if (this.seen.get(path)?.stamp === stamp) return this.seen.get(path);
    const isRead = stats.isFile() && stats.size < MAX_BYTES && !isOnlyRead(path);
    const own = isLink ? linkTarget(file) : isRead ? plainTextOf(file, stats.size) : undefined;
    const lent = own && (isLink ? targetInCopy(this.root, file, spellings) : spellings.text(own));
    const swap = own && lent && lent !== own ? { path, isLink, own, lent } : undefined;
    return this.seen.set(path, { stamp, swap, namesCopy: Boolean(own?.includes(this.root)) }).get(path);
  }
}

/** Gives the files their own paths again, after a check or a crash in one. What the check changed in them is kept. */
export function takeBackLent(root: string): void {
  const note = readText(noteFor(root));
  if (note === undefined) return;
  const { checkout, swaps } = JSON.parse(note) as Note;
  for (const swap of swaps) {
    if (!isInPlace(root, swap.path)) continue;
    const now = swap.isLink ? linkTarget(join(root, swap.path)) : textOfFile(join(root, swap.path));
    if (now === swap.lent) write(root, swap, swap.own);
    else if (!swap.isLink) nameCheckoutAgain(root, checkout, swap.path);
  }
  rmSync(noteFor(root));
}

export function nameCheckoutAgain(root: string, checkout: string, path: string): void {
  const file = join(root, path);
  const text = isInPlace(root, path) ? textOfFile(file) : undefined;
  const back = text && new Spellings([{ from: root, to: checkout }]).text(text);
  if (back && back !== text) writeWhole(file, back);
}

function textOfFile(file: string): string | undefined {
  const stats = lstatIfThere(file);
  return stats?.isFile() ? plainTextOf(file, stats.size) : undefined;
}

function targetInCopy(root: string, link: string, spellings: Spellings): string | undefined {
  return isWithin(root, fileBehind("", link)) ? undefined : spellings.path(link);
}

/** False once a folder above it has become a link. */
function isInPlace(root: string, path: string): boolean {
  const folder = dirname(join(root, path));
  return fileBehind("", folder) === folder;
}

function write(root: string, { path, isLink }: Swap, content: string): void {
  const file = join(root, path);
  if (!isLink) return writeWhole(file, content);
  const draft = join(folderOf(root), OWN_FOLDER, "link");
  rmSync(draft, { force: true });
  symlinkSync(content, draft);
  renameSync(draft, file);
}
