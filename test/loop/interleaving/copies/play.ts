// Plays one sequence around a loop that works in copies, with real git, real files and real kills.
import { rmSync } from "node:fs";
import { CLAIM, type AgentRequest, inProcess } from "../../../support/in-process.ts";
import { taskIdOf } from "../../../support/worktrees.ts";
import { ACTIONS, type Author, FILES, IGNORED, MEND, PLAN, TELL_ADDED, append, isBy, markFor } from "./actions.ts";
import { Ledger } from "./ledger.ts";
import { type Line, copiesOf, linesUnder } from "./places.ts";
import { type Action, type CopySequence, type Kill, MODES, type Step, hasWorktree } from "./sequences.ts";
import { installPrograms, runToKill } from "./stand-ins.ts";

interface Result {
  /** Null after a kill. */
  code: number | null;
  said: string;
}

const told = (line: string) => `{ ${line}; } 2>&1 | tell`;

/** `note` hears of all that really happened. */
export async function playInCopies(sequence: CopySequence, note: (what: string) => void) {
  const player = new Player(sequence, note);
  await player.play().catch((error) => player.blame("thrown", "in the test", [error.stack]));
  return { faults: player.faults, story: player.story.join("\n") };
}

class Player {
  readonly faults: string[] = [];
  /** For the message of a failure. */
  readonly story: string[] = [];
  private readonly user = inProcess({ files: FILES, script: (request) => this.reply(request) });
  private readonly ledger = new Ledger(this.user);
  private readonly rounds: CopySequence["rounds"];
  private marks = 0;
  /** The loop's last run ended with its goal met, so all that its copy then held is accepted. */
  private isComplete = false;
  private wasUndone = false;
  /** Until a command has ended well, nothing has had the chance to tidy up after the kill. */
  private wasKilled = false;
  /** Whether the worktree is sure to be there, which a kill at its making or its removal leaves open. */
  private isOpen = false;

  constructor(
    private readonly sequence: CopySequence,
    private readonly note: (what: string) => void,
  ) {
    this.rounds = [...sequence.rounds];
  }

  async play(): Promise<void> {
    const { mode, cast, guard, kill, afterKill, steps, last } = this.sequence;
    this.note(`cast: ${cast}`);
    this.setUp();
    this.act("user", this.sequence.before);
    await this.ralph(`loop --check the-check --guard ${guard} ${MODES[mode].flags}`, kill);
    for (const step of this.wasKilled ? [afterKill, ...steps] : steps) {
      if (this.isOver()) break;
      await this.take(step);
    }
    if (hasWorktree(mode)) {
      if (!this.isOver()) await this.take(last);
      if (!this.isOver()) await this.ralph("discard");
    } else if (this.wasKilled) await this.ralph("resume");
    this.blame("lost", "by the end", this.ledger.lost());
    this.blame("taken off its branch", "by the end", this.ledger.takenOff());
    this.blame("leaked", "by the end", this.ledger.newlyPublished());
  }

  private isOver = () => hasWorktree(this.sequence.mode) && copiesOf(this.user).length === 0 && !this.wasKilled;
  private mark = (author: Author) => markFor(author, ++this.marks);

  blame(fault: string, when: string, what: string[]): void {
    if (what.length === 0) return;
    this.faults.push(`${fault} ${when}: ${what.join(", ")}`);
    this.story.push(`FAULT: ${this.faults.at(-1)}`);
  }

  /** A remote that has main, a branch that it lacks, and files that git does not hold. */
  private setUp(): void {
    const { user, sequence } = this;
    installPrograms(user);
    const tasks = Array.from({ length: MODES[sequence.mode].tasks }, (_, at) => `- [ ] T${at + 1} [P] Do it\n`);
    if (tasks.length > 0) user.write(PLAN, `${this.mark("user")}\n\n${tasks.join("")}`);
    const onSide = ACTIONS.user.commit({ file: "b.txt", branch: "side", mark: () => this.mark("user") });
    this.run("user", user.dir, [
      ...(tasks.length > 0 && sequence.planIsPushed
        ? [`git add ${PLAN}; git commit -qm plan; echo added ${PLAN}`]
        : []),
      "git init -q --bare --template= ../remote; git remote add origin ../remote; git push -qu origin main",
      `git switch -qc side; ${onSide}; git switch -q main`,
      ...sequence.has.map((file) => append(file, this.mark("user"))),
    ]);
    this.ledger.newlyPublished();
  }

  private linesFor(author: Author, actions: Action[]): string[] {
    return actions.map(({ name, ...given }) => {
      this.note(`${author}: ${name}`);
      const line = ACTIONS[author][name]({ ...given, mark: () => this.mark(author) });
      return author === "user" && /stage|commit|amend|pop/.test(name) ? `${line}; ${TELL_ADDED}` : line;
    });
  }

  private scriptFor(author: Author, folder: string | undefined, lines: string[], when = ""): string {
    if (!folder || lines.length === 0) return "";
    this.story.push(...lines.map((line) => `[${author}${when}] ${line.replace(MEND, "MEND")}`));
    return `cd '${folder}' && ${told(lines.join("; "))}\n`;
  }

  private run(author: Author, folder: string | undefined, lines: string[]): void {
    const script = this.scriptFor(author, folder, lines);
    if (!script) return;
    this.user.sh(script);
    this.listen();
  }

  private act(author: "user" | "guest", actions: Action[]): void {
    if (actions.length === 0) return;
    const folder = author === "user" ? this.user.dir : copiesOf(this.user)[0];
    if (!folder) return;
    if (author === "guest" && this.wasKilled) this.note("work in a copy after a kill");
    this.run(author, folder, this.linesFor(author, actions));
    if (actions.some(({ name }) => name === "push")) this.ledger.newlyPublished();
  }

  /** Git's complaints go in the story. */
  private listen(): void {
    const lines = this.ledger.listen().split("\n");
    this.story.push(
      ...lines.filter((line) => !/^(wrote|committed|gone|hint:|$)/.test(line)).map((line) => `    ${line}`),
    );
  }

  /** Each run plays a round, mends any conflict, writes its task's file and claims to be done. */
  private reply(request: AgentRequest) {
    if (request.results > 0) {
      const refusals = request.text.split("\n").filter((line) => /^Blocked/.test(line));
      if (refusals.length > 0) this.note("the guard refuses the agent");
      this.story.push(...refusals.map((line) => `    ${line}`));
      return CLAIM;
    }
    const round = this.rounds.shift();
    this.act("user", round?.user ?? []);
    const task = taskIdOf(request) ?? "job";
    const lines = [...this.linesFor("agent", round?.agent ?? []), MEND, append(`${task}.txt`, this.mark("agent"))];
    this.story.push(...lines.filter((line) => line !== MEND).map((line) => `[agent on ${task}] ${line}`));
    return { tools: [...lines.map(told), "end-of-run"].map((command) => ["bash", { command }] as [string, object]) };
  }

  private async take({ inCheckout, inCopy, command, duringCheck, kill }: Step): Promise<void> {
    const { user } = this;
    this.act("user", inCheckout);
    this.act("guest", inCopy);
    const script = [
      this.scriptFor("user", user.dir, this.linesFor("user", duringCheck.inCheckout), ", in any check"),
      this.scriptFor("guest", copiesOf(user)[0], this.linesFor("guest", duringCheck.inCopy), ", in any check"),
    ];
    user.home.write("during-check", script.join(""));
    const merge = () => `merge${this.isComplete ? "" : " --unfinished"}`;
    const { code } = await this.ralph(command === "merge" ? merge() : command, kill);
    rmSync(user.home.path("during-check"), { force: true });
    if (command !== "merge" || code !== 1) return;
    if (this.sequence.mender === "agent") await this.ralph("resume");
    else this.run("guest", copiesOf(user)[0], [MEND]);
    if ((await this.ralph(merge())).code === 0) this.note(`a conflict is mended by the ${this.sequence.mender}`);
  }

  /** Runs a command, and holds every property against what it has done. */
  private async ralph(command: string, kill?: Kill): Promise<Result> {
    const { user, ledger } = this;
    const [name, ...words] = command.split(" ");
    const landing = name === "merge" ? { accepted: this.accepted(), checkout: linesUnder(user.dir) } : undefined;
    this.story.push(`$ ralph ${command}${kill ? `  # to be killed at ${kill.point} ${kill.nth}` : ""}`);
    const { code, stdout, stderr } = kill
      ? await runToKill(user, name, words.join(" "), kill)
      : await user.start(name, words.join(" ")).finished();
    const result = { code, said: stdout + stderr };
    this.listen();
    this.story.push(`${result.said}${code === null ? "KILLED" : `exit ${code}`}\n`);
    this.note(code === null ? `${name} is killed at: ${kill?.point}` : `${name} exits ${code}`);
    if (kill && code === 0) this.note(`${name} ends before its kill at: ${kill.point}`);

    const when = `by ${code === null ? "a killed " : ""}${name}`;
    this.blame("failed", when, this.isFailure(name, result) ? [result.said] : []);
    this.remember(name, code);
    if (!this.wasKilled) this.blame("lost", when, ledger.lost());
    if (name === "pr") this.blame("leaked", when, ledger.newlyPublished());
    if (!this.wasKilled) this.blame("committed", when, ledger.committed());
    if (landing && code === 0) {
      this.blame("not landed", when, this.notLanded(landing.accepted));
      this.blame("replaced without a word", when, this.replacedInSilence(landing.checkout, result.said));
    }
    // Workers land in the checkout, from where only the user's stash or switch may take their work.
    const { mode, cast } = this.sequence;
    if (["loop", "resume"].includes(name) && code === 0 && !hasWorktree(mode) && cast !== "entangled")
      this.blame("not landed", when, this.notLanded([]));
    return result;
  }

  private remember(name: string, code: number | null): void {
    if (code === null || code === 0) this.wasKilled = code === null;
    if (name === "undo" && code === 0) this.wasUndone = true;
    if (["loop", "resume"].includes(name) && code !== 2) this.isComplete = code === 0;
    if (["loop", "resume"].includes(name) && code === 0) this.isOpen = true;
    if (["merge", "discard"].includes(name) && !code) this.isOpen = false;
  }

  /** An error, or a refusal with no reason: to refuse everything would lose nothing. */
  private isFailure(name: string, { code, said }: Result): boolean {
    if (code === null || code === 0) return false;
    if (code === 1 && name === "undo") return !said.includes("Nothing was changed");
    // The user may have stashed a list that was never added.
    if (said.includes(`${PLAN} does not exist`)) return hasWorktree(this.sequence.mode) || this.user.exists(PLAN);
    if (code === 1) return !(name === "merge" && /conflict/.test(said) && this.sequence.cast !== "apart");
    if (name === "discard") return this.isOpen;
    const mustWork = name === "loop" || (["merge", "pr"].includes(name) && this.isOpen && !this.wasUndone);
    return mustWork && this.sequence.cast === "apart";
  }

  /** The agent's lines in the files of a complete loop, but for those that git ignores. */
  private accepted(): Line[] {
    const [copy] = copiesOf(this.user);
    if (!copy || !this.isComplete || !this.isOpen) return [];
    const isIgnored = (file: string) => IGNORED.includes(file) || file.startsWith("out/");
    return linesUnder(copy).filter(({ file, mark }) => isBy("agent")(mark) && !isIgnored(file));
  }

  /** The copy may have lost work before the merge, so each finished task must have its file too. */
  private notLanded(accepted: Line[]): string[] {
    const { user, sequence } = this;
    const landed = linesUnder(user.dir);
    const { tasks } = MODES[sequence.mode];
    const all = tasks > 0 ? Array.from({ length: tasks }, (_, at) => `T${at + 1}`) : ["job"];
    const ticked = user.exists(PLAN) ? (user.read(PLAN).match(/(?<=\[x\] )T\d/g) ?? []) : [];
    const finished = this.isComplete && !this.wasUndone ? all : ticked;
    if (finished.length > 0) this.note("finished work is looked for in the checkout");
    return [
      ...accepted.map(({ mark }) => mark).filter((mark) => !landed.some((line) => line.mark === mark)),
      ...finished.map((task) => `${task}.txt`).filter((file) => !landed.some((line) => line.file === file)),
    ];
  }

  /** The files from which a line has left the checkout that the user had not committed. */
  private replacedInSilence(before: Line[], said: string): string[] {
    const left = new Set(linesUnder(this.user.dir).map(({ mark }) => mark));
    const replaced = before.filter(({ mark }) => isBy("user")(mark) && !left.has(mark));
    if (replaced.length === 0) return [];
    const history = this.user.sh("git log -p -m");
    const uncommitted = replaced.filter(({ mark }) => !history.includes(mark));
    if (uncommitted.length > 0) this.note("merge replaces uncommitted work");
    return [...new Set(uncommitted.map(({ file }) => file))].filter((file) => !said.includes(file));
  }
}
