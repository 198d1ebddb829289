import { isTestFile } from "../../text/file-kinds.ts";
import { encloses } from "../../text/lines.ts";
import { fingerprint } from "./comments.ts";
import { FUNCTION } from "./declarations.ts";
import { documentationExamples, inlineTests } from "./inline-tests.ts";
import { type Node, identifiersIn } from "./nodes.ts";
import { type Source, type TextChange, type Unreadable, parseBoth } from "./parse.ts";
import { type OutlinedTest, outlineTests, pairTests } from "./test-outline.ts";

export interface TestCase extends Pick<OutlinedTest, "name" | "suites"> {
  /** False only if nothing in it, or in a helper that it calls, looks like an assertion. */
  asserts: boolean;
}

interface TestChanges {
  added: TestCase[];
  changed: TestCase[];
  removed: TestCase[];
  untouched: TestCase[];
  /** Code outside the tests changed: the product in a source file, and helpers, imports or hooks in a test file. */
  restChanged: boolean;
}

type ReadTest = OutlinedTest & TestCase & { code: string };

const ASSERTING_WORD =
  /assert|expect|should|must|verify|check|ensure|snapshot|raises|throws|rejects|equal|panic|^(?:warns|fail|ok|is|eq)$/i;
/** AVA, tape and Go assert through the test's own argument, which may also be handed to a helper or a macro. */
const USE_OF_HANDLE =
  /\b(t|tt|tb|s|suite|require)\.(?!(?:[lL]og|[sS]kip|Run|Parallel|Helper|Cleanup|TempDir|Setenv|test|todo|end|pass|plan|mock|diagnostic|teardown|timeout))\w+[.(]|\w\((t|tt|tb)[,)](?!\s*(?:=>|\{))/g;
const ASSERTING_CODE = /\.(?:unwrap|unwrap_err|(?:get|find)(?:All)?By\w+)\(|\bdone\(\w|\/\/\s*(?:Unordered o|O)utput:/;

interface FileNames {
  /** Its functions by name. */
  helpers: Map<string, Node>;
  /** The names that may stand for the runner. Any other `s` or `t` is a variable or a module. */
  handles: Set<string>;
}

/** Each helper is followed once. */
function asserts(code: Node, file: FileNames, seen = new Set<string>()): boolean {
  if (code.find(/^(?:assert|throw|raise)_statement$|^try_expression$/).length > 0) return true;
  const text = fingerprint(code).replace(/\p{Cc}/gu, "");
  if (ASSERTING_CODE.test(text)) return true;
  if ([...text.matchAll(USE_OF_HANDLE)].some(([, called, passed]) => file.handles.has((called ?? passed)!)))
    return true;
  const ownName = code.field("name") ?? code.field("definition")?.field("name");
  return [...identifiersIn(code)].some((name) => {
    const helper = file.helpers.get(name);
    if (name === ownName?.text || seen.has(name)) return false;
    seen.add(name);
    return helper ? asserts(helper, file, seen) : ASSERTING_WORD.test(name);
  });
}

function helpersOf({ root }: Source): Map<string, Node> {
  const declared = root.find(/./).filter(({ type }) => FUNCTION.test(type) || type === "macro_definition");
  const assigned = root.find(/^variable_declarator$/).filter((node) => node.field("value")?.find(FUNCTION).length);
  return new Map([...declared, ...assigned].map((node) => [node.field("name")?.text ?? "", node]));
}

function handlesOf({ root, language }: Source): Set<string> {
  if (language === "python") return new Set();
  const parameters = root.find(/./).filter(({ role }) => /^(?:parameters?|receiver)$/.test(role ?? ""));
  const imported = language === "go" ? ["require"] : /["']tap["']/.test(root.source) ? ["t"] : [];
  return new Set([...imported, ...parameters.flatMap((node) => [...identifiersIn(node)])]);
}

/** In a source file, a function called `test` is the product's. */
function testsOf(source: Source, isMixed: boolean): ReadTest[] {
  const file = { helpers: helpersOf(source), handles: handlesOf(source) };
  const regions = isMixed ? inlineTests(source) : [source.root];
  const tests = outlineTests(source)
    .tests.filter(({ block }) => regions.some((region) => encloses(region, block)))
    .map(({ block, ...test }) => ({
      ...test,
      code: block.nodes.map((node) => fingerprint(node)).join(),
      asserts: block.nodes.some((node) => asserts(node, file)),
    }));
  const examples = documentationExamples(source).map(({ start, end, owner }) => {
    const code = source.root.source.slice(start, end).replace(/\s+/g, "");
    const name = owner?.field("name")?.text ?? "";
    return { name, suites: [], body: code, code, skips: [], asserts: /assert|unwrap|panic/.test(code) };
  });
  return [...tests, ...examples];
}

function restOf(source: Source, isMixed: boolean): string {
  const tests = isMixed
    ? inlineTests(source).flatMap(({ node, attributes }) => [node, ...attributes])
    : outlineTests(source).tests.flatMap(({ block }) => block.nodes);
  const leftOut = new Set(tests);
  return fingerprint(source.root, (node) => leftOut.has(node));
}

export async function testChanges(change: TextChange): Promise<TestChanges | Unreadable> {
  const sources = await parseBoth(change);
  if ("unreadable" in sources) return sources;
  const [old, now] = sources;
  const isMixed = !isTestFile(change.path);
  const [before, after] = [testsOf(old, isMixed), testsOf(now, isMixed)];
  const earlierOf = pairTests(before, after);
  const kept = new Set(earlierOf.values());
  const cases = (tests: ReadTest[]) => tests.map(({ name, suites, asserts }) => ({ name, suites, asserts }));
  const isUntouched = (test: ReadTest) => earlierOf.get(test)?.code === test.code;
  return {
    added: cases(after.filter((test) => !earlierOf.has(test))),
    changed: cases(after.filter((test) => earlierOf.has(test) && !isUntouched(test))),
    removed: cases(before.filter((test) => !kept.has(test))),
    untouched: cases(after.filter(isUntouched)),
    restChanged: restOf(old, isMixed) !== restOf(now, isMixed),
  };
}

const PLACEHOLDER = /\$\{[^}]*\}|%[sdifjop#$]|\$[\w.]+/;
const BEFORE_NAME = String.raw`(?:^|[\s>›:./(])`;
/** Parameters, a subtest, a case of rstest, unittest's class, or the line of a documentation example. */
const AFTER_NAME = String.raw`(?:$|\[|/|::| \(|\)$| [>›] )`;

/** Whether a name that a runner printed is this test's. Go prints blanks as underscores. */
export function namesTest(printed: string, { name }: Pick<TestCase, "name">): boolean {
  if (name === "") return / - (?:\S+ )?\(line \d+\)/.test(printed);
  const literal = (text: string) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "[\\s_]+");
  const pattern = name.trim().split(PLACEHOLDER).map(literal).join(".*");
  return new RegExp(BEFORE_NAME + pattern + AFTER_NAME).test(printed.trim());
}
