// Plays one sequence against the engine, with real git and real files.
import { once } from "node:events";
import { rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { expect, onTestFinished } from "vitest";
import { HANG, gate, inProcess } from "../../support/in-process.ts";
import { LOOK, Ledger, type Moment, factsIn, holds, isNamedIn } from "./ledger.ts";
import {
  ACTIONS,
  type Action,
  FILES,
  MODES,
  type Rest,
  type Round,
  SIDE_BRANCH,
  type Sequence,
  crashes,
} from "./sequences.ts";

const LIFE_SIGN = ".git/ralph/alive";

/** `note` hears of all that really happened. */
export async function play(sequence: Sequence, note: (what: string) => void) {
  const ledger = new Ledger();
  const waiting = [...sequence.rounds];
  /** For the message of a failure. */
  const story: string[] = [];
  /** Each says what was taken, and how to get it back. */
  const notices: string[] = [];
  const errors: string[] = [];
  let round: Round | undefined;
  let inCheck = sequence.inFirstCheck;
  let cutOff = gate<"crash" | "stop">();
  let marks = 0;

  const user = inProcess({
    files: FILES,
    script() {
      round = waiting.shift();
      inCheck = round?.inCheck ?? [];
      if (!round) return "Nothing to do.";
      act("run", [...round.agent, ...round.inRun]);
      if (round.then === "pause") user.write(".ralph/PAUSE", "");
      if (round.then !== "stop" && round.then !== "crash in the run") return "Edited.";
      cutOff.open(round.then === "stop" ? "stop" : "crash");
      return HANG;
    },
  });
  const look = () => factsIn(user.sh(LOOK));

  function act(moment: Moment, actions: Action[]): void {
    if (actions.length === 0) return;
    const line = actions.map(([name, file]) => ACTIONS[name](file, `${moment}${++marks}`)).join("; ");
    for (const [name] of actions) note(`action: ${name}`);
    note(`moment: ${moment}`);
    story.push(`[${moment}] ${line}`);
    const [before, after] = user.sh(`${LOOK}; echo @; { ${line}; } >/dev/null 2>&1; ${LOOK}`).split("@\n");
    ledger.found(factsIn(before));
    ledger.acted(moment, factsIn(after));
  }

  async function ralph(command: string): Promise<string> {
    const { code, stdout, stderr } = await user.ralph(...(command.split(" ") as [string]));
    story.push(`$ ralph ${command}\n${stdout}${stderr}`);
    if (code === 1) errors.push(stderr);
    return stdout;
  }

  async function rest({ actions, command }: Rest): Promise<void> {
    act("own", actions);
    if (!command) return;
    ledger.found(look());
    const said = await ralph(command);
    if (said.includes("is saved as")) note(`by hand: ${command.split(" ")[0]}`);
    // What came back is listed there too, and that is no naming of a loss.
    notices.push(said.replace(/^Back from .*/m, ""));
    ledger.found(look(), true);
  }

  // The check waits for this server's answer, which is also the score.
  const server = createServer((socket) => {
    socket.on("error", () => {});
    act("check", inCheck);
    inCheck = [];
    if (round?.then === "crash in the check") return cutOff.open("crash");
    // `git clean -x` may have taken it.
    if (round?.then === "pause") user.write(".ralph/PAUSE", "");
    socket.end(`${round?.score ?? 1}\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  user.write(".git/check", `read -r n < /dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}; echo $n`);

  /** Runs the loop until it ends or dies, and resolves with its exit code, if it has one. */
  async function runLeg(name: "loop" | "resume", line: string): Promise<number | undefined> {
    cutOff = gate();
    const next = waiting.find(({ then }) => then !== "go on");
    const apart = sequence.realKill && crashes(next) ? user.spawn(name, line) : undefined;
    const running = apart ?? user.start(name, line);
    const ended = running.finished().then(({ code }) => code);
    const hear = () => {
      const said = apart?.output.stderr ?? running.describe();
      story.push(said);
      notices.push(...(said.match(/^.*To get it back: .*/gm) ?? []));
    };
    for (let pauses = 1; ; pauses++) {
      const paused = running.printed(new RegExp(`(^Paused[^]*?){${pauses}}`, "m")).then(
        () => "pause" as const,
        () => ended,
      );
      const event = await Promise.race([ended, cutOff, paused]);
      if (typeof event === "string") note(`break: ${event === "crash" && apart ? "kill -9" : event}`);
      if (event === "pause") {
        const { actions, command } = takeRest();
        // Without its file the pause would end under the undo.
        await rest({ command, actions: actions.filter(([action]) => !command || action !== "clean") });
        // After `git clean -x` the loop writes the file again, and stays paused.
        await expect.poll(() => user.exists(".ralph/PAUSE"), { timeout: 60_000 }).toBe(true);
        rmSync(user.path(".ralph/PAUSE"));
        continue;
      }
      if (event === "crash") {
        if (apart) await kill(apart);
        hear();
        if (!apart) await stageCrash(running.stop);
        return undefined;
      }
      if (event === "stop") await running.stop();
      const code = await ended;
      hear();
      if (code === 1) errors.push(running.describe());
      return code ?? undefined;
    }
  }

  function takeRest(): Rest {
    const taken = round?.rest ?? { actions: [], command: "" };
    [round, inCheck] = [undefined, []];
    return taken;
  }

  async function kill(running: ReturnType<typeof user.spawn>): Promise<void> {
    await user.crash(running);
  }

  /** The loop is waiting for this process, so a copy of the project is what a kill would leave. */
  async function stageCrash(stop: () => Promise<unknown>): Promise<void> {
    user.sh("cp -a . ../crashed");
    await stop();
    user.sh(`cd ..; rm -rf project crashed/.git/ralph/lock; mv crashed project; touch project/${LIFE_SIGN}`);
  }

  /** Runs what each notice says, if it names something that is gone. */
  async function getBack(): Promise<void> {
    if (ledger.owed.size > 0) user.sh("git reflog expire --expire-unreachable=now HEAD; git prune");
    for (const notice of new Set(notices)) {
      const named = [...ledger.owed].filter((fact) => isNamedIn(notice, fact));
      const command = /ralph (restore s\d+)/.exec(notice)?.[1];
      if (named.length === 0 || !command) continue;
      const first = /run (git switch --detach \w+)/.exec(await ralph(command))?.[1];
      let facts = look();
      if (first) {
        user.sh(`exec 2>&1; git rebase --quit; git reset --hard; git clean -fd; ${first}`);
        await ralph(command);
        facts = new Set([...facts, ...look()]);
      }
      for (const fact of named.filter((fact) => holds(facts, fact))) {
        ledger.owed.delete(fact);
        note(`got back: ${fact.split(" ")[0]}`);
      }
    }
  }

  user.sh(SIDE_BRANCH);
  act("own", sequence.before);
  const cap = waiting.length + 1;
  let command: ["loop" | "resume", string] = ["loop", `${MODES[sequence.mode]("bash .git/check", cap)} go`];
  for (let leg = 0; leg <= cap; leg++) {
    const code = await runLeg(...command);
    // Refused, as in the middle of a merge.
    if (code === 2) act("own", [["abort", "a"]]);
    else if (code === 0 || code === 3 || code === 4) break;
    else command = ["resume", ""];
    await rest(takeRest());
  }
  await rest(sequence.after);
  ledger.found(look());
  if (notices.some((notice) => notice.includes("failing the task"))) note("a failed task is set aside");
  await getBack();
  return { faults: { moved: ledger.wronglyMoved, lost: [...ledger.owed], errors }, story: story.join("\n") };
}
