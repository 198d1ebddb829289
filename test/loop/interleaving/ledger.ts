// Who made what, known from git and the files alone, and never from the loop's records.

/** "KIND NAME DETAIL", where NAME is what a notice would call it: "staged a run3", "commit own5", "on main own5". */
type Fact = string;
export type Moment = "run" | "check" | "own";

/** Prints all that `factsIn` reads. */
export const LOOK = String.raw`
  echo "#file"; grep -rE '^(run|check|own)[0-9]' . --exclude-dir=.git --exclude-dir=.ralph
  echo "#index"; git grep --cached -E '^(run|check|own)[0-9]'
  echo "#committed"; git grep -E '^(run|check|own)[0-9]' HEAD
  echo "#commit"; git log --format='%H|%P|%s|%D' --decorate-refs=refs/heads --branches HEAD
  echo "#stash"; test -e .git/refs/stash && git log -g --format=%gs refs/stash
  echo "#head"; read -r head < .git/HEAD; echo "$head"
  echo "#underway"; test -e .git/MERGE_HEAD && echo merge; test -e .git/rebase-merge && echo rebase; true`;

export function factsIn(output: string): Set<Fact> {
  const parts = new Map(output.split(/^#/m).map((part) => [part.split("\n")[0], part.split("\n").slice(1, -1)]));
  const lines = (kind: string) =>
    (parts.get(kind) ?? []).map((line) => line.replace(/^(\.\/|HEAD:)/, "").replace(":", " "));
  const commits = new Map(parts.get("commit")!.map((line) => [line.split("|")[0], line.split("|").slice(1)]));
  const history = (id: string): string[] => {
    const [parents, subject] = commits.get(id)!;
    return [subject, ...parents.split(" ").filter(Boolean).flatMap(history)];
  };
  return new Set([
    ...["file", "index", "underway"].flatMap((kind) => lines(kind).map((line) => `${kind} ${line}`)),
    ...lines("index").flatMap((line) => (lines("committed").includes(line) ? [] : `staged ${line}`)),
    ...lines("stash").map((line) => `stash ${line.split(" ").at(-1)}`),
    ...lines("head").map((line) => `head ${line.split("/").at(-1)}`),
    ...[...commits].flatMap(([id, [, subject, branches]]) => [
      `commit ${subject}`,
      ...(branches.match(/[^, ]+/g) ?? []).flatMap((branch) => [
        `branch ${branch}`,
        ...history(id).map((earlier) => `on ${branch} ${earlier}`),
      ]),
    ]),
  ]);
}

const kindOf = (fact: Fact) => fact.split(" ")[0];

/** The loop's own commit takes in what a run staged. */
export const holds = (facts: Set<Fact>, fact: Fact) => facts.has(fact) || facts.has(fact.replace(/^staged/, "index"));

export function isNamedIn(notice: string, fact: Fact): boolean {
  const [kind, name] = fact.split(" ");
  const pattern = {
    file: String.raw`(: |, )${name}\b`,
    staged: String.raw`staged version of [^;]*\b${name}\b`,
    commit: String.raw`commits? \([^;]*(\b${name}\b|\d more)`,
    branch: String.raw`the branch ${name}\b`,
    stash: String.raw`stash entr[^;]*\b${name}\b`,
    underway: `the ${name} under way`,
  }[kind]!;
  return new RegExp(pattern).test(notice);
}

export class Ledger {
  private facts = new Set<Fact>();
  /** True for what the loop may never move, false for what it may move if it names it. */
  private readonly isOwn = new Map<Fact, boolean>();
  /** A user's `git add -A` does not keep the earlier lines of a run or a check from the loop's commit. */
  private readonly stagedAsFound = new Set<Fact>();
  /** Gone, and to be got back with a command that was printed. */
  readonly owed = new Set<Fact>();
  /** Gone, though it had to stay. */
  readonly wronglyMoved: Fact[] = [];

  /** Someone acted at this moment. What they destroyed is no loss of the loop's making. */
  acted(moment: Moment, now: Set<Fact>): void {
    for (const fact of this.isOwn.keys()) if (!now.has(fact)) this.isOwn.delete(fact);
    for (const fact of [...now].filter((fact) => !this.facts.has(fact) && kindOf(fact) !== "index")) {
      const kind = kindOf(fact);
      const wasInFile = kind === "staged" && this.facts.has(fact.replace("staged", "file"));
      if (/ run\d+$/.test(fact) || (wasInFile && / check\d+$/.test(fact))) this.stagedAsFound.add(fact);
      // An edit during a check may be the check's, and a run's line stays a run's when a stash brings it back.
      const isEdit = kind === "file" && (moment === "check" || !/ own\d+$/.test(fact));
      if (moment !== "run" && !isEdit) this.isOwn.set(fact, true);
      // Where a run's commits come back is the loop's choice.
      else if (kind !== "on" && kind !== "head") this.isOwn.set(fact, false);
    }
    this.facts = now;
  }

  /** Only the product has acted since the last look. `asked` is for the user's own undo or restore. */
  found(now: Set<Fact>, asked = false): void {
    for (const [fact, isOwn] of this.isOwn) {
      if (now.has(fact)) continue;
      this.isOwn.delete(fact);
      const mayBeCommitted = !isOwn || this.stagedAsFound.has(fact);
      if ((mayBeCommitted && holds(now, fact)) || (asked && kindOf(fact) === "head")) continue;
      if (isOwn && !(asked && ["file", "staged"].includes(kindOf(fact)))) this.wronglyMoved.push(fact);
      else this.owed.add(fact);
    }
    this.facts = now;
  }
}
