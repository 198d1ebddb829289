// The loops that are compared. In each, an iteration is a prompt, one bash call that changes a file, and a reply.
import { join } from "node:path";
import { EXTENSION, installed } from "../../test/support/hosts.ts";
import type { Script } from "../../test/support/model.ts";
import type { Stage, StageOptions } from "../../test/support/open-stage.ts";
import { bash, call } from "../../test/support/replies.ts";

export const PROMPT = "Add a line to work.txt";
export const LONG_ENOUGH_MS = 1_800_000;
const PEER = { name: "@tmustier/pi-ralph-wiggum", version: "0.2.3" };

export interface Contender {
  name: string;
  stage: StageOptions;
  /** Starts a loop of at least that many iterations, and gives the id of the process that runs it. */
  start(stage: Stage, iterations: number): number | undefined;
  /** Waits for a process that the stage did not start itself. */
  finish?(stage: Stage): Promise<unknown>;
}

const work: Script = ({ run, step }) => (step === 0 ? bash(`echo ${run} >> work.txt`) : "Added a line.");

function inPi(command: (iterations: number) => string): Contender["start"] {
  return (stage, iterations) => {
    const pi = stage.rpc([], { timeoutMs: LONG_ENOUGH_MS });
    // Pi may be stopped before it answers.
    pi.prompt(command(iterations)).catch(() => {});
    return pi.child.pid;
  };
}

export const alone: Contender = {
  name: "Pi alone",
  stage: { extensions: [], script: work },
  start(stage, iterations) {
    const pi = stage.rpc([], { timeoutMs: LONG_ENOUGH_MS });
    const settled = stage.line === "old" ? "agent_end" : "agent_settled";
    async function prompts() {
      for (let sent = 1; sent <= iterations; sent++) {
        await pi.prompt(PROMPT);
        await pi.until(() => pi.ofType(settled).length >= sent);
      }
    }
    prompts().catch(() => {});
    return pi.child.pid;
  },
};

export const shellLoop: Contender = {
  name: "`pi -p` in a shell loop",
  stage: { extensions: [], script: work },
  start: (stage, iterations) =>
    stage.start("sh", ["-c", `for i in $(seq ${iterations}); do pi -p "${PROMPT}"; done`], {
      timeoutMs: LONG_ENOUGH_MS,
    }).child.pid,
};

export function peer(): Contender {
  const home = installed(`peer-${PEER.version}`, PEER, "--legacy-peer-deps");
  return {
    name: `${PEER.name} ${PEER.version}`,
    stage: {
      extensions: [join(home, "node_modules", PEER.name, "index.ts")],
      // Its agent has to ask for the next iteration.
      script: (request) => (request.step === 1 ? call("ralph_done", {}) : work(request)),
    },
    start: inPi((iterations) => `/ralph start bench --max-iterations ${iterations}`),
  };
}

export function umpire(flags = ""): Contender {
  return {
    name: "pi-ralph-umpire",
    stage: { extensions: [EXTENSION], script: work },
    start: inPi((iterations) => `/loop --max ${iterations} ${flags} ${PROMPT}`),
    finish: flags.includes("--worktree") ? (stage) => stage.ralph("log", "--follow") : undefined,
  };
}
