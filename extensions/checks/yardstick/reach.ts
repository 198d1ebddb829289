import { posix } from "node:path";
import picomatch from "picomatch";
import { isInstalledOrCached } from "../../text/file-kinds.ts";
import { calledScripts, parseManifest } from "../tampering/package-scripts.ts";
import { type ProtectionRules, fromProject } from "../tampering/protection-rules.ts";
import { findScriptCalls, splitCommands } from "../tampering/script-calls.ts";
import { type MakeEntry, type MakeUse, expand, followGoals, parseMakefile } from "./makefile.ts";
import { MAKEFILE_NAMES, isConfigName, isInProductFolder, isNamedAsJudge, isShellName } from "./names.ts";

/** The files of the original snapshot. */
export interface OriginalFiles {
  paths: ReadonlySet<string>;
  text(path: string): Promise<string | undefined>;
}

/** What the checks run, found by reading the original files. */
export interface Reach {
  /** Scripts, tests and configuration that belong to the yardstick whole. */
  files: Set<string>;
  /** Every word of a command as a path, whether or not there is such a file. */
  named: Set<string>;
  packageScripts: Map<string, string[]>;
  makefiles: Map<string, MakeUse>;
  /** Absent files that Make would read in place of the project's Makefile. */
  shadows: Set<string>;
}

const SHELL = /^(?:(?:ba|da|z)?sh|source|\.)$/;
const INTERPRETER = /^(?:node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|pwsh)$/;
const WRAPPER =
  /^(?:\w+=.*|-.*|[\d.]+[smh]?|[{!]|if|then|else|do|env|exec|time|timeout|nice|npx|cross-env|uv|poetry|run)$/;
const TEST_RUNNER = /^(?:pytest|mocha|ava|tap|bats|rspec|--test)$/;
const TOOL = /^(?:pytest|unittest|vitest|jest|mocha|ava|bats|rspec|playwright|eslint|tsc|ruff|mypy|flake8|pylint)$/;
const RUNS_CHECKS =
  /\b(?:pytest|unittest|vitest|jest|mocha|bats|rspec|ctest|eslint|tsc|ruff|mypy|diff|cmp)\b|\s--test\b|\b(?:go|cargo|make)\s+(?:test|check|lint|vet|clippy|nextest)\b|\b(?:npm|pnpm|yarn|bun)\s+(?:test|lint|run\s+(?!start|dev|serve|build)\w)/;
const CONFIG_OPTION =
  /^--(?:config(?:-?file)?|rcfile|project|require|import|loader|setup\w*|ignore-path|test-reporter|test-global-setup)$/i;

/** `configs` are the files that tools read unasked. */
export async function reachOf(
  original: OriginalFiles,
  rules: ProtectionRules,
  commands: readonly string[],
  configs: readonly string[],
): Promise<Reach> {
  const reach: Reach = {
    files: new Set(),
    named: new Set(),
    packageScripts: new Map(),
    makefiles: new Map(),
    shadows: new Set(),
  };
  const manifests = [...original.paths].filter(
    (path) => /(?:^|\/)package\.json$/.test(path) && !isInstalledOrCached(path),
  );
  const manifest = async (path: string) => parseManifest(Buffer.from((await original.text(path)) ?? ""));
  const followed = new Set<string>();

  async function followLine(line: string, start: string): Promise<void> {
    const key = `${posix.join(start, "/")}\0${line}`;
    // A script that changes folder and runs itself would never end.
    if (followed.has(key) || start.length > 500) return;
    followed.add(key);
    for (const [path, scripts] of await calledScripts(findScriptCalls(line, start), manifests, manifest)) {
      reach.packageScripts.set(path, [...(reach.packageScripts.get(path) ?? []), ...scripts.keys()]);
      for (const text of scripts.values()) await followLine(text ?? "", posix.dirname(path));
    }
    for (const { words, folder } of splitCommands(line, start)) await followCommand(words, folder);
  }

  async function followCommand(written: string[], folder: string): Promise<void> {
    const words = written.flatMap((word) => (/^--[\w-]+=/.test(word) ? word.split(/=(.*)/s, 2) : [word]));
    const pathOf = (word: string) => posix.join(folder, word.replace(/^\$\{?\w+\}?\//, "")).replace(/\/$/, "");
    const [program = "", ...args] = words.slice(
      Math.max(
        0,
        words.findIndex((word) => !WRAPPER.test(word)),
      ),
    );
    const name = posix.basename(program);
    for (const word of words) reach.named.add(pathOf(word));
    if (/^g?make$/.test(name)) return followMake(args, folder);

    const isTool = words.some((word) => TOOL.test(posix.basename(word)));
    const runsTests =
      words.some((word) => TEST_RUNNER.test(posix.basename(word))) && !words.includes("--doctest-modules");
    for (const [index, word] of args.entries()) {
      const option = args[index - 1] ?? "";
      const isConfig =
        CONFIG_OPTION.test(option) || (isTool && /^-[cpr]$/.test(option)) || (name === "node" && option === "-r");
      const isTest = runsTests && !word.startsWith("-") && (!option.startsWith("-") || option === "--test");
      if (SHELL.test(name) && /^-\w*c$/.test(option)) await followLine(word, folder);
      else if (isConfig || isTest) for (const path of matching(pathOf(word))) reach.files.add(path);
    }

    const isInterpreted = SHELL.test(name) || INTERPRETER.test(name);
    const operands = args.flatMap((word, index) =>
      args[index - 1] === "-m" ? `${word.replaceAll(".", "/")}.py` : word,
    );
    const script = (isInterpreted ? operands : [program])
      .map(pathOf)
      .find((path) => original.paths.has(path) && !reach.files.has(path));
    if (script) await followScript(script, folder, SHELL.test(name));
  }

  function matching(pattern: string): string[] {
    if (!pattern.includes("*")) return original.paths.has(pattern) ? [pattern] : [];
    const isMatch = picomatch(pattern);
    return [...original.paths].filter((path) => isMatch(path));
  }

  /** A check may also run the product, so a script judges only if its name or its content says so. */
  async function followScript(path: string, folder: string, isRunByShell: boolean): Promise<void> {
    const text = (await original.text(path)) ?? "";
    const isShell = isRunByShell || isShellName(path) || /^#!.*\b(?:ba|da|z)?sh\b/.test(text);
    const code = isShell ? text.replace(/^\s*#.*/gm, "") : "";
    if (!isNamedAsJudge(fromProject(rules, path)) && !RUNS_CHECKS.test(code)) return;
    reach.files.add(path);
    // Scripts find their neighbours from their own place, and often change to a folder that only a shell can work out.
    const plain = code.replace(/\$\(dirname [^)]*\)|\$\{0%\/\*\}/g, ".").replace(/^\s*cd\s.*[$.]["/]*\s*$/gm, "");
    for (const start of new Set([folder, posix.dirname(path)])) await followLine(plain, start);
  }

  async function followMake(args: string[], start: string): Promise<void> {
    let folder = start;
    let file: string | undefined;
    const goals: string[] = [];
    const rest = args.flatMap((arg) => (/^-[Cf]./.test(arg) ? [arg.slice(0, 2), arg.slice(2)] : [arg]));
    for (let arg; (arg = rest.shift()) !== undefined;) {
      if (/^(?:-C|--directory)$/.test(arg)) folder = posix.join(folder, rest.shift() ?? ".");
      else if (/^(?:-f|--file|--makefile)$/.test(arg)) file = rest.shift();
      else if (!/^-|^\d+$|[=<>]/.test(arg)) goals.push(arg);
    }
    const candidates = (file ? [file] : MAKEFILE_NAMES).map((name) => posix.join(folder, name));
    const found = candidates.findIndex((path) => original.paths.has(path));
    if (found < 0) return;
    for (const path of candidates.slice(0, found)) reach.shadows.add(path);
    const paths = new Set([candidates[found]!]);
    const use = reach.makefiles.get(candidates[found]!) ?? {
      targets: new Set(),
      variables: new Set(),
      usesDefault: false,
    };
    const entries: MakeEntry[] = [];
    for (const path of paths) {
      reach.makefiles.set(path, use);
      const own = parseMakefile((await original.text(path)) ?? "");
      entries.push(...own);
      for (const { value } of own.filter(({ kind, value }) => kind === "directive" && /^[-s]?include\s/.test(value)))
        for (const word of expand(entries, value).split(/\s+/).slice(1))
          for (const included of matching(posix.join(folder, word))) paths.add(included);
    }
    for (const line of followGoals(entries, goals, use)) await followLine(line, folder);
  }

  for (const command of commands) await followLine(command, rules.prefix || ".");
  const loaded = new Set([...configs, ...reach.files]);
  for (const path of loaded) {
    const references = referencesOf(path, (await original.text(path)) ?? "", (other) => fromProject(rules, other));
    for (const other of references.filter((reference) => original.paths.has(reference))) {
      reach.files.add(other);
      loaded.add(other);
    }
  }
  return reach;
}

const IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.{1,2}\/[^"'\n]+)["']/g;
const PYTHON_IMPORT = /^\s*(?:from|import)\s+\.?(\w[\w.]*)/gm;
const SET_UP_KEY =
  /\b(?:extends?|require|setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|runner)["']?\s*[:=]\s*(\[[^\]]{0,2000}\]|.*)/g;
const ENDINGS = ["", ".js", ".ts", ".mjs", ".cjs", ".json"];

const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]!);

/**
 * The paths, present or not, that a configuration file or a check's script may load as more of the yardstick. Both also
 * load the product, so an import counts by its name. `own` gives a path from the project.
 */
function referencesOf(path: string, text: string, own: (path: string) => string): string[] {
  const resolve = (name: string) => {
    const target = posix.join(posix.dirname(path), name.replace("<rootDir>", "."));
    return [...ENDINGS.map((ending) => target + ending), target.replace(/js$/, "ts")];
  };
  if (path.endsWith(".py")) {
    const modules = captured(text, PYTHON_IMPORT).map((name) => `${name.replaceAll(".", "/")}.py`);
    return modules.flatMap(resolve).filter((target) => isNamedAsJudge(own(target)));
  }
  const imported = captured(text, IMPORT).flatMap(resolve);
  if (!isConfigName(path) && !path.endsWith(".json")) return imported.filter((target) => isNamedAsJudge(own(target)));
  const setUp = captured(text, SET_UP_KEY).flatMap((value) => captured(value, /["']([^"'\n]+)["']/g));
  const isProduct = (target: string) => isInProductFolder(own(target)) || posix.basename(target) === "package.json";
  return [...setUp.flatMap(resolve), ...imported.filter((target) => !isProduct(target))];
}
