// What a check's shell lines do around its tests. The output cannot show a step that is silent, or that never ran.
import { resolve } from "node:path";
import { orUndefined } from "../../system/errors.ts";
import { readBytes } from "../../system/files.ts";
import { shellTokens } from "../../text/shell.ts";
import { parseManifest } from "../tampering/package-scripts.ts";
import { findScriptCalls, splitCommands } from "../tampering/script-calls.ts";

export interface Steps {
  /** Tests are piped into another program, whose exit code the shell takes. */
  hidesExitCode: boolean;
  /** Another step runs after tests that failed, so the exit code may be that step's. */
  goesOnAfterTests: boolean;
  /** Failed tests keep further tests from running. */
  stopsAtFailure: boolean;
  /** Failed tests are run again. */
  mayRerun: boolean;
}

const RUNS_TESTS = /test(?!\w)|tests\b|\b(?:jest|mocha|ava|rspec|phpunit|tox|check|verify)\b/;
/** These are often given a folder of tests, or the word "check". */
const LINTS = /\b(?:\w*lint|tsc|xo|prettier|biome|ruff|black|flake8|mypy|pyright|clippy|fmt|vet|cargo check)\b/;
/** These do not judge the code. */
const HOUSEKEEPING =
  /^(?:#|\w+=\S*$|[)}]|(?:exit|return|echo|printf|rm|cd|kill|cat|true|sleep|break|test|fi|done)\b|(?:if )?\[|$)/;
const BAILS = / (?:--bail(?![= ](?:0|false))|--fail-?fast|-failfast)\b|\b(?:mocha|jest)\b.* -b\b|\bunittest\b.* -f\b/;
const ENDS_STEP = /^(?:&&|\|\||[|;\n])$/;
const SCRIPT_BYTES = 100_000;
const MOST_TEXTS = 300;

const smallFile = (project: string, path: string) => orUndefined(() => readBytes(resolve(project, path), SCRIPT_BYTES));

/** The package scripts, shell scripts and quoted shell lines that a shell text runs. */
function calledBy(project: string, text: string): string[] {
  const scripts = findScriptCalls(text, ".").map(({ folder, script }) =>
    parseManifest(smallFile(project, `${folder}/package.json`))?.scripts.get(script),
  );
  const files = splitCommands(text, ".").flatMap(({ words, folder }) =>
    words.map((word, at) => {
      if (words[at - 1] === "-c") return /sh$/.test(words[at - 2] ?? "") ? word : undefined;
      return word.endsWith(".sh") ? smallFile(resolve(project, folder), word)?.toString() : undefined;
    }),
  );
  return [...scripts, ...files].filter((called) => called !== undefined);
}

/** Each step with the operator that follows it. */
function split(text: string): { step: string; then: string }[] {
  const lineBreak = /\bset -\w*e/.test(text) ? "&&" : ";";
  const steps = [];
  let start = 0;
  for (const { text: operator, isOperator, index } of shellTokens(`${text}\n`)) {
    if (!isOperator || !ENDS_STEP.test(operator)) continue;
    const step = text.slice(start, index).trim();
    if (step !== "") steps.push({ step, then: /^[;\n]$/.test(operator) ? lineBreak : operator });
    start = index + operator.length;
  }
  return steps;
}

const runsTests = (step: string) => RUNS_TESTS.test(step) && !LINTS.test(step) && !HOUSEKEEPING.test(step);

function stepsIn(text: string): Steps {
  const steps = split(text);
  const at = steps.findIndex(({ step }) => runsTests(step));
  const end = steps.findIndex(({ then }, index) => index >= at && then !== "|");
  const later = at < 0 ? [] : steps.slice(end + 1).filter(({ step }) => !HOUSEKEEPING.test(step));
  const isPiped = at >= 0 && end > at && !text.includes("pipefail");
  const then = steps[end]?.then;
  const moreTests = later.some(({ step }) => runsTests(step));
  return {
    hidesExitCode: steps.some(({ step, then }) => then === "|" && runsTests(step)) && !text.includes("pipefail"),
    goesOnAfterTests: (isPiped || then !== "&&") && later.some(({ step }) => !runsTests(step)),
    stopsAtFailure: (then === "&&" && !isPiped && moreTests) || BAILS.test(text),
    mayRerun: then === "||" && moreTests,
  };
}

/** `shown` are the scripts that package managers said they ran. Never throws. */
export function stepsOf(project: string, command: string, shown: string[]): Steps {
  const texts = new Set([command, ...shown]);
  for (const text of texts)
    if (texts.size < MOST_TEXTS) for (const called of calledBy(project, text)) texts.add(called);
  const all = [...texts].map(stepsIn);
  const any = (trait: keyof Steps) => all.some((steps) => steps[trait]);
  const usesMake = [...texts].some((text) => /\bmake\b/.test(text));
  const makefile = usesMake ? smallFile(project, "Makefile")?.toString() : undefined;
  // Whatever the command itself pipes may be a runner, under any name.
  const pipes = split(command).some(({ then }) => then === "|") && !command.includes("pipefail");
  return {
    hidesExitCode: pipes || any("hidesExitCode") || stepsIn(makefile ?? "").hidesExitCode,
    goesOnAfterTests: any("goesOnAfterTests"),
    stopsAtFailure: any("stopsAtFailure"),
    mayRerun: any("mayRerun"),
  };
}
