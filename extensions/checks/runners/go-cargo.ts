import { type Failure, MOST_KEPT, type Reader, keep, sum } from "./reader.ts";

/** Go has no tally. Its line for each package closes that package's list. */
export const GO: Reader = {
  wakesAt: /--- FAIL: |(?:ok {2}|FAIL)\t|FAIL$/,
  start(found) {
    let failed: string[] = [];
    let ending: "in order" | "in a test's panic" | undefined;
    const close = (name?: string) => {
      const parents = new Set(failed.flatMap(ancestors));
      const leaves = [...new Set(failed)].filter((test) => !parents.has(test));
      const crashed = ending === "in a test's panic" ? leaves.at(-1) : undefined;
      for (const test of leaves) found.fail({ name: test, package: name, crashed: test === crashed || undefined });
      [failed, ending] = [[], undefined];
      return leaves.length;
    };
    return {
      end: () => void close(),
      line(line) {
        const test = /^ *--- FAIL: (\S+) \(/.exec(line)?.[1];
        if (test) return keep(failed, test);
        if (line === "FAIL") ending = "in order";
        if (/^panic: .*\[recovered/.test(line)) {
          ending = "in a test's panic";
          found.stoppedEarly = true;
        }
        const [, verdict, name, rest] =
          /^(ok|FAIL)[ \t]+(\S+)[ \t]+(\[\w+ failed\]|[\d.]+s|\(cached\))/.exec(line) ?? [];
        if (!name) return;
        if (verdict === "ok") failed = [];
        if (rest!.startsWith("[")) found.unload(name);
        else if (verdict === "FAIL" && (failed.length === 0 || !ending)) found.hasOtherFault = true;
        found.tally(close(name));
      },
    };
  },
};

/** "a/b/c" has "a" and "a/b". */
const ancestors = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

const RUST_CRASH = /^(?:called `(?:Option|Result)::unwrap|index out of bounds|attempt to |not (?:yet )?implemented)/;

/** A documentation test is named by its line, which moves. */
function rustTest(printed: string): Failure {
  const [, file, item] = /^(\S+\.rs) - (.*?) ?\(line \d+\)/.exec(printed) ?? [];
  return file ? { name: item || "(crate)", file } : { name: printed.replace(/ - should panic$/, "") };
}

export const CARGO: Reader = {
  wakesAt: /running \d+ tests?$|failures:$|test result: |error: (?:could not compile|(?:doc)?test failed)/,
  start(found) {
    /** The failures are on stdout and their targets on stderr, in the same order. */
    const redRuns: Failure[][] = [];
    const targets: string[] = [];
    const crashes = new Set<string>();
    let listed: string[] | undefined;
    let heading = "";
    let wentOn = false;
    return {
      end() {
        for (const [at, tests] of redRuns.entries())
          for (const test of tests) found.fail({ ...test, package: targets[at] });
        found.hasOtherFault ||= targets.length > redRuns.length;
        found.stoppedEarly = found.unloaded.length > 0 || (!wentOn && !/--doc$/.test(targets.at(-1) ?? ""));
      },
      line(line) {
        if (line === "failures:") return void (listed = []);
        if (listed && /^ {4}\S/.test(line)) return keep(listed, line.trim());
        if (/^test result: \w+\. \d+ passed/.test(line)) {
          const failures = sum(line, /\d+(?= failed)/g);
          const tests = (listed ?? []).map((name) => ({ ...rustTest(name), crashed: crashes.has(name) || undefined }));
          if (failures > 0) keep(redRuns, tests);
          listed = undefined;
          crashes.clear();
          return found.tally(failures);
        }
        heading = /^---- (.+) stdout ----$/.exec(line)?.[1] ?? heading;
        if (RUST_CRASH.test(line) && crashes.size < MOST_KEPT) crashes.add(heading);
        wentOn ||= /^error: \d+ targets? failed/.test(line);
        const target = /^error: (?:doc)?test failed, to rerun pass [`'](.+)[`']/.exec(line)?.[1];
        if (target) keep(targets, target);
        const crate = /^error: could not compile `([^`]+)`/.exec(line)?.[1];
        if (crate) found.unload(crate);
      },
    };
  },
};
