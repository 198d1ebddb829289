// npm run demo [-- --model <id>]: one loop in a real Pi, on a scratch copy of examples/receipt.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { findProgram } from "../extensions/system/process/programs.ts";
import { type Files, folder, makeTempDir, removeDir } from "../test/support/folder.ts";
import { EXTENSION, PACKAGE_ROOT, PI_LINES, piScript, userPath } from "../test/support/hosts.ts";
import { openStage } from "../test/support/open-stage.ts";
import { hastyAgent } from "./demo-script.ts";

const LOOP = '/loop --tasks --check "npm test"';
const READING_PAUSE_MS = 1000;
/** What Pi reads to learn about the terminal that it draws on. */
const TERMINAL_VARIABLES = /^(TERM|COLOR|NO_COLOR|LANG|LC_|TMUX|KITTY_|WEZTERM_|GHOSTTY_|ITERM_|WT_SESSION)/;

const line = PI_LINES.at(-1) ?? "old";
const interactive = Boolean(process.stdin.isTTY && process.stdout.isTTY);

interface Setup {
  /** The command that starts Pi. */
  pi: [program: string, ...args: string[]];
  dir: string;
  env: NodeJS.ProcessEnv;
  close(): Promise<void> | void;
}

function exampleFiles(): Files {
  const dir = join(PACKAGE_ROOT, "examples", "receipt");
  const names = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((name) =>
    statSync(join(dir, name)).isFile(),
  );
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(dir, name))]));
}

async function withScriptedModel(): Promise<Setup> {
  console.error("This demo uses a scripted local model: no API key, no cost, and the prices shown are made up.");
  console.error("Of three tasks, it weakens a test in the first and fakes the last. Watch the loop catch both.");
  console.error("For a model of your own: npm run demo -- --model <id>");
  const stage = await openStage({
    line,
    files: exampleFiles(),
    script: hastyAgent(interactive ? READING_PAUSE_MS : 0),
    settings: { quietStartup: true },
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => TERMINAL_VARIABLES.test(name))),
  });
  return { ...stage, pi: [process.execPath, piScript(line), "-e", join(PACKAGE_ROOT, "scripts", "demo-banner.ts")] };
}

function withOwnModel(model: string): Setup {
  console.error(`This demo uses ${model} with your own Pi credentials, so its requests may cost money.`);
  process.env.PATH = userPath();
  // The user's own Pi is the one that knows their settings. On Windows it is a .cmd file, which needs a shell.
  const ownPi = process.platform === "win32" ? undefined : findProgram("pi");
  const pi: Setup["pi"] = ownPi ? [ownPi] : [process.execPath, piScript(line)];
  const { dir } = folder(makeTempDir(), exampleFiles(), { git: true });
  return { pi: [...pi, "--model", model], dir, env: process.env, close: () => removeDir(dir) };
}

async function runPi({ pi: [program, ...first], dir, env }: Setup): Promise<number> {
  // Another installed extension could own /loop too.
  const args = [...first, "--no-session", "--no-extensions", "-e", EXTENSION, ...(interactive ? [LOOP] : ["-p", LOOP])];
  const pi = spawn(program, args, { cwd: dir, env, stdio: [interactive ? "inherit" : "ignore", "inherit", "inherit"] });
  // Pi goes first, so that the scratch copy is removed after it.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => pi.kill(signal));
  const [code, signal] = (await once(pi, "exit")) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}

function modelId(value: string): string {
  if (value.trim() === "") throw new InvalidArgumentError("It is empty.");
  return value;
}

const { model } = new Command("npm run demo --")
  .description("Runs one loop in a real Pi, on a scratch copy of a small project with three tasks.")
  .option("--model <id>", "a model that your own Pi can use, instead of the scripted one", modelId)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse()
  .opts<{ model?: string }>();

const setup = model === undefined ? await withScriptedModel() : withOwnModel(model);
try {
  console.error(`\nIn a scratch copy of examples/receipt (${setup.dir}):\n  ${LOOP}`);
  console.error(interactive ? "Ctrl+D leaves Pi and removes the copy.\n" : "");
  process.exitCode = await runPi(setup);
} finally {
  await setup.close();
}
