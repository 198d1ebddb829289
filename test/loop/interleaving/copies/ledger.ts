// What has been written, and what the product may therefore neither lose nor publish.
import type { InProcess } from "../../../support/in-process.ts";
import { PRIVATE, isBy, marksIn } from "./actions.ts";
import { committedOf, marksInFiles, marksInGit, marksPublished, subjectsOnUsersBranches } from "./places.ts";

export class Ledger {
  /** Written, and not destroyed on purpose. */
  private readonly owed = new Set<string>();
  private readonly usersCommits = new Set<string>();
  private readonly neverAdded = new Set(PRIVATE);
  private published = new Set<string>();
  private heard = 0;

  constructor(private readonly user: InProcess) {}

  /** Takes in, and returns, what actions have printed since the last time. */
  listen(): string {
    const told = this.user.home.read("told").slice(this.heard);
    this.heard += told.length;
    for (const line of told.split("\n")) {
      const [word, rest] = line.split(" ");
      if (word === "wrote" || word === "committed") this.owed.add(rest);
      if (word === "committed" && isBy("user")(rest)) this.usersCommits.add(rest);
      if (word === "added") this.neverAdded.delete(rest);
      if (word === "gone") for (const mark of marksIn(line)) this.owed.delete(mark);
    }
    return told;
  }

  /** Like those below, it returns each fault once. */
  lost(): string[] {
    const inFiles = marksInFiles(this.user);
    const missing = [...this.owed].filter((mark) => !inFiles.has(mark));
    const inGit = missing.length > 0 ? marksInGit(this.user) : new Set();
    const lost = missing.filter((mark) => !inGit.has(mark));
    for (const mark of lost) this.owed.delete(mark);
    return lost;
  }

  /** The user's commits that are on none of their branches. */
  takenOff(): string[] {
    const subjects = subjectsOnUsersBranches(this.user);
    const taken = [...this.usersCommits].filter((mark) => this.owed.has(mark) && !subjects.has(mark));
    for (const mark of taken) this.usersCommits.delete(mark);
    return taken;
  }

  /** The user's marks that have reached the remote or gh since the last call. */
  newlyPublished(): string[] {
    const before = this.published;
    this.published = marksPublished(this.user);
    return [...this.published].filter((mark) => isBy("user")(mark) && !before.has(mark));
  }

  /** The files that the user never added, and that are on a branch. */
  committed(): string[] {
    const paths = committedOf(this.user, [...this.neverAdded]);
    for (const path of paths) this.neverAdded.delete(path);
    return paths;
  }
}
