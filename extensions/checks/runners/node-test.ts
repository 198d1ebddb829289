// Node's own runner, in its TAP and spec formats. Its tally counts parents and files that failed as tests too.
import { type Failure, type Findings, MOST_KEPT, type Reader, isCrash } from "./reader.ts";

const isFile = (name: string) => /^(?:(?:\/|[A-Z]:\\).*|\S+)\.[cm]?[jt]sx?$/.test(name);
const fileAt = (place: string) => place.replace(/:\d+:\d+$/, "");
const unescaped = (title: string) => title.replace(/\\([#\\])/g, "$1");

/** The suites around a line, where a runner shows them by indenting. */
class Outline {
  private open: { indent: number; title: string }[] = [];

  enter(indent: number, title: string): void {
    this.open = [...this.around(indent), { indent, title }];
  }

  nameOf(indent: number, title: string): string {
    return [...this.around(indent).map((suite) => suite.title), title].join(" > ");
  }

  /** Ends whatever is open at this depth, and says whether that had this title. */
  leave(indent: number, title: string): boolean {
    const wasOpen = this.open.some((suite) => suite.indent === indent && suite.title === title);
    this.open = this.around(indent);
    return wasOpen;
  }

  private around(indent: number) {
    return this.open.filter((suite) => suite.indent < indent);
  }
}

interface TapResult {
  name: string;
  indent: number;
  fields: Map<string, string>;
}

/** Enters one "not ok", and says whether it is a failed test. */
function enterResult(found: Findings, { name, fields }: TapResult): boolean {
  const [type, place] = [fields.get("failureType"), fields.get("location")];
  const file = place && fileAt(place.replaceAll("\\\\", "\\"));
  const isSuite = fields.get("type") === "suite";
  const isWholeFile = fields.has("exitCode") || (isFile(name) && (!place || place.endsWith(":1:1")));
  const threw = (type ?? "testCodeFailure") === "testCodeFailure" && (fields.get("signal") ?? "~") === "~";
  if (type === "subtestsFailed") return false;
  if ((isSuite || isWholeFile) && threw) found.unload(file ?? name);
  else if (isSuite || isWholeFile || type === "hookFailed" || type === "cancelledByParent") found.hasOtherFault = true;
  else {
    found.fail({ name, file });
    found.explain(fields.get("name") ?? "");
    return true;
  }
  return false;
}

export const NODE_TAP: Reader = {
  wakesAt: /TAP version|# (?:Subtest:|tests|pass|fail) |not ok \d+ - /,
  start(found) {
    const outline = new Outline();
    let result: TapResult | undefined;
    let notTests = 0;
    const end = () => {
      if (result && !enterResult(found, result) && result.fields.get("type") !== "suite") notTests++;
      result = undefined;
    };
    return {
      end,
      line(line) {
        const indent = line.search(/\S|$/);
        const text = line.slice(indent);
        if (result && (indent > result.indent || text === "")) {
          const field = indent === result.indent + 2 && /^(\w+): ['"]?(.*?)['"]?$/.exec(text);
          if (field && result.fields.size < MOST_KEPT) result.fields.set(field[1]!, field[2]!);
          return;
        }
        end();
        if (text.startsWith("# Subtest: ")) return outline.enter(indent, unescaped(text.slice("# Subtest: ".length)));
        const title = /^not ok \d+ - (.*)/.exec(text)?.[1];
        if (title !== undefined && !/ # (?:TODO|SKIP)/i.test(title))
          result = { name: outline.nameOf(indent, unescaped(title)), indent, fields: new Map() };
        const failures = /^# (?:fail|cancelled) (\d+)$/.exec(line)?.[1];
        if (failures === undefined) return;
        found.tally(Number(failures) - notTests);
        notTests = 0;
      },
    };
  },
};

const SPEC_LINE = /^( *)([▶✔✖]) (.*?)( \([\d.]+ms\))?$/;
const IS_EXCUSED = / \([\d.]+ms\) # /;

/** The tree gives each test's suites, and the list of failures below the tally gives its file and its error. */
export const NODE_SPEC: Reader = {
  wakesAt: /[▶✖] |✔ .*ms\)$|ℹ (?:tests|pass|fail) /,
  start(found) {
    const outline = new Outline();
    /** By title and duration, which is all that the tree and the list share. */
    const inTree = new Map<string, { name: string; isParent: boolean }[]>();
    let counts = { leaves: 0, parents: 0, tallied: 0 };
    let isInList = false;
    let file: string | undefined;
    let listed: { test: Failure; isParent: boolean; trace: string } | undefined;

    const end = () => {
      if (!listed) return;
      const { test, isParent, trace } = listed;
      listed = undefined;
      const isHook = /TestHook|\.runHook|did not finish before its parent/.test(trace);
      const isWholeFile = isFile(test.name) && !trace.includes("TestContext");
      if (isHook || (isWholeFile && trace.includes("timed out"))) found.hasOtherFault = true;
      else if (isWholeFile || trace.includes("at SuiteContext")) found.unload(test.file ?? test.name);
      else {
        const crashed = trace.split("\n").map(isCrash).find(Boolean) && !trace.includes("AssertionError");
        found.fail(crashed ? { ...test, crashed } : test);
        if (isParent) found.adjust(1);
        return;
      }
      if (!isParent) found.adjust(-1);
    };

    const readTally = (kind: string, number: number) => {
      counts.tallied += number;
      if (kind === "fail") return found.tally(number);
      // Parents that are tests are in the tally and suites are not, but the tree shows them alike.
      const parents = Math.min(Math.max(0, counts.tallied - counts.leaves), counts.parents);
      found.tally(number - parents);
      counts = { leaves: 0, parents: 0, tallied: 0 };
    };

    const readTree = (indent: number, mark: string, title: string, time = "") => {
      if (mark === "▶" && !time) return outline.enter(indent, title);
      const isParent = outline.leave(indent, title);
      const name = outline.nameOf(indent, title);
      if (mark === "✔") return;
      counts[isParent ? "parents" : "leaves"]++;
      const alike = inTree.get(title + time) ?? [];
      if (inTree.size < MOST_KEPT && alike.length < MOST_KEPT) inTree.set(title + time, alike);
      alike.push({ name, isParent });
    };

    return {
      end,
      line(line) {
        if (listed && /^(?: |$)/.test(line))
          return void (listed.trace += listed.trace.length < 8000 ? `${line}\n` : "");
        end();
        if (line === "✖ failing tests:") return void (isInList = true);
        if (line.startsWith("test at ")) return void (file = fileAt(line.slice("test at ".length)));
        const tally = /^ℹ (fail|cancelled) (\d+)$/.exec(line);
        if (tally) return readTally(tally[1]!, Number(tally[2]));
        const [, indent = "", mark, title = "", time] = SPEC_LINE.exec(line) ?? [];
        if (!mark || IS_EXCUSED.test(line)) return;
        const known = isInList && mark === "✖" ? inTree.get(title + (time ?? ""))?.shift() : undefined;
        if (known) listed = { test: { name: known.name, file }, isParent: known.isParent, trace: "" };
        else if (indent === "" || !isInList) {
          // What the tree did not have is the start of another run.
          isInList = false;
          readTree(indent.length, mark, title, time);
        }
        file = undefined;
      },
    };
  },
};
