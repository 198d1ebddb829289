// A snapshot knows only whether a file can be run. This remembers which files and folders others could not read.
import { type Stats, appendFileSync, chmodSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../../system/errors.ts";
import { lstatIfThere, onDisk } from "../../system/file-names.ts";
import { readBytes } from "../../system/files.ts";
import { joinList, parentsOf, splitList, stamp } from "../paths.ts";
import { type Place, secretsFolder, sharedDir } from "../place.ts";
import { isReachable } from "./also-save.ts";

const OTHERS_READ = 0o004;
const NOT_OWNERS = 0o077;

/** `mode`, less what `remembered` denies to the group and to others. */
export const withinMode = (mode: number, remembered = 0o777) => mode & 0o7777 & ~(NOT_OWNERS & ~remembered);

/** What was private at any time in a loop counts as private for all of it, since the agent may be the one who opened it. */
export class PrivateModes {
  /** A folder's name ends with a slash. */
  private readonly modes = new Map<string, number>();
  private file?: string;
  private readAt = "";

  constructor(private readonly place: Place) {}

  /** From here on they are kept on disk, for the loop's workers and for later processes. */
  keepFor(loopId: string): void {
    if (this.file) return;
    this.file = join(secretsFolder(sharedDir(this.place), loopId), "modes");
    this.append([...this.modes.keys()]);
  }

  /** Looks at these files, and at the folders above them. */
  note(paths: readonly string[]): void {
    if (paths.length === 0) return;
    this.known();
    const folders = new Set(paths.flatMap(parentsOf));
    const names = [...paths, ...[...folders].map((folder) => `${folder}/`)];
    this.append(
      names.filter((name) => {
        const stats = this.statsOf(name);
        return stats && !(stats.mode & OTHERS_READ) && this.add(name, stats.mode & 0o777);
      }),
    );
  }

  known(): ReadonlyMap<string, number> {
    const now = this.file ? stamp(lstatIfThere(this.file)) : "";
    if (now === this.readAt) return this.modes;
    for (const entry of splitList(readBytes(this.file!, Infinity) ?? Buffer.of())) {
      const [, mode, name] = /^([0-7]+) (.+)/s.exec(entry) ?? [];
      if (mode && name) this.add(name, parseInt(mode, 8));
    }
    this.readAt = now;
    return this.modes;
  }

  /** Makes private again what has been opened, if `wasTheAgent` says so of the time of its last change. Returns the names. */
  closeAgain(wasTheAgent: (changedAt: number) => boolean): string[] {
    return [...this.known()].flatMap(([name, remembered]) => {
      const [path, stats] = [name.replace(/\/$/, ""), this.statsOf(name)];
      if (!stats || withinMode(stats.mode, remembered) === (stats.mode & 0o7777)) return [];
      if (!wasTheAgent(stats.ctimeMs) || !isReachable(this.place.root, path)) return [];
      chmodSync(onDisk(this.place.root, path), withinMode(stats.mode, remembered));
      return name;
    });
  }

  /** Undefined for a link, whose mode means nothing. */
  private statsOf(name: string): Stats | undefined {
    const stats = orUndefined(() => lstatIfThere(onDisk(this.place.root, name.replace(/\/$/, ""))));
    return (name.endsWith("/") ? stats?.isDirectory() : stats?.isFile()) ? stats : undefined;
  }

  /** False if that was known. */
  private add(name: string, mode: number): boolean {
    const earlier = this.modes.get(name);
    this.modes.set(name, withinMode(mode, earlier));
    return this.modes.get(name) !== earlier;
  }

  private append(names: readonly string[]): void {
    if (!this.file || names.length === 0) return;
    mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
    // The leading NUL closes an entry that a full disk cut short.
    const entries = ["", ...names.map((name) => `${this.modes.get(name)!.toString(8)} ${name}`)];
    appendFileSync(this.file, joinList(entries), { mode: 0o600 });
  }
}
