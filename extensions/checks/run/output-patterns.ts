/** What the lines of test runners, compilers and linters mean. To teach the loop a tool, add its lines here. */

export const either = (patterns: RegExp[]) => patterns.map(({ source }) => source).join("|");
export const lineStarts = (patterns: RegExp[]) => `^[ \\t]{0,40}(?:${either(patterns)})`;

/** A test that passed, whatever words its name holds. */
export const PASSING = new RegExp(
  lineStarts([/[✓✔√▶﹣↓○]|ok\b|PASS(?:ED)?\b|\[ *(?:PASS|OK)|# Subtest|--- (?:PASS|SKIP)|=== (?:RUN|CONT|PAUSE)/]) +
    "|(?: \\.\\.\\. ok| PASSED(?: +\\[ *\\d+%\\])?)$",
);

/** The name of a test that failed. */
const FAILED_TEST = [
  /not ok\b(?!.*# (?:TODO|SKIP))/,
  /[✖✕×✗✘❌] (?!failing tests:|\d+ problems? )/,
  /(?:--- |\[ *)?FAIL(?:ED|URE)?\b(?!:? *0\b)/,
  /● (?!Console)/,
  /ERROR: \w+ \(/,
  /_{3,} .{1,200} _{3,}$/,
  /test \S+ \.\.\. FAILED/,
  /[1-9]\d* failing\b/,
];

/** Why it failed, or where the code is wrong. */
const CAUSE = [
  /(?:[\w.]{0,60}\.)?Assertion(?:Failed)?Error\b/,
  /E {3}/,
  /thread .{1,200} panicked at/,
  /panic: /,
  /error\[E\d+\]/,
  /\d+:\d+ +error /,
  /\S{1,200}\.go:\d+:\d+: /,
];
const CAUSE_ANYWHERE = /error TS\d+:|:\d+: (?:fatal )?error\b|\): error \w+:|Assertion [`'].{1,200}' failed/;

/** Lines that passing tests log as well. */
const ERROR = [
  /(?:Uncaught )?[\w.]{0,60}(?:Error|Exception)(?: \[\w+\])?:/,
  /(?:\[ERROR\]|ERROR\b|[Ee]rror:|FATAL\b|[Ff]atal\b|Unknown command:)/,
];
const WORRYING_WORD =
  /(?<!\b0 |\bno )\b(?:errors?|fail(?:s|ed|ures?)?|expected|mismatch|not found|denied|cannot)\b(?!:? +0\b)/;

export type FailureSign = "name" | "cause" | "error" | "word";

/** Strongest first. */
export const EVIDENCE: Record<FailureSign, RegExp> = {
  name: new RegExp(lineStarts(FAILED_TEST), "gm"),
  cause: new RegExp(`${lineStarts(CAUSE)}|${CAUSE_ANYWHERE.source}`, "gm"),
  error: new RegExp(lineStarts(ERROR), "gm"),
  word: new RegExp(WORRYING_WORD.source, "gi"),
};

/** Text with none of these holds no evidence, which is far quicker to find out. */
export const MAY_HOLD_EVIDENCE =
  /fail|error|exception|fatal|panic|assert|expected|mismatch|not ok|not found|denied|cannot|unknown command|___|E {3}|\.go:|[✖✕×✗✘❌●]/i;

/** The message under a failed test's name. */
export const MESSAGE = new RegExp(
  lineStarts([...CAUSE, ...ERROR, /expect\(|Expected\b|→ |\S{1,200}_test\.go:\d+: /]) + `|${CAUSE_ANYWHERE.source}`,
);

/** Says nothing about a failure. */
const NOISE = new RegExp(
  lineStarts([
    /(?:---|\.\.\.|\^+|[-=⎯]{5,}(?:\[\d+\/\d+\]⎯)?|stack: \|-|1\.\.\d+)?\s*$/,
    /(?:# |ℹ )?duration_ms\b|(?:type|failureType|generatedMessage): |npm (?:ERR!|error) A complete log|Time: +[\d.]+ m?s/,
    /note: .{0,40}run with `RUST_BACKTRACE|\d+: +<?(?:core|std|__rustc|fn\(\))|at \/rustc\//,
    /(?:at |❯ )?(?:async |new )?[\w.<>$ [\]]{0,80}\(?(?:node:[\w/]+:\d|\S*node_modules\S*:\d+:\d)/,
  ]),
);

export const isTelling = (line: string) => !NOISE.test(line) && !PASSING.test(line);

export const TOTALS =
  /\b\d+ (?:failed|failing|passed|passing|errors?|problems?|failures?)\b|^[#ℹ] (?:pass|fail) \d|^FAILED \(|^Ran \d|^ok {2}|Tests run: \d|\*\*\* /;
export const UNRUNNABLE = /^.*(?:not found|No such file or directory|Permission denied|cannot execute).*$/m;

/** What differs between two runs of the same failure, and what stands in for it. */
export const VOLATILE: [RegExp, string][] = [
  [
    /(?:(?:\/private)?\/(?:tmp|var\/tmp|var\/folders\/[^/\s]+\/[^/\s]+\/T)\/|[A-Z]:\\\S{0,200}\\Temp\\)[^\s:'"),]*/g,
    "<temp>",
  ],
  [/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]{6,}\b|(?<=\w-)[\da-f]{16}\b/gi, "<id>"],
  [/(?<=\b(?:pid|process|port|goroutine|seed|worker)["']?[ :=#]{1,3}|\(node:|^thread '.{1,200}' \(|^==)\d+/gi, "<id>"],
  [/(?<=localhost:|\b\d{1,3}(?:\.\d{1,3}){3}:|\]:|::1?:)\d{2,5}\b|(?<=line \d+: +)\d+(?= [A-Z])/g, "<id>"],
];

const TIMES = either([
  /\d{4}[-/]\d\d[-/]\d\d[T _]\d\d[:_-]\d\d[:_-]\d\d(?:[.,_]\d+)?(?:Z|[+-]\d\d:?\d\d)?/,
  /\b\d\d?:\d\d(?::\d\d(?:[.,]\d+)?(?: [AP]M)?|\.\d{3})|\b1\d{9}(?:\d{3}|\.\d+)?\b/,
  /\(?(?:\b\d+m ?)?(?<![\d.])\d+(?:\.\d+)? ?(?:[nµμum]?s|secs?|seconds?|milliseconds|min)\b\)?|\(cached\)/,
]);
export const TIME = new RegExp(TIMES, "g");
/** After a comparison, a duration or a date is the value under test, unless it is set apart like this. */
export const ASIDE_TIME = new RegExp(`(?:\\b(?:in|at|after|took) |\\()(?:${TIMES})`, "g");
export const COMPARISON = /\b(?:expected|actual|received|got|want|left|right)\b|^\s*(?:[+-] |E {3})|\S{1,40} [!=]==? /i;
