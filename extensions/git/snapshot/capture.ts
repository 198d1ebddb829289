import { accessSync, constants, existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { errorCode } from "../../system/errors.ts";
import { decodeName, lstatIfThere, onDisk } from "../../system/file-names.ts";
import { ADD, dropEntries } from "../entries.ts";
import { covers, isLoopsOwn, joinList, splitList, stamp } from "../paths.ts";
import type { Repo } from "../repo.ts";
import { checkedId, gitFailure } from "../run.ts";
import { STATUS, UNSTAGED, parseStatus } from "../status.ts";
import { copyIndex, withTemporary } from "../temporary.ts";
import { LIST_OPTIONS, SIZE_LIMIT, parseDifferences } from "../trees.ts";
import { type AlsoSaved, isReachable } from "./also-save.ts";
import { FilteredFiles } from "./filtered.ts";
import { Growth } from "./growth.ts";
import { repositoriesIn } from "./nested.ts";
import type { PrivateModes } from "./private-modes.ts";
import { HiddenFiles } from "./sparse.ts";
import { noteUnsaved } from "./unsaved.ts";

export const MAX_UNTRACKED_BYTES = 50 * 1024 * 1024;

export interface Capture {
  id: SnapshotId;
  /** Untracked files that were skipped for their size. */
  tooLarge: string[];
  /** Sentences for the user. Every later capture repeats them, so none is lost with a capture that nobody reports. */
  warnings?: string[];
  /** What git ignores. A folder ends with a slash, and stands for all that is in it. */
  ignored?: ReadonlySet<string>;
}

/** How the files differ from the private index. */
interface Scan {
  changed: string[];
  gone: string[];
  ignored: Set<string>;
  unreadableFolders: string[];
}

/** A file may vanish while git reads it. The last try starts from an empty index, in case gc took the objects of the old one. */
const TRIES = 4;
/** A refresh spares git from reading again the files that were only touched, but costs a write of the index. */
const SCANS_PER_REFRESH = 8;

/**
 * Keeps the private index in step with the files. A file stays in it when it becomes ignored, as a tracked one would.
 * All work is done on a copy that then replaces the index, so processes need no lock to share it.
 */
export class Capturer {
  private last?: { id: SnapshotId; indexStamp: string };
  private readonly tracked = new Map<string, { key: string; paths: string[] }>();
  private readonly repo: Repo;
  private readonly alsoSaved: AlsoSaved;
  private readonly privateModes: PrivateModes;
  private dropIgnored: boolean;
  private scans = 0;
  /** The nested repositories in the index. */
  private nested?: Set<string>;
  /** The nested repositories that have no commit for the index to hold. */
  private unborn: string[] = [];
  private ignored: ReadonlySet<string> = new Set();
  private readonly hidden: HiddenFiles;
  private readonly filtered: FilteredFiles;
  private readonly growth: Growth;

  constructor(repo: Repo, alsoSaved: AlsoSaved, privateModes: PrivateModes, newLoop: boolean) {
    this.repo = repo;
    this.alsoSaved = alsoSaved;
    this.privateModes = privateModes;
    this.dropIgnored = newLoop;
    this.hidden = new HiddenFiles(repo);
    this.filtered = new FilteredFiles(repo);
    this.growth = new Growth(repo, newLoop);
  }

  async capture(): Promise<Capture> {
    for (let tries = 1; ; tries++) {
      try {
        this.repo.prepare();
        return await withTemporary(this.repo.place.privateDir, (index) => this.captureWith(index, tries < TRIES));
      } catch (error) {
        if (tries === TRIES) throw error;
      }
    }
  }

  /** As of the last capture, those that git ignores included. */
  nestedRepositories(): string[] {
    const unborn = this.unborn.map((path) => path.slice(0, -1));
    return [...new Set([...(this.nested ?? []), ...unborn, ...repositoriesIn(this.repo.place.root, this.ignored)])];
  }

  /** Tells the index of files that were put back, which may be ignored by now, and of files that it should let go. */
  async adjust(add: readonly string[], remove: readonly string[]): Promise<void> {
    await withTemporary(this.repo.place.privateDir, async (index) => {
      copyIndex(this.repo.index, index);
      if (await this.update(index, add, remove)) renameSync(index, this.repo.index);
    });
  }

  private async captureWith(index: string, reuse: boolean): Promise<Capture> {
    const { repo } = this;
    const startStamp = stamp(lstatIfThere(repo.index));
    if (reuse) copyIndex(repo.index, index);
    const copyStamp = stamp(lstatIfThere(index));

    const outdated = await this.outdatedEntries(index);
    let updated = await this.update(index, [], outdated);
    let scan = await this.scan(index);
    const wanted = await this.sort(await this.wantedThoughIgnored(scan.ignored));
    // Git names an ignored folder as a whole until the index holds something in it, so it has to look again.
    if (await this.update(index, wanted.save, [])) [updated, scan] = [true, await this.scan(index)];
    const { save, skip, tooLarge } = await this.sort(scan.changed);
    this.privateModes.note([...wanted.save, ...save]);
    this.unborn = skip.filter((path) => path.endsWith("/"));
    const skippedEntries = skip.filter((path) => !path.endsWith("/"));
    if (await this.update(index, [], [...scan.gone, ...skippedEntries])) updated = true;

    const known =
      reuse && !updated && save.length === 0 && this.last?.indexStamp === startStamp ? this.last.id : undefined;
    const id = known && repo.isLoose(known) ? known : await this.addAndWriteTree(index, save);
    noteUnsaved(repo.place, id, [...scan.ignored, ...scan.unreadableFolders, ...skip]);
    await this.hidden.note(id);
    const warnings = await this.warningsAt(id);
    this.ignored = scan.ignored;
    this.last = { id, indexStamp: stamp(lstatIfThere(index)) === copyStamp ? startStamp : this.publish(index) };
    repo.latestSnapshot = id;
    this.dropIgnored = false;
    for (const path of outdated) this.nested?.delete(path);
    return { id, tooLarge: [...tooLarge, ...wanted.tooLarge], warnings, ignored: scan.ignored };
  }

  private async warningsAt(id: SnapshotId): Promise<string[]> {
    const { latestDiff } = this.repo;
    const isKnown = latestDiff?.from === this.last?.id && latestDiff?.to === id;
    const changes = isKnown ? parseDifferences(latestDiff.output) : id === this.last?.id ? [] : undefined;
    await this.filtered.look(id, changes);
    await this.growth.add(changes ?? [], () => this.listTracked([]));
    return [...this.filtered.warnings, ...(this.growth.warning ? [this.growth.warning] : [])];
  }

  private async addAndWriteTree(index: string, paths: readonly string[]): Promise<SnapshotId> {
    const from = this.last?.id;
    // The two only read what has been added, so they run side by side. The tree's id comes last, after the diff's exit code.
    const diff = from ? `"$@" -c ${SIZE_LIMIT} diff-index --cached ${LIST_OPTIONS.join(" ")} ${from}` : "false";
    const write = `{ ${diff} & tree=$("$@" write-tree); wait $!; printf '\\n%s %s' $? "$tree"; }`;
    const line = paths.length > 0 ? `"$@" ${ADD.join(" ")} && ${write}` : write;
    const result = await this.repo.exact.chain(line, { index, input: joinList(paths) });
    const end = result.stdout.lastIndexOf("\n");
    const [diffCode, tree] = result.stdout.toString("utf8", end + 1).split(" ");
    if (!tree) throw gitFailure(ADD, result);
    const to = checkedId(tree);
    if (from && diffCode === "0") this.repo.latestDiff = { from, to, output: result.stdout.subarray(0, end) };
    return to;
  }

  /** Returns the stamp of the new index, or none if another process has replaced it already. */
  private publish(index: string): string {
    const { ino, mtimeMs } = lstatIfThere(index) ?? {};
    renameSync(index, this.repo.index);
    const published = lstatIfThere(this.repo.index);
    return published?.ino === ino && published?.mtimeMs === mtimeMs ? stamp(published) : "none";
  }

  private async scan(index: string): Promise<Scan> {
    const args = [...STATUS, "--ignored=matching", "--ignore-submodules=dirty"];
    const refresh = this.scans++ % SCANS_PER_REFRESH === 0;
    const result = await this.repo.exact.exec(args, { index, env: { GIT_OPTIONAL_LOCKS: refresh ? "1" : "0" } });
    if (result.exitCode !== 0) throw gitFailure(args, result);
    const unreadableFolders = [...result.stderr.matchAll(/could not open directory '(.+\/)': Permission/g)].map(
      (match) => match[1]!,
    );
    const scan: Scan = { changed: [], gone: [], ignored: new Set(), unreadableFolders };
    for (const { code, path } of parseStatus(result.stdout, UNSTAGED)) {
      if (isLoopsOwn(path)) continue;
      if (code === "!!") scan.ignored.add(path);
      else (code[1] === "D" ? scan.gone : scan.changed).push(path);
    }
    return scan;
  }

  private async wantedThoughIgnored(ignored: ReadonlySet<string>): Promise<string[]> {
    if (ignored.size === 0) return [];
    const tracked = await this.listTracked(["--ignored", "--exclude-standard"], [...ignored].join("\0"));
    const present = tracked.filter(
      (path) => covers(ignored, path) && !isLoopsOwn(path) && isReachable(this.repo.place.root, path),
    );
    return [...new Set([...present, ...this.alsoSaved(ignored)])];
  }

  /** Asks again only when the user's index has changed, or `dependsOn` has. */
  private async listTracked(filter: readonly string[], dependsOn = ""): Promise<string[]> {
    const key = stamp(lstatIfThere(join(this.repo.place.gitDir, "index"))) + dependsOn;
    const cached = this.tracked.get(filter.join());
    if (cached?.key === key) return cached.paths;
    const paths = await this.repo.user.list(["ls-files", "-z", "--cached", ...filter]);
    this.tracked.set(filter.join(), { key, paths });
    return paths;
  }

  /** One path that git cannot add would fail them all. */
  private async sort(paths: readonly string[]): Promise<{ save: string[]; skip: string[]; tooLarge: string[] }> {
    const sorted = { save: [] as string[], skip: [] as string[], tooLarge: [] as string[] };
    for (const listed of paths) {
      const path = listed.replace(/\/$/, "");
      const kind = kindOf(onDisk(this.repo.place.root, path));
      const tooLarge = kind === "large" && !(await this.listTracked([])).includes(path);
      if (tooLarge) sorted.tooLarge.push(path);
      if (tooLarge || kind === "unreadable") sorted.skip.push(listed);
      else if (kind === "folder" && !(await this.hasCommit(path))) sorted.skip.push(listed);
      else {
        sorted.save.push(path);
        if (kind === "folder") this.nested?.add(path);
      }
    }
    return sorted;
  }

  private async hasCommit(nested: string): Promise<boolean> {
    const env = { GIT_DIR: join(this.repo.place.root, nested, ".git") };
    return (await this.repo.user.exec(["rev-parse", "--verify", "-q", "HEAD"], { env })).exitCode === 0;
  }

  /** A nested repository that has lost its .git would pass for an empty submodule, and hide its files for good. */
  private async outdatedEntries(index: string): Promise<string[]> {
    const list = async (wanted: boolean, ...flags: string[]) =>
      wanted && existsSync(index) ? this.repo.exact.bytes(["ls-files", "-z", ...flags], { index }) : Buffer.of();
    const [ignored, all] = await Promise.all([
      list(this.dropIgnored, "--cached", "--ignored", "--exclude-standard"),
      list(!this.nested, "--stage"),
    ]);
    this.nested ??= new Set(
      Array.from(`\0${decodeName(all)}`.matchAll(/\0(?:160000) \w+ 0\t([^\0]+)/g), (match) => match[1]!),
    );
    const dissolved = [...this.nested].filter((path) => !existsSync(onDisk(this.repo.place.root, `${path}/.git`)));
    return [...splitList(ignored), ...dissolved];
  }

  /** False when there was nothing to do. */
  private async update(index: string, add: readonly string[], remove: readonly string[]): Promise<boolean> {
    await dropEntries(this.repo.exact, remove, index);
    if (add.length > 0) await this.repo.exact.bytes(ADD, { index, input: joinList(add) });
    return add.length + remove.length > 0;
  }
}

function kindOf(file: string | Buffer): "ordinary" | "large" | "folder" | "unreadable" {
  try {
    const stats = lstatIfThere(file);
    if (!stats || stats.isSymbolicLink()) return "ordinary";
    if (!stats.isFile()) return stats.isDirectory() ? "folder" : "unreadable";
    accessSync(file, constants.R_OK);
    return stats.size > MAX_UNTRACKED_BYTES ? "large" : "ordinary";
  } catch (error) {
    return errorCode(error) === "ENOENT" ? "ordinary" : "unreadable";
  }
}
