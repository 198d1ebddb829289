import { rmSync } from "node:fs";
import { join } from "node:path";
import { lstatIfThere, onDisk } from "../../system/file-names.ts";
import { readBytes, writeWhole } from "../../system/files.ts";
import { parentsOf } from "../paths.ts";
import type { Repo } from "../repo.ts";
import type { Difference } from "../trees.ts";

const MB = 1024 * 1024;
const WARNING_BYTES = 100 * MB;
/** Git writes a file of this size straight into a pack (core.bigFileThreshold). */
const PACKED_BYTES = 512 * MB;
/** The share of the growth that one folder must hold to be named in place of the folder above it. */
const MOST = 0.75;

/** Adds up the disk space that a loop's snapshots take beyond its first, across resumes. */
export class Growth {
  /** Set once the limit is passed, and only in the process that saw it happen. */
  warning?: string;
  private readonly file: string;
  private readonly counted = new Set<string>();
  private readonly bytesByPath: Map<string, number>;
  private total: number;
  private written: number;

  constructor(
    private readonly repo: Repo,
    newLoop: boolean,
  ) {
    this.file = join(repo.place.privateDir, "growth");
    if (newLoop) rmSync(this.file, { force: true });
    const lines = (readBytes(this.file, Infinity)?.toString() ?? "").matchAll(/(\d+) ([^\0]+)\0/g);
    this.bytesByPath = new Map(Array.from(lines, ([, bytes, path = ""]) => [path, Number(bytes)]));
    this.total = this.written = [...this.bytesByPath.values()].reduce((sum, bytes) => sum + bytes, 0);
  }

  async add(changes: readonly Difference[], listTracked: () => Promise<string[]>): Promise<void> {
    if (this.total >= WARNING_BYTES) return;
    // A file that is moved, or put back, takes no more space.
    for (const { oldId } of changes) this.counted.add(oldId);
    for (const { path, status, id } of changes) {
      if (status === "deleted" || this.counted.has(id)) continue;
      this.counted.add(id);
      const bytes = this.storedSize(path, id);
      this.total += bytes;
      this.bytesByPath.set(path, (this.bytesByPath.get(path) ?? 0) + bytes);
    }
    if (this.total >= WARNING_BYTES) this.warning = wording(this.total, this.bytesByPath, await listTracked());
    else if (this.total - this.written < MB) return;
    writeWhole(this.file, Array.from(this.bytesByPath, ([path, bytes]) => `${bytes} ${path}\0`).join(""));
    this.written = this.total;
  }

  /** Any other object that is packed was in the repository already. */
  private storedSize(path: string, id: string): number {
    const { commonDir, root } = this.repo.place;
    const loose = lstatIfThere(join(commonDir, "objects", id.slice(0, 2), id.slice(2)));
    if (loose) return loose.size;
    const size = lstatIfThere(onDisk(root, path))?.size ?? 0;
    return size > PACKED_BYTES ? size : 0;
  }
}

function wording(total: number, bytesByPath: ReadonlyMap<string, number>, tracked: readonly string[]): string {
  const isTracked = (name: string) =>
    tracked.some((path) => (name.endsWith("/") ? path.startsWith(name) : path === name));
  const culprit = culpritOf(bytesByPath, isTracked);
  return (
    `This loop's snapshots have grown by ${Math.round(total / MB)} MB, most of all through ${culprit}. ` +
    `If that is generated, add it to .gitignore${isTracked(culprit) ? " and stop tracking it (git rm -r --cached)" : ""}; ` +
    "later loops then leave it out."
  );
}

/** The folder, with a last slash, that grew most. A single file is named where its folder holds tracked ones. */
export function culpritOf(bytesByPath: ReadonlyMap<string, number>, isTracked: (folder: string) => boolean): string {
  for (let folder = ""; ;) {
    const children = new Map<string, number>();
    let all = 0;
    for (const [path, bytes] of bytesByPath) {
      if (!path.startsWith(folder)) continue;
      const [first] = parentsOf(path.slice(folder.length));
      const child = first === undefined ? path : `${folder}${first}/`;
      children.set(child, (children.get(child) ?? 0) + bytes);
      all += bytes;
    }
    const [child, bytes] = [...children].reduce((a, b) => (b[1] > a[1] ? b : a));
    const isFolder = child.endsWith("/");
    if (folder && (isFolder ? bytes < all * MOST && !isTracked(folder) : bytes < all * MOST || !isTracked(folder)))
      return folder;
    if (!isFolder) return child;
    folder = child;
  }
}
