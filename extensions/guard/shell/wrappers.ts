import { type Call, UNKNOWN, setOf, tableOf } from "./call.ts";
import { readFind } from "./find.ts";
import { readOptions } from "./options.ts";

/** A command that another one starts: either words, or a script for a shell to read. */
export interface Inner {
  words?: string[];
  script?: string;
  /** `$1` and so on, for a script. */
  args?: string[];
  /** Folders to change to first. */
  folders?: string[];
  /** `NAME=value` words. */
  environment?: string[];
  packaged?: boolean;
  /** For git: where it finds its repository, as folders to follow from the outer command's. */
  repository?: string[];
  /** The outer command has used up stdin. */
  consumesStdin?: boolean;
}

interface Wrapper {
  /** Flags that take a value. */
  valued?: string;
  /** Operands that come before the command. */
  skip?: number;
  /** Flags whose value is a shell script. */
  script?: string;
  /** Flags whose value is a folder to work in. */
  folder?: string;
  /** Flags with which it starts nothing. */
  inert?: string;
  /** It joins its operands and hands them to a shell. */
  joins?: boolean;
  packaged?: boolean;
}

const RUNNER: Wrapper = {
  valued: "-p --package --with --python --group --extra --from -w --workspace",
  packaged: true,
};

/** Programs whose operands are another command, by name or by name and subcommand. */
const WRAPPERS = tableOf<Wrapper>({
  sudo: { valued: "-u -g -h -p -C -R -T -U -r -t --user --group --host --prompt", folder: "-D --chdir" },
  doas: { valued: "-u -C" },
  su: { valued: "-s -g", script: "-c --command", skip: Infinity },
  env: { valued: "-u -P --unset", script: "-S --split-string", folder: "-C --chdir" },
  command: { inert: "-v -V" },
  exec: { valued: "-a" },
  "builtin, nohup, setsid, busybox, chronic, unbuffer, winpty": {},
  caffeinate: { valued: "-t -w" },
  time: { valued: "-f -o --format --output" },
  nice: { valued: "-n --adjustment" },
  ionice: { valued: "-c -n --class --classdata" },
  stdbuf: { valued: "-i -o -e" },
  strace: { valued: "-e -o -p -s" },
  taskset: { skip: 1 },
  timeout: { valued: "-s -k --signal --kill-after", skip: 1 },
  flock: { valued: "-w -E --timeout", script: "-c --command", skip: 1 },
  script: { script: "-c --command", skip: 1 },
  watch: { valued: "-n --interval", joins: true },
  parallel: { valued: "-j -n --jobs" },
  "xvfb-run": { valued: "-s -n -e -f" },
  "cross-env, shx": { packaged: true },
  "npx, npm exec, npm x": { ...RUNNER, script: "-c --call" },
  "yarn, yarn exec, yarn dlx, pnpm, pnpm exec, pnpm dlx, bunx, bun x": RUNNER,
  "uvx, poetry run, pipenv run, bundle exec": RUNNER,
  "uv run": { ...RUNNER, folder: "--directory" },
  "conda run": { valued: "-n -p --name --prefix", packaged: true },
  "ralph run": { valued: "--guard", joins: true },
});

export const SHELLS = setOf("sh bash zsh dash ksh ash mksh fish");

/** The commands that a call starts. `read` gives a file's text where the line itself supplies it. */
export function innerCommands(call: Call, read: (file: string) => string | undefined): Inner[] {
  const { program, args } = call;
  if (SHELLS.has(program)) return shell(call, read);
  if (program === "xargs") return xargs(call);
  if (program === "find") return readFind(args).commands.map((words) => ({ words }));
  if (program === "git") return git(call);
  // `$SUDO rm -rf src`: the variable may be empty, or name a wrapper.
  if (call.name === UNKNOWN && args.length > 0) return [{ words: args }];
  const withSubcommand = WRAPPERS.get(`${program} ${args[0]}`);
  const wrapper = withSubcommand ?? WRAPPERS.get(program);
  const inner = wrapper ? unwrap(wrapper, args.slice(withSubcommand ? 1 : 0)) : [];
  // These are subcommands of the package manager, not the programs of the same name.
  const isOwnSubcommand =
    !withSubcommand && /^(yarn|pnpm) (rm|unlink|install)$/.test(`${program} ${inner[0]?.words?.[0]}`);
  return isOwnSubcommand ? [] : inner;
}

function unwrap(
  { valued, skip = 0, script = "", folder = "", inert = "", joins, packaged }: Wrapper,
  args: string[],
): Inner[] {
  const takesValue = [valued, script, folder].join(" ");
  const options = readOptions(args, takesValue, { leading: true });
  if (options.has(inert)) return [];
  // flock and su also take their options after the first operand.
  const later = skip > 0 ? readOptions(options.operands.slice(1), takesValue, { leading: true }) : undefined;
  const rest = skip === Infinity ? [] : (later ?? options).operands;
  const start = rest.findIndex((word) => !/^(\w+=|-$)/.test(word));
  const words = start < 0 ? [] : rest.slice(start);
  const common = { folders: options.values(folder), environment: rest.slice(0, Math.max(0, start)), packaged };
  const [text] = [...options.values(script), ...(later?.values(script) ?? [])];
  if (text !== undefined) return [{ ...common, script: skip > 0 ? text : [text, ...words].join(" ") }];
  if (joins && /\s/.test(words[0] ?? "")) return [{ ...common, script: words.join(" ") }];
  return words.length > 0 ? [{ ...common, words }] : [];
}

/** Where a shell takes its script from. */
export function scriptSource(args: string[]): { from: "argument" | "stdin" | "file" | "nowhere"; operands: string[] } {
  const normal = args.map((arg) => (/^\+[a-zA-Z]+$/.test(arg) ? `-${arg.slice(1).replace("n", "")}` : arg));
  const options = readOptions(normal, "-o -O --rcfile --init-file", { leading: true });
  const operands = options.operands.slice(options.operands[0] === "-" ? 1 : 0);
  if (options.has("-n --version --help")) return { from: "nowhere", operands };
  if (options.has("-c")) return { from: "argument", operands };
  if (operands[0] === "/dev/stdin") return { from: "stdin", operands: operands.slice(1) };
  return { from: options.has("-s") || operands.length === 0 ? "stdin" : "file", operands };
}

function shell({ args, stdin }: Call, read: (file: string) => string | undefined): Inner[] {
  const { from, operands } = scriptSource(args);
  if (from === "argument") return [{ script: operands[0] ?? "", args: operands.slice(2) }];
  if (from === "stdin") return stdin === undefined ? [] : [{ script: stdin, args: operands, consumesStdin: true }];
  const script = from === "file" ? read(operands[0]!) : undefined;
  return script === undefined ? [] : [{ script, args: operands.slice(1) }];
}

function xargs({ args, stdin }: Call): Inner[] {
  const valued = "-I -J -n -P -L -s -d -E -a --max-args --max-procs --max-lines --max-chars --delimiter --arg-file";
  const options = readOptions(args, valued, { leading: true });
  const input = options.has("-a --arg-file") ? UNKNOWN : (stdin ?? UNKNOWN);
  const [mark = options.has("-i --replace") ? "{}" : undefined] = options.values("-I -J --replace");
  const items = input.split(mark || options.has("-0 --null") ? /[\n\0]/ : /\s+/).filter(Boolean);
  if (options.operands.length === 0) return [];
  if (!mark || items.length === 0) return [{ words: [...options.operands, ...items], consumesStdin: true }];
  return items.map((item) => ({
    words: options.operands.map((word) => word.replaceAll(mark, () => item)),
    consumesStdin: true,
  }));
}

/** Git with global options counts as a wrapper around plain git, so rules and `deny` entries see the subcommand first. */
function git({ name, args }: Call): Inner[] {
  const options = readOptions(args, "-C -c --git-dir --work-tree --namespace --config-env", { leading: true });
  const [subcommand, ...rest] = options.operands;
  if (subcommand === undefined) return [];
  if (options.operands.length < args.length) {
    const folders = options.values("-C --work-tree");
    const [gitDir, workTree] = [options.values("--git-dir"), options.values("--work-tree")];
    const repository = gitDir.length + workTree.length > 0 ? [...options.values("-C"), ...gitDir] : undefined;
    const alias = options
      .values("-c")
      .find((setting) => setting.startsWith(`alias.${subcommand}=`))
      ?.replace(/^[^=]*=/, "");
    if (alias?.startsWith("!")) return [{ script: `${alias.slice(1)} "$@"`, args: rest, folders, repository }];
    return [{ words: [name, ...(alias?.split(/\s+/) ?? [subcommand]), ...rest], folders, repository }];
  }
  if (subcommand === "rebase")
    return readOptions(rest, "-x --exec")
      .values("-x --exec")
      .map((script) => ({ script }));
  if (subcommand === "bisect" && rest[0] === "run") return [{ words: rest.slice(1) }];
  if (subcommand !== "submodule" || !rest.includes("foreach")) return [];
  return unwrap({ joins: true }, rest.slice(rest.indexOf("foreach") + 1));
}
