import { posix } from "node:path";
import { isCode, isInstalledOrCached, isTestFile } from "../../text/file-kinds.ts";
import { type ProtectionRules, fromProject, isUnprotected } from "../tampering/protection-rules.ts";

const RC = String.raw`(?:\.(?:[cm]?[jt]s|jsonc?|ya?ml|toml|ini|cfg))?`;
/** The first group that matches names the tool. `.gitignore` is left out: it decides what a snapshot holds. */
const CONFIG = new RegExp(
  `^(?:${[
    String.raw`(vitest|vite|jest|playwright|cypress|karma|wdio|ava|eslint|prettier|stylelint|babel|nyc|xo|oxlint)(?:[.-][\w-]+)*[.-](?:config|conf|workspace|projects)(?:\.[\w-]+)*\.(?:[cm]?[jt]s|json)`,
    String.raw`\.?(eslint|prettier|stylelint|babel|swc|mocha|nyc|c8|tap|oxlint|markdownlint|npm|yarn|pylint|coverage|shellcheck)rc${RC}`,
    String.raw`\.(eslint|prettier|stylelint|markdownlint|semgrep)ignore|(eslint)-suppressions\.json`,
    String.raw`([tj]sconfig)(?:\.[\w.-]+)?\.json|(biome|deno|pyrightconfig|jasmine|node\.config)\.jsonc?`,
    String.raw`\.?(pytest|tox|mypy|ruff|ty|pyrefly|clippy|rustfmt|nextest|bunfig|golangci|rubocop|staticcheck|pre-commit-config)\.(?:ini|toml|ya?ml|json|conf)`,
    String.raw`\.(flake8|rspec|clang-tidy|clang-format|env\.test)|(phpunit|phpstan|psalm)\.(?:xml|neon)(?:\.dist)?`,
    // Python loads these by itself, or in place of the runner.
    String.raw`(conftest|noxfile|sitecustomize|usercustomize|pytest|unittest)\.py`,
    String.raw`\.?([Jj]ustfile)|(Taskfile)\.ya?ml`,
  ].join("|")})$`,
);
const CONFIG_PATH = /(?:^|\/)(?:\.(cargo)\/config(?:\.toml)?$|(__mocks__)\/)/;
const SET_UP =
  /^(?:(?:vitest|jest|mocha|tests?|global)[._-]?(?:setup|teardown)|setup[._-]?(?:tests?|jest|vitest)|(?:test|spec)[._-]?(?:utils?|helpers?))\.\w+$/i;
const SUPPORT_FOLDER = /(?:^|\/)(?:__(?:snapshots|fixtures|image_snapshots)__|test[_-]?(?:utils?|helpers?|data))\//;
const DATA_FOLDER = /(?:^|\/)(?:fixtures?|mocks|goldens?|cassettes|expected)\//;
const EXPECTED_DATA = /\.(?:snap|ambr|golden|expected|approved)(?:\.\w+)?$|^(?:expected|golden)(?:[._-]|$)/;
const JUDGING_WORD =
  /(?:^|[/._-])(?:(?:run|type)?(?:checks?|tests?)|verify|validate|lint|ci|score|bench(?:mark)?s?|eval(?:uate)?|grade|judge|smoke|accept(?:ance)?|cover(?:age)?|qa|gate|measure|scripts?|tools|hack)(?:[/._-]|$)/i;
const PRODUCT_FOLDER = /(?:^|\/)(?:src|lib|app|pkg|internal)\//;

export const MAKEFILE_NAMES = ["GNUmakefile", "makefile", "Makefile"];
export const isInProductFolder = (path: string) => PRODUCT_FOLDER.test(path);
export const isShellName = (path: string) => /\.(?:sh|bash|zsh)$/.test(path);

/** The tool that a configuration file sets up. */
export function toolOf(path: string): string | undefined {
  return (CONFIG.exec(posix.basename(path)) ?? CONFIG_PATH.exec(path))?.slice(1).find(Boolean);
}

/** A runner, linter or compiler reads it unasked, so a new one can change a verdict. */
export function isConfigName(path: string): boolean {
  return toolOf(path) !== undefined && !isInstalledOrCached(path);
}

/** Data that tests read. A manifest or configuration file in there sets up nothing of the project. */
export function isFixture(path: string): boolean {
  return SUPPORT_FOLDER.test(path) || (DATA_FOLDER.test(path) && (!isCode(path) || !PRODUCT_FOLDER.test(path)));
}

/** By name alone: a test, fixture, snapshot or configuration file. */
export function isYardstickName(rules: ProtectionRules, path: string): boolean {
  const own = fromProject(rules, path);
  if (isInstalledOrCached(own) || isUnprotected(rules, path)) return false;
  const name = posix.basename(own);
  const isExpected = EXPECTED_DATA.test(name) && !isCode(name);
  return isTestFile(own) || isConfigName(own) || isFixture(own) || isExpected || SET_UP.test(name);
}

/** Tells `check.py` and `scripts/all.js` from `app.py`, when a check runs them. Give the path from the project. */
export function isNamedAsJudge(path: string): boolean {
  return JUDGING_WORD.test(path) && !PRODUCT_FOLDER.test(path);
}
