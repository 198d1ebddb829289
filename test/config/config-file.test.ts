import { expect, test } from "vitest";
import { CONFIG_KEYS, readConfig } from "../../extensions/config/config-file.ts";
import { parseLoopLine } from "../../extensions/config/loop-line.ts";
import { DEFAULTS, withFlags } from "../../extensions/config/options.ts";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { scratch } from "../support/scratch.ts";

const FILE = ".ralph/config.toml";
const BACKSLASH = "Write / in a path, or put single quotes (') around text with a backslash.";
const read = (content) => readConfig(scratch({ [FILE]: content }).dir);

const EVERY_KEY = `maxIterations = 25
checks = ["npm test", 'tsc']
promise = "TERMINÉ"
tasks = "plan.md"
maxCost = 2.5
maxTokens = "2m"
maxTime = "8h"
timeout = "20m"
checkTimeout = "90s"
maxWait = 0
maxLimitWait = "6h"
fallback = "spare"
escalate = "strong"
protect = ["db/**"]
unprotect = "test/old"
guard = "Strict"
allow = ["sudo apt"]
deny = ["git push"]
fresh = true
strikes = false
commit = true
requireVerified = true
review = "big"
setup = "npm ci"
sandbox = true
sandboxAllow = ["~/data:ro", "NPM_TOKEN"]
parallel = 4
parallelChecks = true
plansDir = "plans"

[qa]
enabled = true
judge = true
test = "npm test"
start = "npm start"
url = "http://localhost:3000"
browser = "chromium"

[hooks]
ralph_start = """
echo 5€
echo two"""
ralph_loop_start = ""
ralph_loop_end = "c"
ralph_complete = "d"
ralph_max_iterations = "e"
ralph_end = "f"
`;

test("with no file, or an empty one, the defaults hold", () => {
  const limits = { maxIterations: 10, timeout: 3_600_000, checkTimeout: 600_000 };
  expect(readConfig(scratch().dir)).toMatchObject({ settings: { ...limits, strikes: true }, warnings: [] });
  expect(read("").settings).toEqual(DEFAULTS);
  read("").settings.checks.push("changed");
  expect(DEFAULTS.checks).toEqual([]);
});

test("every key is read", () => {
  for (const key of CONFIG_KEYS) expect(EVERY_KEY).toContain(`${key.split(".").at(-1)} = `);
  expect(read(EVERY_KEY)).toEqual({
    warnings: [],
    settings: {
      maxIterations: 25,
      checks: ["npm test", "tsc"],
      promise: "TERMINÉ",
      tasks: "plan.md",
      setup: "npm ci",
      sandbox: true,
      sandboxAllow: ["~/data:ro", "NPM_TOKEN"],
      parallel: 4,
      parallelChecks: true,
      plansDir: "plans",
      maxCost: 2.5,
      maxTokens: 2e6,
      maxTime: 28_800_000,
      timeout: 1_200_000,
      checkTimeout: 90_000,
      maxWait: 0,
      maxLimitWait: 21_600_000,
      fallback: "spare",
      escalate: "strong",
      protect: ["db/**"],
      unprotect: ["test/old"],
      guard: "strict",
      allow: ["sudo apt"],
      deny: ["git push"],
      fresh: true,
      strikes: false,
      commit: true,
      requireVerified: true,
      review: "big",
      minimize: false,
      qa: {
        enabled: true,
        judge: true,
        test: "npm test",
        start: "npm start",
        url: "http://localhost:3000",
        browser: "chromium",
      },
      hooks: {
        ralph_start: "echo 5€\necho two",
        ralph_loop_start: "",
        ralph_loop_end: "c",
        ralph_complete: "d",
        ralph_max_iterations: "e",
        ralph_end: "f",
      },
    },
  });
});

test.each([
  ["a BOM", `\ufeff${EVERY_KEY}`],
  ["CRLF", EVERY_KEY.replaceAll("\n", "\r\n")],
  ["CR", EVERY_KEY.replaceAll("\n", "\r")],
  ["no last newline", EVERY_KEY.trimEnd()],
  ["Windows-1252", Buffer.from(EVERY_KEY.replace("€", "\x80"), "latin1")],
  ["UTF-16LE and CRLF", Buffer.from(`\ufeff${EVERY_KEY.replaceAll("\n", "\r\n")}`, "utf16le")],
  ["UTF-16BE", Buffer.from(EVERY_KEY, "utf16le").swap16()],
])("a file with %s reads like a clean one", (_, content) => expect(read(content)).toEqual(read(EVERY_KEY)));

test.each([
  ["\nmaxIterations = 0", "2: maxIterations needs a whole number from 1 to 1000, not 0."],
  ["maxIterations = inf", "1: maxIterations needs a whole number from 1 to 1000, not Infinity."],
  ["# timeout\ntimeout = 60", "2: timeout needs a time with a unit, such as 90s, 20m or 1h30m (24d at most), not 60."],
  ["maxCost = -1", "1: maxCost needs an amount of dollars above 0, such as 5 or 0.50, not -1."],
  ['strikes = "no"', '1: strikes needs true or false, not "no".'],
  ['checks = [\n"a",\n"",\n]\n# checks', '1: checks needs a list, each item a command in quotes, not ["a",""].'],
  [
    String.raw`protect = ["src\tests"]`,
    String.raw`1: protect needs a list, each item a file pattern in quotes, not ["src\tests"]. ${BACKSLASH}`,
  ],
  [
    String.raw`tasks = "docs\next.md"`,
    String.raw`1: tasks needs true, false or a path, not "docs\next.md". ${BACKSLASH}`,
  ],
  ["tasks = 3", "1: tasks needs true, false or a path, not 3."],
  ["qa = true", "1: qa needs a [qa] table, not true."],
  ["[[hooks]]", "1: hooks needs a [hooks] table, not [{}]."],
  ["fresh = true\nqa.url = 80", "2: qa.url needs text in quotes, not 80."],
  ["\nqa = { judge = 1 }", "2: qa.judge needs true or false, not 1."],
  ['[hooks]\nralph_end = """\nurl=1\n"""\n[qa]\nurl = 1\ntest = "url"', "6: qa.url needs text in quotes, not 1."],
])("%j is refused with its line", (content, message) => {
  expect(() => read(content)).toThrow(new Refusal(`${FILE}:${message}`));
});

test.each([
  ["timeout = 20m", 'Text needs quotes, as in timeout = "20m".'],
  ["guard = strict # careful", 'Text needs quotes, as in guard = "strict".'],
  ["commit = True", "Write true or false, in lower case."],
  ["maxCost = 2,50", "Write a number with no commas, and with a point before its decimals."],
  ["maxIterations =\u00a05", "The line holds an invisible character, U+00A0. Type it again."],
  ["checks = [“npm test”]", 'Use straight quotes (") in place of curly ones.'],
  ["```toml", "Remove this Markdown fence."],
  ["maxIterations: 5", "Write = in place of the colon."],
  [String.raw`plansDir = "docs\plans"`, BACKSLASH],
])("broken TOML, %j, is refused with a remedy", (line, remedy) => {
  const broken = () => read(`fresh = true\n${line}\n`);
  expect(broken).toThrow(/^\.ralph\/config\.toml:2: Invalid TOML[^\n]*$/);
  expect(broken).toThrow(remedy);
});

test("a key that is set twice gets no remedy meant for something else", () => {
  expect(() => read("fresh = true\nfresh = false")).toThrow(/^\.ralph\/config\.toml:2: [^.]*redefine[^.]*\.$/);
});

test("a folder in the file's place is refused", () => {
  expect(() => readConfig(scratch({ [`${FILE}/x`]: "" }).dir)).toThrow(/^Cannot read .* is not a file\.$/);
});

test.each([
  ["max_iterations = 3", "1: unknown key max_iterations. The nearest known key is maxIterations."],
  ["\n[hook]\nx = 1", "2: unknown key hook. The nearest known key is hooks."],
  ['[qa]\nuri = ""', "2: unknown key qa.uri. The nearest known key is url."],
  ["[hooks]\nmaxCost = 5", "2: unknown key hooks.maxCost. Move it above the first [table]."],
  ['ralph_end = "x"', "1: unknown key ralph_end. Move it below [hooks]."],
  ['until = "make"', "1: unknown key until. It is only a flag: --until."],
])("%j gets a warning and changes nothing", (content, warning) => {
  expect(read(content)).toEqual({ settings: DEFAULTS, warnings: [`${FILE}:${warning}`] });
});

test("a [qa] value that was left blank is unset", () => {
  expect(read('[qa]\nurl = ""\nstart = " "\ntest = "make"').settings.qa).toEqual({ test: "make" });
});

test("the keys of other tools pass in silence", () => {
  const keys = ["tui", "debug", "verbose", "showUsage", "yolo", "transportLog"].map((key) => `${key} = true\n`);
  expect(read(`adapter = "claude"\n${keys.join("")}`)).toEqual({ settings: DEFAULTS, warnings: [] });
});

test("flags beat the file, but patterns add up and a bare --tasks keeps the list", () => {
  const { settings } = read(EVERY_KEY);
  const { flags } = parseLoopLine("--max 3 --check pytest --protect a --unprotect b --tasks --no-qa --guard off");
  expect(withFlags(settings, flags)).toEqual({
    ...settings,
    maxIterations: 3,
    checks: ["pytest"],
    protect: ["db/**", "a"],
    unprotect: ["test/old", "b"],
    guard: "off",
    qa: { ...settings.qa, enabled: false },
  });
  expect(withFlags(read("tasks = false").settings, { tasks: true }).tasks).toBe(true);
});

test.each(['"yes"', "1", "[true]", "{ level = 2 }"])("a new key that holds %s only warns", (value) => {
  const { settings, warnings } = read(`commit = true\nrequireVerified = ${value}`);
  expect(settings).toEqual({ ...DEFAULTS, commit: true });
  expect(warnings).toEqual([expect.stringMatching(/toml:2: requireVerified needs true or false, .* ignored/)]);
});
