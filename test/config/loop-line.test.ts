import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseLoopArguments, parseLoopLine } from "../../extensions/config/loop-line.ts";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { readPrompt } from "../../extensions/prompt/read-prompt.ts";
import { scratch } from "../support/scratch.ts";

const AS_PROMPT = "To keep it in the prompt, put quotes around the prompt or -- before it.";
const COUNT = "a whole number from 1 to 1000";
const TIME = "a time with a unit, such as 90s, 20m or 1h30m (24d at most)";
const TOKENS = "a number of tokens above 0, such as 500k or 2m";
const OPEN_QUOTE = `is not closed where its value ends. Use ' around a value that holds ", or write \\".`;
const twoWays = (words, remedy) => `"${words}" can be read two ways. ${remedy} ${AS_PROMPT}`;
const split = (flag, command) => twoWays(`${flag} ${command}`, `Put quotes around the command: ${flag} "${command}".`);
const SEEDED = { seed: 1, numRuns: 500 };

const textOf = ({ prompt }) => prompt?.text;

function refusalOf(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

describe("a line means the same in Pi and in a terminal", () => {
  const bothWays = (line) => [() => parseLoopLine(line), () => parseLoopArguments(line.split(" "))];

  test.each([
    ["--max-iterations 7 Port the parser", "Port the parser", { maxIterations: 7 }],
    ["Port the parser --completion-promise=PORTED", "Port the parser", { promise: "PORTED" }],
    ["Get cargo --offline to build", "Get cargo --offline to build", {}],
    ["Say what --timeout does to a hook", "Say what --timeout does to a hook", {}],
    ["--fresh -- Satisfy black --check app", "Satisfy black --check app", { fresh: true }],
    ["pause the video on blur", "pause the video on blur", {}],
  ])("%s", (line, text, flags) => {
    for (const parse of bothWays(line)) expect([textOf(parse()), parse().flags]).toEqual([text, flags]);
  });

  test.each([
    ["Satisfy black --check app", twoWays("--check app", "For the loop's check, write --check=app.")],
    ["--attempts 0 Port it", `--attempts needs ${COUNT}, not "0".`],
    ["--max many Port it", `--max needs ${COUNT}, not "many".`],
    ["--untill make Port it", `Unknown flag --untill. Did you mean --until? ${AS_PROMPT}`],
    ["--timeout 45 Port it", `--timeout needs ${TIME}, not "45".`],
    ["--max-tokens 500.000 Port it", `--max-tokens needs ${TOKENS}, not "500.000".`],
    ["@jobs/port.md", "The prompt file jobs/port.md does not exist."],
  ])("%s is refused", (line, message) => {
    const { dir } = scratch();
    for (const parse of bothWays(line)) expect(refusalOf(() => readPrompt(dir, parse().prompt))).toBe(message);
  });
});

describe("a line typed in Pi", () => {
  test.each([
    ["--max-cost $0.50 --max-tokens 1.5m --max-time 1h30m", { maxCost: 0.5, maxTokens: 1_500_000, maxTime: 5_400_000 }],
    ["--timeout 20m --check-timeout=90s --max-wait 0", { timeout: 1_200_000, checkTimeout: 90_000, maxWait: 0 }],
    [`--check "npm test" --check='tsc -p .' --check=pytest`, { checks: ["npm test", "tsc -p .", "pytest"] }],
    [String.raw`--until "grep \"a b\" out"`, { until: 'grep "a b" out' }],
    [`--until 'echo "$HOME" --max 3'`, { until: 'echo "$HOME" --max 3' }],
    [
      "--protect *.lock --protect db/** --unprotect test/old",
      { protect: ["*.lock", "db/**"], unprotect: ["test/old"] },
    ],
    ["--attempts 5 --score ./size.sh --minimize", { attempts: 5, score: "./size.sh", minimize: true }],
    ["--fresh --no-strikes --commit --guard OFF", { fresh: true, strikes: false, commit: true, guard: "off" }],
    ["--tasks --qa", { tasks: true, qa: { enabled: true } }],
    ['--tasks="my plan.md" --no-qa', { tasks: "my plan.md", qa: { enabled: false } }],
    ["--score “du -s dist”", { score: "du -s dist" }],
    ["--promise ‘ALL DONE’", { promise: "ALL DONE" }],
    ["--max 3 --max-iterations=3", { maxIterations: 3 }],
    ["—max 3 –max-cost=2", { maxIterations: 3, maxCost: 2 }],
  ])("%s, before or after the prompt", (given, flags) => {
    for (const line of [`${given} Fix it`, `Fix it ${given}`, `"Fix it"\n${given}`, `${given} -- Fix it`]) {
      expect(parseLoopLine(line).flags, line).toEqual(flags);
      expect(textOf(parseLoopLine(line)), line).toBe("Fix it");
    }
  });

  test.each([
    "Line one\n\n  - two\t$(three) `four`",
    '"Quoted" and "quoted again"',
    "'tis the agent's job",
    'Rename "--max 3"',
    "Run `prettier --check src`",
    "Run `eslint --max 3 .` and `x --fresh`",
    "Make prettier --check src/a src/b pass",
    "Make it pass prettier --check --write",
    "Make it pass eslint --max-warnings 0",
    "Explain npm test -- --max 3 --fresh",
    "- a list\n- of jobs",
    "—and then tidy up",
    "@alice wants @bob's tests fixed",
    "/review src --strict",
    "@",
  ])("%j is all prompt", (line) => {
    expect(parseLoopLine(line)).toMatchObject({ prompt: { text: line } });
    expect(parseLoopLine(line).flags).toEqual({});
  });

  test.each([
    ["", undefined],
    ['--tasks ""', undefined],
    ["--max 3 --", undefined],
    ["@PROMPT.md --check pytest", { file: "PROMPT.md" }],
    ['--max 2 @"my job.md"', { file: "my job.md" }],
    ['"@PROMPT.md"', { text: "@PROMPT.md", literal: true }],
    ["/review src", { text: "/review src", literal: false }],
    ["-- /etc/hosts is wrong --max 3", { text: "/etc/hosts is wrong --max 3", literal: true }],
    ["--until make Fix it", { text: "Fix it", literal: false }],
  ])("the prompt of %j", (line, prompt) => expect(parseLoopLine(line).prompt).toEqual(prompt));

  test.each([
    ["--max", `--max needs ${COUNT}.`],
    ["--max=1001 Go", `--max needs ${COUNT}, not "1001".`],
    ["--max -1 Go", `--max needs ${COUNT}, not "-1".`],
    ["Go --max 2.5", `--max needs ${COUNT}, not "2.5". ${AS_PROMPT}`],
    ["--max \x1b[2Jx Go", `--max needs ${COUNT}, not "x".`],
    ["--timeout 25d Go", `--timeout needs ${TIME}, not "25d".`],
    ["--timeout 0 Go", `--timeout needs ${TIME}, not "0".`],
    ["--max-cost 0,50 Go", '--max-cost needs an amount of dollars above 0, such as 5 or 0.50, not "0,50".'],
    ["--max-tokens 0 Go", `--max-tokens needs ${TOKENS}, not "0".`],
    ["--guard on Go", '--guard needs standard, strict or off, not "on".'],
    [
      "--promise blocked Go",
      '--promise needs a word or phrase on one line, other than BLOCKED and without < or >, not "blocked".',
    ],
    ['--check "" Go', '--check needs a command, not "".'],
    ["--until --mx 3 Go", "--until needs a command."],
    ["--fresh=no Go", "--fresh takes no value."],
    ["--max 3 Go --max 4", `--max contradicts an earlier flag. Give it once. ${AS_PROMPT}`],
    ["--qa --no-qa Go", "--no-qa contradicts an earlier flag. Give it once."],
    ['--check "npm test Go', `The quote after --check ${OPEN_QUOTE}`],
    ['--check="npm test Go', `The quote after --check ${OPEN_QUOTE}`],
    ['Fix it --until "npm run test', `The quote after --until ${OPEN_QUOTE}`],
    ["--agent claude Go", `--agent works only with ralph loop in a terminal. ${AS_PROMPT}`],
    ['"Fix it" --comit', `Unknown flag --comit. Did you mean --commit? ${AS_PROMPT}`],
    ["Fix it --max 3 --max-cots 5", `Unknown flag --max-cots. Did you mean --max-cost? ${AS_PROMPT}`],
    ["--until npm test Fix it", split("--until", "npm test")],
    ["--until=npm test Fix it", split("--until", "npm test")],
    ["Fix it --check cargo test", split("--check", "cargo test")],
    ["--check pytest -q Fix it", split("--check", "pytest -q")],
    ["Fix it --until pytest tests/unit", split("--until", "pytest tests/unit")],
    ["--tasks plan.md", twoWays("--tasks plan.md", "To name the list, write --tasks=plan.md.")],
    ["Do it --tasks plan.md", twoWays("--tasks plan.md", "To name the list, write --tasks=plan.md.")],
    ["@job.md --max 3 now", twoWays("--max ... now", "Put flags before the prompt or last in the line.")],
    ["Fix npm test -- --watch --max 3", twoWays("-- ... --max", "Put the loop's flags before the prompt.")],
  ])("%j is refused", (line, message) => expect(refusalOf(() => parseLoopLine(line))).toBe(message));
});

describe("arguments that a shell has split", () => {
  test.each([
    [["Fix it", "--check", "pytest"], { checks: ["pytest"] }, { text: "Fix it", literal: true }],
    [["Go", "--check", "true"], { checks: ["true"] }, { text: "Go", literal: false }],
    [["Fix", "it", "--until", "npm test"], { until: "npm test" }, { text: "Fix it", literal: false }],
    [["--check", '"$CI"/run', "Go"], { checks: ['"$CI"/run'] }, { text: "Go", literal: false }],
    [["--agent", "claude -p", "--bash"], { agent: "claude -p", bash: true }, undefined],
    [["--model=a/b", "@my job.md"], { model: "a/b" }, { file: "my job.md" }],
    [["@alice wants it fixed"], {}, { text: "@alice wants it fixed", literal: true }],
    [["--max 3 is ignored; fix that"], {}, { text: "--max 3 is ignored; fix that", literal: true }],
    [["--", "--max", "3"], {}, { text: "--max 3", literal: true }],
  ])("%j", (args, flags, prompt) => expect(parseLoopArguments(args)).toEqual({ flags, prompt }));

  test("a command that lost its quotes is refused", () => {
    expect(refusalOf(() => parseLoopArguments(["--until", "npm", "test", "Fix it"]))).toBe(
      split("--until", "npm test"),
    );
  });
});

describe("properties", () => {
  const joined = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 25 }).map((parts) => parts.join(""));
  const SYNTAX = [" ", " ", "\n", "\t", '"', "'", "“", "”", "\\", "$x", "`", "(", "=", "@", "a", "3", "é😀"];
  const FLAGS = [" --max ", " --check ", " --until=", " --tasks", " --fresh ", " -- ", "--x", "—", " npm ", "a.md"];
  const prose = joined(...SYNTAX, " --noEmit now ").map((middle) => `Fix ${middle} it`);
  const anything = joined(...SYNTAX, ...FLAGS);
  const max = fc.integer({ min: 1, max: 1000 });
  const flagWords = (value, form) => (form ? ["--max", `${value}`] : [`--max=${value}`]);

  test("a prompt arrives as typed, with either form of a flag on either side", () => {
    // An odd backtick opens code, in which a flag is prompt.
    const closed = prose.filter((text) => text.split("`").length % 2 === 1);
    const holds = (text, value, form, leads) => {
      const flag = flagWords(value, form);
      const args = leads ? [...flag, text] : [text, ...flag];
      for (const read of [parseLoopLine(args.join(" ")), parseLoopArguments(args)])
        expect([read.flags, textOf(read)]).toEqual([{ maxIterations: value }, text]);
    };
    fc.assert(fc.property(closed, max, fc.boolean(), fc.boolean(), holds), SEEDED);
  });

  test("after --, or in quotes, even our own flags are prompt", () => {
    const holds = (middle) => {
      const text = `Fix ${middle} --max 3`;
      const reads = [parseLoopLine(`-- ${text}`), parseLoopArguments([text]), parseLoopLine(`‘${text}’`)];
      for (const read of reads) expect([read.flags, textOf(read)]).toEqual([{}, text]);
    };
    fc.assert(fc.property(anything, holds), SEEDED);
  });

  test("any line is read or refused, and its prompt is a piece of it", () => {
    const holds = (line) => {
      refusalOf(() => expect(line).toContain(textOf(parseLoopLine(line)) ?? ""));
      refusalOf(() => parseLoopArguments(line.split(" ")));
    };
    fc.assert(fc.property(fc.oneof(anything, fc.string({ unit: "binary" })), holds), { seed: 1, numRuns: 3000 });
  });
});
