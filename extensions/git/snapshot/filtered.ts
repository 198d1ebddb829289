import { join } from "node:path";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { lstatIfThere } from "../../system/file-names.ts";
import { someOf } from "../../text/text.ts";
import { listTree } from "../entries.ts";
import { joinList, splitList, stamp } from "../paths.ts";
import type { Repo } from "../repo.ts";
import type { Difference } from "../trees.ts";

/** Told by the command, since a filter may have any name. */
const HARMLESS = /^(?:cat|"?(?:[^"|;&]*[\\/])?git[- ]lfs(?:\.exe)?"? (?:clean|filter-process)\b[^|;&]*)?$/;
const DROP_SNAPSHOTS = "git for-each-ref --format='delete %(refname)' refs/ralph | git update-ref --stdin";

/** Finds the saved files that git would pass through a clean filter, which may be what encrypts them. Snapshots run none. */
export class FilteredFiles {
  readonly warnings: string[] = [];
  private readonly named = new Set<string>();
  private filters = new Set<string>();
  private setup?: string;

  constructor(private readonly repo: Repo) {}

  /** `changes` are those since the last call, if they are known. Without such a filter, only the first call runs git. */
  async look(snapshot: SnapshotId, changes?: readonly Difference[]): Promise<void> {
    const { place, user, exact } = this.repo;
    const setup = [join(place.commonDir, "config"), join(place.commonDir, "info", "attributes")]
      .map((file) => stamp(lstatIfThere(file)))
      .join();
    const isNewSetup = setup !== this.setup;
    if (isNewSetup) this.filters = await this.doubtfulFilters();
    if (this.filters.size > 0) {
      const paths =
        isNewSetup || !changes || changes.some(({ path }) => /(?:^|\/)\.gitattributes$/.test(path))
          ? [...(await listTree(exact, snapshot)).keys()]
          : changes.filter(({ status }) => status === "added").map(({ path }) => path);
      if (paths.length > 0)
        this.warn(await user.list(["check-attr", "-z", "--stdin", "filter"], { input: joinList(paths) }));
    }
    this.setup = setup;
  }

  private async doubtfulFilters(): Promise<Set<string>> {
    const { stdout } = await this.repo.user.exec(["config", "-z", "--get-regexp", "^filter\\..*\\.(clean|process)$"]);
    // Of two values for one key, the later counts.
    const commands = new Map(
      splitList(stdout).map((entry) => [entry.split("\n", 1)[0]!, entry.slice(entry.indexOf("\n") + 1).trim()]),
    );
    const doubtful = [...commands].filter(([, command]) => !HARMLESS.test(command));
    return new Set(doubtful.map(([key]) => key.slice("filter.".length, key.lastIndexOf("."))));
  }

  /** Git gives three fields for each file: its path, "filter" and the filter's name. */
  private warn(fields: readonly string[]): void {
    for (const filter of this.filters) {
      const paths = fields.filter((path, at) => at % 3 === 0 && fields[at + 2] === filter && !this.named.has(path));
      if (paths.length === 0) continue;
      for (const path of paths) this.named.add(path);
      this.warnings.push(
        `Snapshots hold ${someOf(paths)} as on disk, without git's filter "${filter}". If that filter encrypts, ` +
          "git push --mirror, or any push to a mirror remote, would send the plain text. " +
          `Push branches by name, or first drop the snapshots (which ends undo): ${DROP_SNAPSHOTS}`,
      );
    }
  }
}
