// Jest, Vitest, Mocha and AVA.
import { type Failure, type Reader, keep, sum } from "./reader.ts";

export const JEST: Reader = {
  wakesAt: /(?:PASS|FAIL) |● |Tests: /,
  start(found) {
    let file: string | undefined;
    let project: string | undefined;
    let isRepeating = false;
    return {
      line(line) {
        if (/^Tests: +(?:\d+ \w+, )*\d+ total/.test(line)) {
          isRepeating = false;
          return found.tally(sum(line, /\d+(?= failed)/g));
        }
        if (/^Test Suites: .* \d+ of \d+ total/.test(line)) found.stoppedEarly = !line.includes("skipped");
        isRepeating ||= line === "Summary of all failing tests";
        if (isRepeating) return;
        const heading = /^ ?(?:PASS|FAIL) +(?:([^\s/]+) +)?(\S.*?\.\w+)(?: \([\d.]+ m?s.*\)| \(\d+ MB.*\))?$/.exec(
          line,
        );
        if (heading) return void ([, project, file] = heading);
        const title = /^ {2}● (?!Console$)(\S.*)/.exec(line)?.[1];
        if (title === "Test suite failed to run") return found.unload(file ?? title);
        if (title) return void found.fail({ name: title.replaceAll(" › ", " > "), file, package: project });
        found.explain(line);
      },
    };
  },
};

/** A project's name stands between bars, or between spaces where it had a colour. */
const VITEST_FAILURE = /^ FAIL {2}(?:\|([^|]+)\| | (\S+) {2})?(\S.*?)(?: > (.+)| \[ .* \])$/;

export const VITEST: Reader = {
  wakesAt: /⎯+ |FAIL {2}|Tests {2}/,
  start(found) {
    let isInSuites = false;
    let isBelowName = false;
    return {
      line(line) {
        const section = /^⎯+ (Failed Suites|Failed Tests|Unhandled Errors?) /.exec(line)?.[1];
        if (section) isInSuites = section === "Failed Suites";
        if (section?.startsWith("Unhandled")) found.hasOtherFault = true;
        if (/^ +Tests {2}(?:\d+ \w|no tests)/.test(line)) found.tally(sum(line, /\d+(?= failed)/g));
        const [, barred, coloured, file, name] = VITEST_FAILURE.exec(line) ?? [];
        if (!file) found.explain(line);
        else if (!name) found.unload(file);
        else if (isInSuites) found.hasOtherFault = true;
        // Tests with the same error are named together above it.
        else found.fail({ name, file, package: barred ?? coloured }, isBelowName);
        isBelowName = file !== undefined;
      },
    };
  },
};

const MOCHA_NO_TEST = /^"(?:before|after) (?:all|each)" hook|^Uncaught error outside test suite/;
const LOADING_FILE = /(?:^- |imported from |^(?=\S+:\d+$)|^ +at (?:.* \()?)(?:file:\/\/)?(\/[^:()]+\.[cm]?[jt]sx?)\b/;

export const MOCHA: Reader = {
  wakesAt: /\d+ passing\b|Exception during run: /,
  start(found) {
    let [listed, failing] = [0, 0];
    let titles: string[] = [];
    let isLoading = false;
    const end = () => {
      if (titles.length === 0) return;
      found.fail({ name: titles.join(" > ").replace(/:$/, ""), isHook: MOCHA_NO_TEST.test(titles.at(-1)!) });
      titles = [];
    };
    return {
      end,
      line(line) {
        // Each title of a failure's suites is two columns further in than the last.
        if (titles.length > 0 && line.search(/\S/) === 5 + 2 * titles.length) return void titles.push(line.trim());
        end();
        if (/^ {2}\d+ passing\b/.test(line)) return found.tally(0);
        if (/^ {2}\d+ failing$/.test(line)) {
          [listed, failing] = [0, parseInt(line)];
          return found.tally(failing);
        }
        const opening = `  ${listed + 1}) `;
        if (listed < failing && line.startsWith(opening)) {
          listed++;
          return void titles.push(line.slice(opening.length));
        }
        found.explain(line);

        isLoading ||= line.startsWith(" Exception during run: ");
        const file = isLoading && !line.includes("node_modules") && LOADING_FILE.exec(line)?.[1];
        if (file) {
          found.unload(file);
          found.stoppedEarly = true;
          isLoading = false;
        }
      },
    };
  },
};

/** AVA puts as much of the path before a title as tells the run's files apart. Only the last part is always the same. */
function avaTest(heading: string): Failure {
  const [name = "", stem] = heading.split(" › ").reverse();
  return { name, package: stem, isHook: /^(?:before|after)(?:Each)?(?:\.always)? hook\b/.test(name) };
}

const AVA_PLACE =
  /^ +(?:› |at )(?!.*node_modules).*file:\/\/.*?([^/]+)\.[cm]?[jt]sx?:\d+|^ {2}(?:\S*\/)?([^\s/]+)\.[cm]?[jt]sx?:\d+$/;

/** The list of results runs a title into its error's message, so titles are taken from the details below it. */
export const AVA: Reader = {
  wakesAt: /[✘×] |Uncaught exception in |\d+ tests? (?:passed|failed)$/,
  start(found) {
    let results: string[] = [];
    let detailed = 0;
    let isInDetails = false;
    let unplaced: Failure | undefined;
    const end = () => {
      for (const result of results.slice(detailed)) found.fail(avaTest(result));
      [results, detailed, isInDetails, unplaced] = [[], 0, false, undefined];
    };
    return {
      end,
      line(line) {
        const text = line.slice(2);
        if (/^ {2}\d+ (?:hooks? failed|unhandled rejection)|^ {2}[✘×] (?:Timed out|\d+ tests? remaining)/.test(line))
          found.hasOtherFault = true;
        if (/^ {2}\d+ (?:tests? (?:passed|failed)|hooks? failed|uncaught exceptions?)$/.test(line)) {
          end();
          return found.tally(sum(line, /\d+(?= tests? failed)/g));
        }
        if (line === "  ─") return void (isInDetails = true);
        if (/^ {2}[✘×] \[fail\]: /.test(line)) return keep(results, text.slice("✘ [fail]: ".length));
        const file = /^ {2}(?:Uncaught exception|[✘×] No tests found) in ([^,]+)/.exec(line)?.[1];
        if (file) return found.unload(file);
        if (!isInDetails || text === "") return;
        if (`${results[detailed]} `.startsWith(`${text} `) && detailed < results.length) {
          detailed++;
          const test = found.fail(avaTest(text));
          return void (unplaced = test.package ? undefined : test);
        }
        found.explain(line);
        // A run of one file has no prefix, and its tests must keep their names when a second file is added.
        const place = unplaced && AVA_PLACE.exec(line);
        if (place) unplaced!.package = (place[1] ?? place[2]!).replace(/^test-|\.(?:test|spec)$/g, "");
      },
    };
  },
};
