// Free of vitest, so that the demo and the benchmark can use it. Tests use stage.ts.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { type Files, folder, makeTempDir, removeDir } from "./folder.ts";
import { EXTENSION, PI_LINES, type PiLine, RALPH_BIN, piScript } from "./hosts.ts";
import { type Script, startModel } from "./model.ts";
import { privateHome } from "./private-home.ts";
import { PRICE } from "./replies.ts";
import { type DialogHandler, rpcClient } from "./rpc.ts";
import { type StartOptions, startProcess } from "./running.ts";
import { type TerminalOptions, openTerminal } from "./terminal.ts";

export interface StageOptions {
  /** By default the first of PI_LINES. */
  line?: PiLine;
  /** By default every reply is "Done." */
  script?: Script;
  files?: Files;
  /** Whether the project is a repository with the files committed. By default it is. */
  git?: boolean;
  /** Pi's global settings, such as `{ retry: { baseDelayMs: 1 } }`. */
  settings?: object;
  contextWindow?: number;
  /** Dollars per million tokens; by default 1 in and 5 out. */
  price?: { input: number; output: number };
  /** With `false`, Pi has no provider that it could call. */
  apiKey?: boolean;
  /** What `rpc`, `headless` and `tui` load with `-e`; by default this package's extension. */
  extensions?: string[];
  /** Files for Pi's agent folder, such as `extensions/other.ts` or `prompts/fix.md`. */
  agentFiles?: Files;
  env?: NodeJS.ProcessEnv;
}

export type Stage = Awaited<ReturnType<typeof openStage>>;

/** A scratch project, a private home with Pi's agent folder, and a scripted model (`worker`, and also `other`). */
export async function openStage(options: StageOptions = {}) {
  const { line = PI_LINES[0] ?? "old", script = () => "Done.", git = true, extensions = [EXTENSION] } = options;
  const pi = piScript(line);
  const root = makeTempDir();
  const started: { stop(): Promise<void>; describe(): string }[] = [];
  const model = await startModel(script, () => started.map((item) => item.describe()).join("\n"));
  const { home, bin, env: homeEnv } = privateHome(root);
  const agent = folder(home.path(".pi/agent"), { ...agentFiles(options, model.url), ...options.agentFiles });
  if (process.platform === "win32") bin.write("pi.cmd", `@"${process.execPath}" "${pi}" %*\r\n`);
  else symlinkSync(pi, bin.path("pi"));
  const env: NodeJS.ProcessEnv = { ...homeEnv, PI_CODING_AGENT_DIR: agent.dir, ...options.env };
  const project = folder(join(root, "project"), options.files, { git, env });

  const loaded = extensions.flatMap((extension) => ["-e", extension]);
  const inStage = <T extends StartOptions>(given: T) => ({ cwd: project.dir, ...given, env: { ...env, ...given.env } });
  const keep = <T extends (typeof started)[number]>(item: T) => (started.push(item), item);
  const scripts = new Map([
    ["pi", pi],
    ["ralph", RALPH_BIN],
  ]);
  let terminals = 0;

  function commandLine(program: string, args: string[]): [string, string[]] {
    const file = scripts.get(program);
    return file ? [process.execPath, [file, ...args]] : [program, args];
  }
  const launch = (program: string, args: string[], given: StartOptions) =>
    startProcess(...commandLine(program, args), inStage(given));
  const start = (program: string, args: string[] = [], given: StartOptions = {}) => keep(launch(program, args, given));
  const run = (program: string, args: string[] = [], given: StartOptions = {}) =>
    start(program, args, given).finished();
  const terminal = async (program: string, args: string[] = [], given: TerminalOptions = {}) =>
    keep(await openTerminal(join(root, `tmux-${++terminals}`), commandLine(program, args).flat(), inStage(given)));

  return {
    ...project,
    line,
    root,
    home,
    agent,
    /** First on the stage's PATH. It holds `pi` and no `ralph`. */
    bin,
    env,
    model,
    /** Starts a program in the project. "pi" is this line's, with no extension added, and "ralph" is this package's. */
    start,
    /** The same, to its end. */
    run,
    /** The same, in a real terminal. */
    terminal,
    ralph: (...args: string[]) => run("ralph", args),
    /** `pi -p PROMPT`, to its end. */
    headless: (prompt: string, args: string[] = [], given?: StartOptions) =>
      run("pi", [...loaded, ...args, "-p", prompt], given),
    /** `pi -p PROMPT`, left running. */
    startHeadless: (prompt: string, args: string[] = [], given?: StartOptions) =>
      start("pi", [...loaded, ...args, "-p", prompt], given),
    /** `pi --mode rpc`. Commands can be sent at once. */
    rpc: (args: string[] = [], given: StartOptions & { onDialog?: DialogHandler } = {}) =>
      keep(
        rpcClient(launch("pi", ["--mode", "rpc", ...loaded, ...args], { ...given, keepStdin: true }), given.onDialog),
      ),
    /** Pi's terminal UI, once it takes input. */
    async tui(args: string[] = [], given?: TerminalOptions) {
      const ui = await terminal("pi", [...loaded, ...args], given);
      // Both lines list what they loaded only after the extensions have started.
      await ui.waitFor("[Extensions]");
      return ui;
    },
    /** Ends all that was started and removes the files. Throws what the model's script threw, if anything. */
    async close() {
      await Promise.all(started.map((item) => item.stop()));
      model.close();
      removeDir(root);
      if (model.scriptErrors.length > 0) throw model.scriptErrors[0];
    },
  };
}

function agentFiles({ apiKey = true, contextWindow = 200_000, price, settings }: StageOptions, baseUrl: string): Files {
  const cost = { ...PRICE, cacheRead: 0, cacheWrite: 0, ...price };
  const models = ["worker", "other"].map((id) => ({ id, contextWindow, cost, input: ["text", "image"] }));
  const scripted = { baseUrl, api: "openai-completions", apiKey: "none", models };
  return {
    "models.json": JSON.stringify({ providers: apiKey ? { scripted } : {} }),
    "settings.json": JSON.stringify({ defaultProvider: "scripted", defaultModel: "worker", ...settings }),
  };
}
