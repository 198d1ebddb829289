// pytest and unittest. Both tally each failed subtest, where we count their test once.
import { type Failure, MOST_KEPT, type Reader, isCrash, sum } from "./reader.ts";

export const PYTEST_TALLY =
  /(?:=+ )?\d+ (?:x?passed|x?failed|skipped|deselected|errors?)(?:, \d+ [a-z ]{1,20})* in [\d.]+ ?s/;
const IS_TALLY = new RegExp(`^${PYTEST_TALLY.source}`);
/** A parameter may hold " - ", which also sets the message apart. */
const SUMMARY_LINE = /^(FAILED|ERROR|SUBFAIL(?:ED)?(?:[[(].*?[\])])?) ([^\s:]+)::([^\s[]+(?:\[.*?\])?)(?: - (.*))?$/;

export const PYTEST: Reader = {
  wakesAt: /(?:FAILED|ERROR|SUBFAIL\w*)[ ([]|_{3,} |ImportError while|(?:=+ )?\d+ [a-z]+.* in [\d.]+ ?s/,
  start(found) {
    /** The summary drops a message that does not fit on its line, so the tracebacks are asked too. */
    const crashes = new Set<string>();
    const withSubtests = new Set<string>();
    let heading = "";
    return {
      line(line) {
        if (IS_TALLY.test(line)) return found.tally(sum(line, /\d+(?= (?:failed|error))/g));
        if (/^!+ (?:stopping after|Interrupted: |xdist.*Interrupted)/.test(line)) found.stoppedEarly = true;
        if (/^!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit)|^INTERNALERROR>/.test(line)) found.hasOtherFault = true;
        heading = /^_+ (\S.*?) _+$/.exec(line)?.[1] ?? heading;
        if (isCrash(/^\S+\.py:\d+: (\w+)$/.exec(line)?.[1] ?? "") && crashes.size < MOST_KEPT) crashes.add(heading);

        const conftest = /^ImportError while loading conftest '(.+)'/.exec(line)?.[1];
        if (conftest) return found.unload(conftest);
        const unloaded = /^ERROR (\S+\.py)(?: - .*)?$/.exec(line)?.[1];
        if (unloaded) {
          found.unload(unloaded);
          return found.adjust(-1);
        }

        const [, kind, file, path, message = ""] = SUMMARY_LINE.exec(line) ?? [];
        if (!kind || !path) return;
        if (withSubtests.has(`${file} ${path}`)) return found.adjust(-1);
        if (kind.startsWith("SUB") && withSubtests.size < MOST_KEPT) withSubtests.add(`${file} ${path}`);
        const crashed = isCrash(message) || crashes.has(path.replaceAll("::", ".")) || undefined;
        found.fail({ name: path.replaceAll("::", " > "), file, crashed, isHook: kind === "ERROR" });
      },
    };
  },
};

/** Python 3.11 added the test's name to the class that it is in. */
function unittestName(title: string, place: string): Failure {
  const parts = (place.endsWith(`.${title}`) ? place.slice(0, -title.length - 1) : place).split(".");
  return { name: `${parts.pop()} > ${title}`, package: parts.join(".") || undefined };
}

export const UNITTEST: Reader = {
  wakesAt: /(?:FAIL|ERROR): |Ran \d+ tests? in /,
  start(found) {
    let last: Failure | undefined;
    const seen = new Set<string>();
    return {
      line(line) {
        if (/^Ran \d+ tests? in \d/.test(line)) {
          seen.clear();
          last = undefined;
          return found.tally(0);
        }
        if (/^FAILED \([a-z ]+=\d/.test(line))
          return found.tally(sum(line, /(?<=(?:\(|, )(?:failures|errors|unexpected successes)=)\d+/g));
        if (last && /^ {2}File .*, in (?:async)?(?:[sS]etUp|[tT]earDown)$/.test(line)) last.isHook = true;

        const [, kind, title, place] = /^(FAIL|ERROR): (\S+) \(([\w.]+)\)/.exec(line) ?? [];
        if (!title || !place) return;
        const isUnloaded = place.startsWith("unittest.loader._FailedTest");
        if (isUnloaded) found.unload(title);
        if (isUnloaded || seen.has(`${title} ${place}`)) return found.adjust(-1);
        if (seen.size < MOST_KEPT) seen.add(`${title} ${place}`);
        const isHook = /^(?:setUp|tearDown)(?:Class|Module)$/.test(title);
        last = found.fail({ ...unittestName(title, place), isHook, crashed: kind === "ERROR" || undefined });
      },
    };
  },
};
