// How this Pi was started, so that another can be started like it. Pi tells an extension nothing of its flags.
import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal } from "../../core/input/refusal.ts";
import { orUndefined } from "../../system/errors.ts";
import { findProgram } from "../../system/process/programs.ts";

const flags = (names: string) => names.split(" ");

/** Their value may be a path. */
const RESOURCES = flags("-e --extension --skill --prompt-template --system-prompt --append-system-prompt");
const TOOL_LISTS = flags("-t --tools -xt --exclude-tools");
const SWITCHES = flags(
  "-ne --no-extensions -nt --no-tools -nbt --no-builtin-tools -ns --no-skills -np --no-prompt-templates " +
    "-nc --no-context-files --no-mcp --no-themes --offline",
);
/** These belong to one process: its mode, its session, its model and its looks. */
const OWN_VALUES = flags(
  "--mode --provider --model --models --thinking --api-key --session --session-id --session-dir --fork -n --name " +
    "--theme --use-theme --tui-mode",
);
const OWN_SWITCHES = flags("--print --continue --resume --no-session --verbose --approve --no-approve");

/** Reads a command line as Pi does. `args` is what gives Pi its extensions, instructions and tools, in any folder. */
export function inherited(argv: readonly string[], cwd: string): { args: string[]; apiKey?: string } {
  const rest = [...argv];
  const args: string[] = [];
  let apiKey: string | undefined;
  for (let flag = rest.shift(); flag !== undefined && flag !== "--"; flag = rest.shift()) {
    if ([...RESOURCES, ...TOOL_LISTS, ...OWN_VALUES].includes(flag)) {
      const value = rest.shift() ?? "";
      const isPath = RESOURCES.includes(flag) && value !== "" && existsSync(resolve(cwd, value));
      if (flag === "--api-key") apiKey = value;
      if (!OWN_VALUES.includes(flag)) args.push(flag, isPath ? resolve(cwd, value) : value);
    } else if (SWITCHES.includes(flag)) args.push(flag);
    else if (/^--[^-]/.test(flag) && !OWN_SWITCHES.includes(flag)) {
      // An extension's flag.
      const hasValue = !flag.includes("=") && !/^[-@]/.test(rest[0] ?? "-");
      args.push(flag, ...rest.splice(0, hasValue ? 1 : 0));
    }
  }
  return { args, apiKey };
}

/** The command that starts a Pi like this one, and the key that `--api-key` gave to this one. */
export function thisPi(): { program: string; script?: string; args: string[]; apiKey?: string } {
  const [, script = "", ...argv] = process.argv;
  const { args, apiKey } = inherited(argv, process.cwd());
  // Pi as one compiled file names a script inside itself.
  if (/^\/\$bunfs\/|~BUN/.test(script)) return { program: process.execPath, args, apiKey };
  if (/coding-agent[\\/]/.test(orUndefined(() => realpathSync(script)) ?? ""))
    return { program: process.execPath, script: resolve(script), args, apiKey };
  // Another program uses Pi as a library, and must not be started a second time.
  const program = findProgram("pi");
  if (!program) throw new Refusal("A second Pi is needed, and there is no pi on PATH.");
  return { program, args: [] };
}
