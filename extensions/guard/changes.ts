import { basename } from "node:path";
import { absolute, expandGlob, isFolder } from "./paths.ts";
import { type Call, UNKNOWN, setOf, tableOf } from "./shell/call.ts";
import { readFind } from "./shell/find.ts";
import { type Picker, operandsOf, readOptions, valuesOfFlags } from "./shell/options.ts";

/** The paths that a call changes, as words. */
interface Changes {
  written?: string[];
  /** Deleted or moved away. */
  removed?: string[];
  /** Deleted with all that they hold. */
  swept?: string[];
}

type Reader = (call: Call) => Changes;

function writes(pick: Picker): Reader {
  return ({ args }) => ({ written: pick(args) });
}

const READERS = tableOf<Reader>({
  rm: remove,
  "rimraf, del-cli, trash": ({ args }) => ({ swept: readOptions(args).operands }),
  "unlink, rmdir": ({ args }) => ({ removed: readOptions(args, "-n -s").operands }),
  shred: writes(operandsOf("-n -s")),
  find: ({ args }) => ({ swept: readFind(args).deleted }),
  mv: move,
  "cp, ln": (call) => ({ written: transfer(call).destinations }),
  install: (call) => ({ written: transfer(call, "-m -o -g").destinations }),
  rsync,
  "tee, sponge, chmod, chown, chgrp": writes(operandsOf()),
  touch: writes(operandsOf("-r -d -t --reference --date")),
  truncate: writes(operandsOf("-s -r --size --reference")),
  sed: editInPlace("-e -f --expression --file"),
  perl: editInPlace("-e -E"),
  yq: editInPlace("--from-file"),
  dd: ({ args }) => ({ written: args.filter((arg) => arg.startsWith("of=")).map((arg) => arg.slice(3)) }),
  "curl, sort": writes(valuesOfFlags("-o --output")),
  wget: writes(valuesOfFlags("-O -P --output-document --directory-prefix")),
  unzip: writes(valuesOfFlags("-d")),
  tar: (call) => (isExtraction(call) ? writes(valuesOfFlags("-C --directory"))(call) : {}),
  gzip: ({ args }) =>
    readOptions(args).has("-c -k -l -t --stdout --keep") ? {} : { written: readOptions(args).operands },
  git,
});

const DISK_TOOLS = setOf("mkfs mke2fs mkswap wipefs blkdiscard fdisk sfdisk gdisk sgdisk parted");

export function changesOf(call: Call): Changes {
  if (call.redirect !== undefined) return { written: [call.redirect] };
  if (DISK_TOOLS.has(call.program.split(".")[0]!) && !call.args.includes("-l")) return writes(operandsOf())(call);
  return READERS.get(call.program)?.(call) ?? {};
}

export const isExtraction = ({ args }: Call) => /^(-?[a-z]*x|--extract)/.test(args[0] ?? "");

function remove({ args }: Call): Changes {
  const { operands, has } = readOptions(args);
  if (has("-r -R --recursive")) return { swept: operands };
  // The results of `find` make a recursive delete of a plain one.
  return { removed: operands, swept: operands.filter((word) => /(^|\/)\*\*(\/|$)/.test(word)) };
}

function move(call: Call): Changes {
  const { sources, destinations } = transfer(call);
  return { removed: sources, written: destinations };
}

function transfer({ args, cwd }: Call, valued = ""): { sources: string[]; destinations: string[] } {
  const { operands, values, has } = readOptions(args, `-t --target-directory -S --suffix ${valued}`);
  const [folder] = values("-t --target-directory");
  const sources = folder !== undefined || operands.length === 1 ? operands : operands.slice(0, -1);
  const target = folder ?? (operands.length > 1 ? operands.at(-1)! : ".");
  const isInto = !has("-T --no-target-directory") && (target.endsWith("/") || isFolder(absolute(target, cwd)));
  const names = sources.flatMap((source) => expandGlob(source, cwd)).map((path) => basename(path));
  return { sources, destinations: isInto ? names.map((name) => `${target}/${name}`) : [target] };
}

function rsync(call: Call): Changes {
  const valued = "-e -f --exclude --include --filter --exclude-from";
  const { operands, has } = readOptions(call.args, valued);
  const target = operands.at(-1) ?? UNKNOWN;
  if (has("-n --dry-run") || /^[^/]{2,}:/.test(target)) return {};
  // A source that ends in a slash stands for its contents.
  const written = operands
    .slice(0, -1)
    .map((source) => (source.endsWith("/") ? target : `${target}/${basename(source)}`));
  return call.args.some((arg) => arg.startsWith("--del")) ? { swept: written } : { written };
}

function editInPlace(scriptFlags: string): Reader {
  return ({ args }) => {
    // The letters after -i are a backup suffix, not more flags. BSD sed takes an empty one as a word of its own.
    const words = args.filter(Boolean).map((arg) => arg.replace(/^(-(?![ef])[a-zE0-9]*?i).*/, "$1"));
    const { operands, has } = readOptions(words, `${scriptFlags} -M -I`);
    return has("-i --in-place --inplace") ? { written: operands.slice(has(scriptFlags) ? 0 : 1) } : {};
  };
}

function git(call: Call): Changes {
  const [subcommand, ...args] = call.args;
  const { operands, has } = readOptions(args, "-s --source -b -B");
  if (subcommand === "mv") return move({ ...call, args });
  if (subcommand === "rm" && !has("--cached -n --dry-run")) return { removed: operands };
  if (subcommand === "checkout" || (subcommand === "restore" && restoresFiles(args))) return { written: operands };
  return {};
}

/** False when `git restore` changes only the index. */
export function restoresFiles(args: string[]): boolean {
  const { has } = readOptions(args, "-s --source");
  return !has("-S --staged") || has("-W --worktree");
}
