// All that a test of the engine needs: real git, real files, a private home, and a scripted agent in place of Pi.
//
//     it("repeats the job", async () => {
//       const { loop, model } = inProcess({ script: perRun([bash("touch a"), "Made it."], CLAIM) });
//       expect((await loop("go")).code).toBe(0);
//       expect(model.runs()).toHaveLength(2);
//     });
import { statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, vi } from "vitest";
import { testClock } from "./clock.ts";
import { startCommand } from "./engine.ts";
import { type Files, folder, makeTempDir, removeDir } from "./folder.ts";
import { PACKAGE_ROOT } from "./hosts.ts";
import type { Script } from "./model.ts";
import { privateHome } from "./private-home.ts";
import { eventually } from "./processes.ts";
import { type Request, numbered, requestLog } from "./requests.ts";
import { type Running, startProcess } from "./running.ts";
import { type Ask, type Question, scriptedAgent } from "./scripted-agent.ts";
import { matches, watcher } from "./waiting.ts";

export { CLAIM, HANG, bash, perRun, write } from "./replies.ts";
export { testClock };
export { gate } from "./waiting.ts";

export type AgentRequest = Request & Omit<Question, "messages">;

export interface InProcessOptions {
  /** By default every reply is "Done." */
  script?: Script<AgentRequest>;
  files?: Files;
  /** Whether the project is a repository with the files committed. By default it is. */
  git?: boolean;
  /** What waits for a provider go by. By default a `testClock()`, on which they take no time. */
  clock?: ReturnType<typeof testClock>;
  /** The models that the agent knows, its own first. By default it names none. */
  models?: string[];
}

export type InProcess = ReturnType<typeof inProcess>;

const JITI = join(PACKAGE_ROOT, "node_modules/jiti/lib/jiti-cli.mjs");
const LOOP_PROCESS = join(PACKAGE_ROOT, "test/support/loop-process.ts");

/** A scratch project that is removed after the test. Until then, this process has its home and environment. */
export function inProcess({
  script = () => "Done.",
  files,
  git = true,
  clock = testClock(),
  models,
}: InProcessOptions = {}) {
  const root = makeTempDir();
  const { home, env } = privateHome(root);
  useEnvironment(env);
  const project = folder(join(root, "project"), files, { git, env });
  const started: { stop(): Promise<unknown>; describe(): string }[] = [];
  const keep = <T extends (typeof started)[number]>(item: T) => (started.push(item), item);
  const { seen: model, changed } = requestLog<AgentRequest>(() => started.map((item) => item.describe()).join("\n"));
  const scriptErrors: unknown[] = [];

  const ask: Ask = async ({ messages, ...rest }) => {
    const place = numbered(model.requests.at(-1), messages.length - 1);
    const request = { ...place, ...rest, text: messages.join("\n"), last: messages.at(-1)! };
    model.requests.push(request);
    changed();
    try {
      return await script(request);
    } catch (error) {
      scriptErrors.push(error);
      return { status: 400, error: "The model's script threw." };
    }
  };
  const start = (name: string, given: string | string[], dir = project.dir) =>
    keep(startHere(name, given, dir, ask, { clock, models }));

  onTestFinished(async () => {
    await Promise.all(started.map((item) => item.stop()));
    vi.unstubAllEnvs();
    removeDir(root);
    if (scriptErrors.length > 0) throw scriptErrors[0];
  });

  return {
    ...project,
    home,
    model,
    clock,
    /** `ralph loop LINE`, to its end. The line is split as Pi's /loop splits it. */
    loop: (line: string) => start("loop", line).finished(),
    /** A subcommand and its words, to its end. */
    ralph: (name: string, ...words: string[]) => start(name, words).finished(),
    /** `ralph NAME LINE`, left running. */
    start: (name: string, line = "") => start(name, line),
    /** A subcommand in a subfolder of the project, to its end. */
    ralphIn: (subfolder: string, name: string, ...words: string[]) =>
      start(name, words, project.path(subfolder)).finished(),
    /** `ralph NAME LINE` in a Node process of its own, which `kill("SIGKILL")` crashes. */
    spawn: (name: string, line = "") => keep(startApart(name, line, project.dir, ask)),
    /** `kill -9`, and then the moment that passes before a person could type: whatever changes next is theirs. */
    async crash(loop: Running) {
      const dateOf = (file: string) => statSync(file).mtimeMs;
      const signs = project.sh("find .git -path '*/ralph/alive'").trim().split("\n");
      // A worktree has its own.
      const [sign = ""] = signs.map((file) => project.path(file)).sort((a, b) => dateOf(b) - dateOf(a));
      const lastBeat = dateOf(sign);
      const fileClock = () => (home.write("clock", "tick"), dateOf(home.path("clock")));
      await eventually(() => expect(fileClock()).toBeGreaterThan(lastBeat));
      loop.kill("SIGKILL");
      await loop.closed;
      await eventually(() => expect(dateOf(sign)).toBeGreaterThan(lastBeat));
      await eventually(() => expect(fileClock()).toBeGreaterThan(dateOf(sign)));
    },
  };
}

function useEnvironment(env: NodeJS.ProcessEnv): void {
  const inherited = Object.keys(process.env).filter((name) => !name.startsWith("VITEST"));
  for (const name of [...inherited, ...Object.keys(env)]) vi.stubEnv(name, env[name]);
}

function startHere(
  name: string,
  given: string | string[],
  project: string,
  ask: Ask,
  { clock, models }: InProcessOptions,
) {
  const output = { stdout: "", stderr: "" };
  const describe = () => `$ ralph ${[name, given].flat().join(" ")}\n${output.stdout}${output.stderr}`;
  const watch = watcher(describe);
  const { exitCode, interrupt } = startCommand(name, given, {
    project,
    clock,
    agentIn: (folder) => scriptedAgent(folder, ask, models),
    write(stream, text) {
      output[stream] += text;
      watch.changed();
    },
  });
  const result = exitCode.then((code) => (watch.end(`The command ended (${code})`), { code, ...output }));
  return {
    describe,
    interrupt,
    stop: () => (interrupt(), result),
    finished: () => result,
    /** Waits until stdout or stderr holds the text. */
    printed: (pattern: string | RegExp) =>
      watch.until(() => matches(output.stdout + output.stderr, pattern), undefined, String(pattern)),
  };
}

function startApart(name: string, line: string, cwd: string, ask: Ask) {
  const running = startProcess(process.execPath, [JITI, LOOP_PROCESS, name, line], { cwd, keepStdin: true });
  const { stdin, stdout } = running.child;
  createInterface({ input: stdout }).on("line", async (line) => {
    const [id, question] = JSON.parse(line);
    stdin.write(`${JSON.stringify([id, await ask(question)])}\n`);
  });
  return running;
}
