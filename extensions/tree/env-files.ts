// Ignored .env files are in no snapshot, and are often the only copy of a key. Their versions are kept in a folder that
// only the user can read, since git's objects can be pushed.
import { createHmac, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, posix, resolve } from "node:path";
import { dependencyFolder } from "../copy/dependency-folder.ts";
import type { EnvMoves, EnvTargets, EnvVersion } from "../core/journal/snapshot.ts";
import { SETTLING_MS, isEnvFile, stamp, workBelow } from "../git/paths.ts";
import { secretsFolder, sharedDir } from "../git/place.ts";
import { gitIn } from "../git/run.ts";
import { isReachable } from "../git/snapshot/also-save.ts";
import { EXECUTABLE, FILE, type FileContent, SYMLINK, type Written, writeBack } from "../git/snapshot/put-back.ts";
import { listIgnored } from "../git/status.ts";
import type { Workspace } from "../git/workspace.ts";
import { orUndefined } from "../system/errors.ts";
import { lstatIfThere, onDisk } from "../system/file-names.ts";
import { MAX_FILE_BYTES, readText, replaceFile } from "../system/files.ts";
import { holdsNoWork } from "../text/file-kinds.ts";

const MAX_SEARCHED = 200_000;

/** One loop's, in one work tree. Paths are from the work tree's top. */
export class EnvFiles {
  /** The versions outlast a copy, since a saved state may name them. */
  private readonly folder: string;
  private readonly knownFile: string;
  private readonly settled = new Map<string, { stamp: string; version: EnvVersion }>();

  constructor(
    private readonly workspace: Workspace,
    loopId: string,
  ) {
    this.folder = join(secretsFolder(sharedDir(workspace.place), loopId), "env");
    this.knownFile = join(secretsFolder(workspace.place.privateDir, loopId), "env", "known.json");
  }

  /** Looks inside the ignored folders and the nested repositories, which takes too long for every capture. */
  async search(ignored: Iterable<string>): Promise<string[]> {
    const { root } = this.workspace.place;
    const names = [...ignored];
    for (const nested of (await this.workspace.nestedStamps()).keys()) {
      names.push(...(await listIgnored(gitIn(join(root, nested)))).map((name) => `${nested}/${name}`));
    }
    const isInstalled = (path: string) => dependencyFolder(root, path) !== undefined;
    return names.flatMap((name) => {
      if (!name.endsWith("/")) return name;
      if (holdsNoWork(posix.basename(name)) || isInstalled(name.slice(0, -1))) return [];
      return workBelow(root, name, MAX_SEARCHED).files.filter((path) => isEnvFile(path) && !isInstalled(path));
    });
  }

  /** Saves those of `ignored` that are new .env files, and returns how the others differ from what was last accepted. */
  look(ignored: Iterable<string> = []): EnvMoves {
    const known = this.known();
    const found = [...ignored].filter((path) => isEnvFile(path) && !known.has(path));
    this.accept(this.movesOf(found, (_, now) => ({ before: null, after: now })));
    return this.movesOf(known.keys(), (path, now) => ({ before: known.get(path) ?? null, after: now }));
  }

  accept(moves: EnvMoves): void {
    const changed = Object.entries(moves).map(([path, { after }]) => [path, after] as const);
    if (changed.length > 0) this.store(this.knownFile, JSON.stringify([...new Map([...this.known(), ...changed])]));
  }

  /** What it takes to make the files as `wanted`. Their present versions are saved. */
  movesTo(wanted: EnvTargets): EnvMoves {
    return this.movesOf(wanted.keys(), (path, now) => ({ before: now, after: wanted.get(path) ?? null }));
  }

  /** A link comes back as a link. If the file behind it has changed, that is left alone: `copyOf` has its old content. */
  async write(wanted: EnvTargets): Promise<Written> {
    const moves = this.movesTo(wanted);
    const contents = Object.entries(moves).map(([path, { after }]) => [path, this.contentOf(after)] as const);
    await writeBack(this.workspace.place, new Map(contents), this.workspace.privateModes);
    const leftAlone = [...wanted].flatMap(([path, version]) => (this.versionOf(path) === version ? [] : path));
    const done = Object.entries(moves).filter(([path]) => !leftAlone.includes(path));
    this.accept(Object.fromEntries(done));
    return { restored: done.map(([path]) => path), leftAlone };
  }

  copyOf(version: string): string {
    // It comes from the journal.
    if (!/^\d{6}-[0-9a-f]+$/.test(version)) throw new Error(`${JSON.stringify(version)} is not a saved .env file.`);
    return join(this.folder, version);
  }

  private contentOf(version: EnvVersion): FileContent | undefined {
    if (version === null) return undefined;
    const mode = version.slice(0, 6);
    return { mode, bytes: readFileSync(this.copyOf(version) + (mode === SYMLINK ? ".link" : "")) };
  }

  private movesOf(paths: Iterable<string>, move: (path: string, now: EnvVersion) => EnvMoves[string]): EnvMoves {
    const moves = [...paths].flatMap((path) => {
      const now = this.versionOf(path);
      return now === undefined ? [] : [[path, move(path, now)] as const];
    });
    return Object.fromEntries(moves.filter(([, { before, after }]) => before !== after));
  }

  private known(): Map<string, EnvVersion> {
    return new Map(JSON.parse(readText(this.knownFile) ?? "[]") as [string, EnvVersion][]);
  }

  /** Saves the file as it is now. Undefined if it cannot be read, so that nothing replaces it. */
  private versionOf(path: string): EnvVersion | undefined {
    const { root } = this.workspace.place;
    const file = onDisk(root, path);
    const own = orUndefined(() => isReachable(root, path) && lstatIfThere(file));
    if (!own) return own === false ? null : undefined;
    const behind = orUndefined(() => statSync(file));
    const stamps = stamp(own) + stamp(behind);
    const settled = this.settled.get(path);
    if (settled?.stamp === stamps) return settled.version;

    const isReadable = behind?.isFile() && behind.size <= MAX_FILE_BYTES;
    const bytes = isReadable ? orUndefined(() => readFileSync(file)) : undefined;
    const link = own.isSymbolicLink() ? readlinkSync(file, "buffer") : undefined;
    if (!bytes && !link) return own.isFile() ? undefined : null;
    const version = `${link ? SYMLINK : own.mode & 0o100 ? EXECUTABLE : FILE}-${this.digest(link, bytes)}`;
    this.workspace.privateModes.note([path]);
    if (link && !existsSync(`${this.copyOf(version)}.link`)) this.store(`${version}.link`, link);
    if (bytes && !existsSync(this.copyOf(version))) this.store(version, bytes);
    if (Date.now() - Math.max(own.ctimeMs, behind?.ctimeMs ?? 0) > SETTLING_MS)
      this.settled.set(path, { stamp: stamps, version });
    return version;
  }

  /** Keyed, since it goes into the journal, where a plain hash would let anyone test a guess at a password. */
  private digest(link: Buffer = Buffer.of(), bytes: Buffer = Buffer.of()): string {
    const key = join(this.folder, "key");
    if (!existsSync(key)) this.store("key", randomUUID());
    return createHmac("sha256", readFileSync(key)).update(link).update("\0").update(bytes).digest("hex").slice(0, 32);
  }

  private store(name: string, content: string | Buffer): void {
    const file = resolve(this.folder, name);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    replaceFile(file, (draft) => writeFileSync(draft, content, { mode: 0o600, flush: true }));
  }
}
