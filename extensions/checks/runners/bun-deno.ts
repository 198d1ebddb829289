import { MOST_KEPT, type Reader, isCrash, sum } from "./reader.ts";

export const BUN: Reader = {
  wakesAt: /\S.{0,300}[._](?:test|spec)\.[cm]?[jt]sx?:$|\((?:pass|fail)\) |\d+ (?:pass|fail)$/,
  start(found) {
    let file: string | undefined;
    let crashed: true | undefined;
    let isRepeating = false;
    let unloaded = 0;
    return {
      line(line) {
        if (/^ \d+ fail$/.test(line)) {
          found.tally(parseInt(line) - unloaded);
          return void ([file, isRepeating, unloaded] = [undefined, false, 0]);
        }
        if (line.startsWith("Bailed out after ")) found.stoppedEarly = true;
        isRepeating ||= /^\d+ tests? (?:failed|skipped|todo):$/.test(line);
        if (isRepeating) return;
        const heading = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/.exec(line)?.[1];
        if (heading) return void ([file, crashed] = [heading, undefined]);
        if (line === "# Unhandled error between tests" && file) {
          unloaded++;
          return found.unload(file);
        }
        const [, mark, name] = /^(\(pass\)|\(fail\)|✓|✗) (.+?)(?: \[[\d.]+m?s\])?$/.exec(line) ?? [];
        // The error comes above the name.
        if (!name) return void (crashed ||= isCrash(line) || undefined);
        if (mark === "(fail)" || (mark === "✗" && file))
          found.fail({ name, file, crashed, isHook: name.endsWith("(unnamed)") });
        crashed = undefined;
      },
    };
  },
};

export const DENO: Reader = {
  wakesAt: /running \d+ tests? from |ERRORS $|(?:ok|FAILED) \| /,
  start(found) {
    let isInErrors = false;
    /** The tally counts a test once, however many of its steps failed, and a file that did not load as well. */
    const tallied = new Set<string>();
    let named = 0;
    return {
      line(line) {
        if (/^ (?:ERRORS|FAILURES) ?$/.test(line)) return void (isInErrors = line.includes("ERRORS"));
        if (/^(?:ok|FAILED) \| \d+ passed/.test(line)) {
          found.tally(sum(line, /\d+(?= failed)/g) - tallied.size + named);
          tallied.clear();
          return void ([named, isInErrors] = [0, false]);
        }
        if (!isInErrors) return;
        const unloaded = /^(\S.*) \(uncaught error\)$/.exec(line)?.[1];
        const [, path, place] = /^(\S.*) => (.+):\d+:\d+$/.exec(line) ?? [];
        if (tallied.size >= MOST_KEPT) return;
        if (unloaded) {
          tallied.add(unloaded);
          found.unload(unloaded);
        } else if (path) {
          const steps = path.split(" ... ");
          tallied.add(`${place} ${steps[0]}`);
          named++;
          // The steps of `describe` and `it` are placed in the library that makes them.
          found.fail({ name: steps.join(" > "), file: /^(?:https?|jsr|ext):/.test(place!) ? undefined : place });
        } else found.explain(line);
      },
    };
  },
};
