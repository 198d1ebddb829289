import { fileURLToPath } from "node:url";
import { SIGNALS, printError } from "../commands/headless.ts";
import { exitCodeFor, invoke } from "../commands/invoke.ts";
import { findingItsLoop } from "../commands/finding/which-loop.ts";
import type { Host, Subcommand } from "../commands/subcommand.ts";
import { messageOf, orRefuse } from "../core/input/refusal.ts";
import { HANDOVER } from "../core/journal/handover.ts";
import { errorCode } from "../system/errors.ts";
import { readJson } from "../system/json.ts";
import { load } from "../system/load.ts";
import { plain } from "../text/text.ts";
import { terminalDialogs } from "./dialogs.ts";

const starting = () => load(() => import("./start-loop.ts"));

/** The `ralph` command. Returns its exit code. */
export async function main(argv: string[]): Promise<number> {
  // A reader such as `head` may leave early, and a closed terminal must not keep a loop from writing its ending.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      if (errorCode(error) !== "EPIPE" && errorCode(error) !== "EIO") throw error;
    });
  }
  try {
    const [name = "help", ...rest] = argv.length > 0 ? argv : launcherArguments();
    if (name === HANDOVER.command && process.env[HANDOVER.variable])
      return await (await starting()).takeLoop(process.cwd());
    const host = terminalHost(process.cwd());
    if (name !== "--version" && name !== "-V") return await invoke(await commandNamed(name), rest, host);
    host.print(
      (readJson(fileURLToPath(new URL("../../package.json", import.meta.url))) as { version: string }).version,
    );
    return 0;
  } catch (error) {
    printError(messageOf(error));
    return exitCodeFor(error);
  }
}

/** Prompts and scripts ask for `status` all the time, so it does not wait for the other subcommands to load. */
async function commandNamed(name: string): Promise<Subcommand> {
  if (name === "status") return findingItsLoop((await load(() => import("../commands/reading/status.ts"))).status);
  const { subcommandNamed } = await load(() => import("../commands/table.ts"));
  return subcommandNamed(/^(--help|-h)$/.test(name) ? "help" : name);
}

/** ralph-loop.ps1 hands its arguments over this way. */
function launcherArguments(): string[] {
  const json = process.env.RALPH_ARGUMENTS ?? "[]";
  delete process.env.RALPH_ARGUMENTS;
  const read = () => [JSON.parse(json)].flat().map(String);
  return orRefuse(read, () => "RALPH_ARGUMENTS is set, but not to a JSON list of arguments.");
}

function terminalHost(project: string): Host {
  let interrupted: AbortController | undefined;
  return {
    project,
    prefix: "ralph",
    print: (text) => void process.stdout.write(`${plain(text).replace(/\n$/, "")}\n`),
    warn: printError,
    get dialogs() {
      return process.stdin.isTTY ? terminalDialogs : undefined;
    },
    stream: (chunk, stream) => void process[stream].write(chunk),
    // Only a subcommand that asks for the signal takes Ctrl+C over; any other simply dies of it.
    get signal() {
      if (!interrupted) {
        interrupted = new AbortController();
        for (const signal of SIGNALS) process.once(signal, () => interrupted?.abort());
      }
      return interrupted.signal;
    },
    startLoop: async (request, model) => (await starting()).startLoop(project, request, model),
  };
}
