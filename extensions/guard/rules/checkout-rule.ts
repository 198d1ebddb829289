// Keeps an agent that works in a copy from writing to the user's checkout.
import { isWithin } from "../../system/given-path.ts";
import { changesOf, isExtraction } from "../changes.ts";
import { type Places, targetsOf } from "../places.ts";
import { type Call, readable, setOf, tableOf } from "../shell/call.ts";
import { type Picker, operandsOf, valuesOfFlags } from "../shell/options.ts";
import { gitOnlyReads, gitOptions } from "./git-reading.ts";
import type { Rule } from "./rule.ts";

/** These write nothing, or only to paths among their words, so the folder that they run in does not matter. */
const HARMLESS_ANYWHERE = setOf(`
  cd pushd popd pwd echo printf test [ true false : exit return export set unset local declare read eval sleep date
  env printenv which type command ls tree stat file du df wc cat tac head tail less more nl od xxd hexdump strings base64
  grep egrep fgrep rg ag fd find diff cmp comm cut tr uniq paste column awk jq basename dirname realpath readlink mktemp
  md5sum sha1sum sha256sum shasum cksum zcat cp mv ln rm rmdir unlink mkdir touch tee sed sort yq chmod rsync dd`);

function operandsWith(word: RegExp): Picker {
  return (args) => (args.some((arg) => word.test(arg)) ? operandsOf("-c --config --ignore-path")(args) : []);
}

/** Beyond `changesOf`: the folder that a tool is told to work in, and the files that it is told to rewrite. */
const WORKED_ON = tableOf<Picker>({
  mkdir: operandsOf("-m --mode"),
  "npm, pnpm, yarn, bun": valuesOfFlags("-C --prefix --dir --cwd"),
  "make, ninja, go, poetry, uv": valuesOfFlags("-C --directory --project"),
  cargo: valuesOfFlags("--manifest-path --target-dir"),
  cmake: valuesOfFlags("-B --build"),
  patch: (args) => [
    ...valuesOfFlags("-d --directory -o --output")(args),
    ...operandsOf("-d -o -p -i -r")(args).slice(0, 1),
  ],
  "prettier, eslint, biome, stylelint, gofmt, ruff, clang-format": operandsWith(/^(--write|--fix|-w|-i|format)$/),
  "black, isort, rustfmt": operandsOf("--config"),
});

function namedByGit(call: Call): string[] {
  const [subcommand, ...args] = call.args;
  const { operands: given, values } = gitOptions(call);
  if (subcommand === "config") return gitOnlyReads(call) ? [] : values("-f --file");
  if (subcommand === "init") return given.length > 0 ? given : ["."];
  if (subcommand === "clone") return [operandsOf("-b --branch --depth -o --origin -c --config")(args)[1] ?? "."];
  if (subcommand === "archive") return valuesOfFlags("-o --output")(args);
  return values("--output");
}

/** The paths, with links followed, that the call's own words tell it to change. Each comes with its word. */
export function pathsChanged(call: Call): { word: string; path: string; isRemoved: boolean }[] {
  const { written = [], removed = [], swept = [] } = changesOf(call);
  const workedOn = call.program === "git" ? namedByGit(call) : (WORKED_ON.get(call.program)?.(call.args) ?? []);
  const follow = (word: string, removes: boolean) =>
    targetsOf(word, call.cwd, !removes).map(({ path, partial }) => ({ word, path, isRemoved: removes && !partial }));
  return [
    ...[...written, ...workedOn].flatMap((word) => follow(word, false)),
    ...[...removed, ...swept].flatMap((word) => follow(word, true)),
  ];
}

/** The folders in which the call may change anything at all. */
function foldersAtRisk(call: Call): string[] {
  const { name, program, cwd, packaged, isWrapper, repository, workTree } = call;
  if (program === "git") {
    if (gitOnlyReads(call) || /^(init|clone)$/.test(call.args[0]!)) return [];
    return [repository?.replace(/[\\/]\.git[\\/]?$/, "") ?? cwd, workTree ?? cwd];
  }
  const isPacking = program === "tar" && (!isExtraction(call) || pathsChanged(call).length > 0);
  // `yarn test` looks like a wrapper around the shell's `test`.
  return name === "" || isWrapper || isPacking || (HARMLESS_ANYWHERE.has(program) && !packaged) ? [] : [cwd];
}

/** Each word of the call that leads to a checkout, with the path that the agent should use for it. */
function trespasses(call: Call, { sharing, root }: Places): { word: string; twin: string }[] {
  if (!sharing) return [];
  const named = pathsChanged(call).map(({ word, path, isRemoved }) => {
    const takesCheckout = isRemoved && sharing.checkouts.some((top) => isWithin(path, top));
    return { word, twin: sharing.twinOf(path) ?? (takesCheckout ? root : undefined) };
  });
  const folders = foldersAtRisk(call).flatMap((word) =>
    targetsOf(word, call.cwd, true).map(({ path }) => ({
      word,
      twin: sharing.isSharedGitFile(path) ? root : sharing.twinOf(path),
    })),
  );
  return [...named, ...folders].flatMap(({ word, twin }) => (twin ? [{ word, twin }] : []));
}

export const useTheCopy = (twin: string) =>
  `You work in a copy of the project, and only what you do there counts. Use ${readable(twin)} instead.`;

export const CHECKOUT_WRITE: Rule = {
  name: "checkout-write",
  reason: "can change the user's checkout, or another copy of it",
  instead: "Use the same path in your own copy of the project.",
  insteadOf: (call, places, target) => useTheCopy(trespasses(call, places).find(({ word }) => word === target)!.twin),
  blocks: (call, places) => trespasses(call, places).map(({ word }) => word),
};
