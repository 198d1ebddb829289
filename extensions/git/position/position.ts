// Reads where the user's repository stands, and keeps all that a position names.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../core/input/refusal.ts";
import type { Position, SavedIndex } from "../../core/journal/position.ts";
import { lstatIfThere } from "../../system/file-names.ts";
import { readBytes } from "../../system/files.ts";
import { dropEntries } from "../entries.ts";
import { filesAt, splitList, stamp } from "../paths.ts";
import { refsAreFiles } from "../place.ts";
import { currentBranch, head, hold, listRefs, resolveRef } from "../refs.ts";
import type { Repo } from "../repo.ts";
import { checkedId } from "../run.ts";
import { copyIndex, withTemporary } from "../temporary.ts";
import { isOperationRef, operationState } from "./operation.ts";

/** One loop's positions. It is asked at every capture, so git runs only for a part whose files have changed. */
export class PositionKeeper {
  private readonly held = new Set<string>();
  private readonly known = new Map<string, { key: string; value: unknown }>();
  /** With reftable, when any ref was last written before this keeper, which writes refs too. Infinity if unknown. */
  readonly tablesWrittenAt: number;

  constructor(
    readonly repo: Repo,
    private readonly loopId: string,
    private readonly withStash = true,
  ) {
    const { gitDir, commonDir } = repo.place;
    const dateIn = (folder: string) => lstatIfThere(join(folder, "reftable/tables.list"))?.mtimeMs ?? Infinity;
    this.tablesWrittenAt = Math.max(dateIn(gitDir), dateIn(commonDir));
  }

  /** With `whole`, index and stash too. `earlier` is the last position, whose branch may have been left since. */
  async read(whole: boolean, earlier?: Position): Promise<Position> {
    const { repo } = this;
    const [branch, commit, branches, underWay, index, stash] = await Promise.all([
      currentBranch(repo),
      head(repo).then((id) => (id && whole ? this.hold(id) : id)),
      this.branches(),
      this.underWay(),
      whole ? this.index() : null,
      whole && this.withStash ? this.stash() : undefined,
    ]);
    const leftTip = earlier?.branch && earlier.branch !== branch ? await resolveRef(repo, earlier.branch) : undefined;
    return { branch, commit, leftTip, branches, underWay, index, stash };
  }

  /** Shields an object from gc. */
  async hold(id: string): Promise<string> {
    if (!this.held.has(id)) await hold(this.repo, this.loopId, id);
    this.held.add(id);
    return id;
  }

  async holdBlob(input: string | Buffer): Promise<string> {
    return this.hold(await this.repo.user.text(["hash-object", "-w", "--stdin"], { input }));
  }

  blob(id: string): Promise<Buffer> {
    return this.repo.user.bytes(["cat-file", "blob", checkedId(id)]);
  }

  async lines(blob: string): Promise<string[]> {
    return (await this.blob(blob)).toString().split("\n").filter(Boolean);
  }

  /** Saves the index file at `index`, a copy that is used up. */
  async saveIndex(index: string, writtenAt: number): Promise<SavedIndex> {
    const { user } = this.repo;
    // A split index leans on a second file, which git expires.
    const options = { index, config: ["core.splitIndex=false"] };
    const listing = await user.bytes(["ls-files", "-z", "--stage", "-v", "--sparse"], options);
    const entries = createHash("sha1").update(listing).digest("hex");
    return this.remembered("entries", entries, async () => {
      await user.bytes(["update-index", "--no-split-index"], options);
      const blob = await this.hold(await user.text(["hash-object", "-w", "--no-filters", "--", index]));
      // Only a tree keeps staged content from gc, and a tree cannot hold conflicts.
      const conflicts = splitList(listing).flatMap((line) => /^. \d+ \w+ [123]\t(.*)/s.exec(line)?.[1] ?? []);
      await dropEntries(user, conflicts, index);
      return { blob, tree: await this.hold(await user.text(["write-tree"], options)), writtenAt, entries };
    });
  }

  private async remembered<T>(part: string, key: string | undefined, read: () => Promise<T>): Promise<T> {
    const known = this.known.get(part);
    if (known && known.key === key) return known.value as T;
    const value = await read();
    if (key !== undefined) this.known.set(part, { key, value });
    return value;
  }

  /** Undefined where refs are not files. */
  private refsKey(stamped: string, listed: string[] = []): string | undefined {
    const { commonDir } = this.repo.place;
    if (!refsAreFiles(this.repo.place)) return undefined;
    return [stamp(lstatIfThere(join(commonDir, stamped))), ...filesAt(commonDir, listed)].join("\0");
  }

  private branches(): Promise<string> {
    return this.remembered("branches", this.refsKey("packed-refs", ["refs/heads"]), async () =>
      this.holdBlob((await listRefs(this.repo, "refs/heads/")).map(({ ref }) => ref).join("\n")),
    );
  }

  private stash(): Promise<string> {
    return this.remembered("stash", this.refsKey("logs/refs/stash"), async () => {
      const list = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/stash", "--"];
      const lines = await this.repo.user.lines(list);
      for (const line of lines) await this.hold(line.slice(0, line.indexOf(" ")));
      return this.holdBlob(lines.join("\n"));
    });
  }

  private async underWay(): Promise<Position["underWay"]> {
    const { place } = this.repo;
    const underWay: Position["underWay"] = {};
    for (const { name, id } of operationState(place)) {
      const file = join(place.gitDir, name);
      underWay[name] = await this.remembered(file, id ?? stamp(lstatIfThere(file)), async () => {
        const content = id ? `${id}\n` : (readBytes(file, Infinity) ?? "");
        // Only its ref keeps an autostash from gc. A ref that git has left behind may name a commit that is gone.
        if (isOperationRef(name)) await this.hold(content.toString().trim()).catch(() => {});
        return this.holdBlob(content);
      });
    }
    return underWay;
  }

  private async index(): Promise<SavedIndex | null> {
    const { gitDir, privateDir } = this.repo.place;
    const stats = lstatIfThere(join(gitDir, "index"));
    if (!stats) return null;
    return this.remembered("index", stamp(stats), () =>
      withTemporary(privateDir, (copy) => {
        copyIndex(join(gitDir, "index"), copy);
        return this.saveIndex(copy, stats.mtimeMs);
      }),
    );
  }
}

/** An editor's git holds the index for a moment. A lock that lasts is not ours to remove. */
export async function waitForIndex({ place }: Repo): Promise<void> {
  const lock = join(place.gitDir, "index.lock");
  for (let waited = 0; existsSync(lock); waited += 50) {
    if (waited >= 1000) throw new Refusal(`${lock} exists. If no git command is running, delete it.`);
    await sleep(50);
  }
}
