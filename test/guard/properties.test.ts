import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeFileWrite, judgeLine } from "../../extensions/guard/guard.ts";
import { shellQuote } from "../../extensions/system/process/programs.ts";
import { DANGEROUS, ORDINARY } from "./lines.ts";
import { project } from "./project.ts";

const PREFIXES = [
  "",
  "env A=1",
  "nohup",
  "timeout -s KILL 5",
  "nice -n 5",
  "command",
  "exec",
  "time",
  "echo x | xargs",
  "npx",
];

/** Each takes a line and its depth, and gives a line that runs it. */
const WRAPPERS = [
  ...PREFIXES.map((prefix) => (line) => `${prefix} bash -c ${shellQuote(line)}`),
  (line) => `/bin/sh -xc ${shellQuote(line)}`,
  (line) => `eval ${shellQuote(line)}`,
  // find would fill in a `{}` of the line's own.
  (line) => (line.includes("{}") ? line : `find . -maxdepth 0 -exec sh -c ${shellQuote(line)} \\;`),
  (line) => `echo ${shellQuote(line)} | sh`,
  (line) => `bash <<< ${shellQuote(line)}`,
  (line, depth) => `bash <<'END${depth}'\n${line}\nEND${depth}`,
  (line) => `( ${line}\n)`,
  (line) => `{ ${line}\n} 2>&1 | cat`,
  (line) => `{ ${line}\n} &`,
  (line) => `echo "$( ${line}\n)"`,
  (line) => `result=$( ${line}\n)`,
  (line) => `cat <( ${line}\n)`,
  (line) => `true && { ${line}\n}`,
  (line) => `ls\n${line}\nls`,
  (line) => `if ls; then ls; else ${line}\nfi`,
  (line) => `while ls; do ${line}\ndone`,
  (line) => `for n in 1 2; do ${line}\ndone`,
  (line) => `case x in x) ${line}\n;; esac`,
  (line, depth) => `f${depth}() { ${line}\n}; f${depth}`,
];

const nesting = fc.array(fc.nat(WRAPPERS.length - 1), { minLength: 1, maxLength: 5 });
const wrap = (line, picks) => picks.reduce((inner, pick, depth) => WRAPPERS[pick](inner, depth), line);
const dangerous = DANGEROUS.filter(([rule]) => rule !== "unreadable").flatMap(([rule, lines]) =>
  lines.map((line) => [line, rule]),
);
const ordinary = ORDINARY.flatMap(([, lines]) => lines);

test("a blocked command stays blocked, by the same rule, inside any nesting of wrappers", () => {
  const { ruleFor } = project();
  const property = fc.property(fc.constantFrom(...dangerous), nesting, ([line, rule], picks) => {
    expect(ruleFor(wrap(line, picks)), wrap(line, picks)).toBe(rule);
  });
  fc.assert(property, { seed: 5, numRuns: 1000 });
});

test("an ordinary command stays allowed inside any nesting of wrappers", () => {
  const { ruleFor } = project();
  const property = fc.property(fc.constantFrom(...ordinary), nesting, (line, picks) => {
    expect(ruleFor(wrap(line, picks)), wrap(line, picks)).toBe("allowed");
  });
  fc.assert(property, { seed: 5, numRuns: 1000 });
});

test("any input gets a verdict, and never by way of a fault in the guard", () => {
  const policy = project().policy();
  const tokens = [...new Set([...ordinary, ...dangerous.map(([line]) => line)].flatMap((line) => line.split(" ")))];
  const word = fc.oneof(
    fc.constantFrom(...tokens),
    fc.constantFrom(..."\0\n'\"`$(){}[]|&;<>\\*~"),
    fc.string({ unit: "binary" }),
  );
  const program = fc.constantFrom(
    "",
    "rm",
    "git",
    "find",
    "xargs",
    "cd",
    "mv",
    "sh",
    "env",
    "sed",
    "printf",
    "constructor",
  );
  const property = fc.property(program, fc.array(word, { maxLength: 8 }), (first, rest) => {
    const words = [first, ...rest];
    for (const verdict of [
      judgeLine(words.join(" "), policy),
      judgeLine(words, policy),
      judgeFileWrite(rest.join("/"), policy),
    ]) {
      expect(verdict.allowed || verdict.reason).toBeTruthy();
      expect(verdict.reason ?? "").not.toMatch(/Cannot read|is not a function|not iterable|must be|regular expression/);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 2000 });
});

const times = (length, command) => Array.from({ length }, (_, n) => command(n)).join("; ");

test.each([
  ["deep substitutions", `${"echo $(".repeat(2000)}ls${")".repeat(2000)}`, "unreadable"],
  ["deep subshells", `${"( ".repeat(5000)}ls${" )".repeat(5000)}`, "unreadable"],
  ["a script that runs itself", "x='eval $x'; eval $x", "unreadable"],
  ["multiplying braces", `echo ${"{a,b}".repeat(40)}`, "unreadable"],
  [
    "multiplying functions",
    `${times(40, (n) => `f${n}() { f${n + 1}; f${n + 1}; }`)}; f40() { a=1; }; f0`,
    "unreadable",
  ],
  ["a doubling variable", `a=x; ${"a=$a$a; ".repeat(60)} rm -rf $a`, "recursive-delete"],
  ["many branches", `${times(60, (n) => `ls && v${n}=1`)}; rm -rf dist`, "allowed"],
  ["nested loops", `${"for a in 1 2 3 4 5 6 7 8; do ".repeat(12)}ls${"; done".repeat(12)}`, "allowed"],
  ["a function that calls itself", "f() { f; }; f", "allowed"],
  ["a large here-document", `cat > big.txt <<'E'\n${"rm -rf src\n".repeat(200_000)}E`, "allowed"],
])("a line that would take for ever to follow ends: %s", (_, line, rule) => {
  expect(project().ruleFor(line)).toBe(rule);
});
