// What the readers of test runners have in common.
import type { FailedTest } from "../../core/journal/check.ts";

/** Reads the names in one runner's output. Both streams come to it, in no fixed order between them. */
export interface Reader {
  /** The start of a line. Earlier lines are not shown to the reader, so other tools' output costs little. */
  wakesAt: RegExp;
  start(found: Findings): { line(line: string): void; end?(): void };
}

/** `isHook` can be set later, since a stack trace is often what gives a hook away. */
export type Failure = FailedTest & { isHook?: boolean };

/** What a reader keeps of each kind, however much is printed. */
export const MOST_KEPT = 10_000;

const ERROR_CLASS = /^\s*(?:error: |name: ')?(?:Uncaught )?(\w*Error)\b/;
const CRASH = /^(?:Type|Reference|Range|Syntax|Attribute|Name|Key|Index|Value|Import|ModuleNotFound|ZeroDivision)Error/;

/** Whether the error that this line names is a crash. Undefined if it names none. */
export function isCrash(line: string): boolean | undefined {
  const name = ERROR_CLASS.exec(line)?.[1];
  return name === undefined ? undefined : CRASH.test(name);
}

export function keep<T>(list: T[], item: T): void {
  if (list.length < MOST_KEPT) list.push(item);
}

/** What one runner has said. */
export class Findings {
  readonly failures: Failure[] = [];
  readonly unloaded: string[] = [];
  /** Something failed that is neither a test nor a file's loading. */
  hasOtherFault = false;
  stoppedEarly = false;
  private hasTally = false;
  private counted = 0;
  private awaitingError: Failure[] = [];

  /** `sharesError`: the error to come is also that of the failure before, if that has had none. */
  fail(test: Failure, sharesError = false): Failure {
    keep(this.failures, test);
    if (!sharesError) this.awaitingError = [];
    keep(this.awaitingError, test);
    return test;
  }

  /** Takes a line below a failure's name. The first that names an error says whether the test crashed. */
  explain(line: string): void {
    const crashed = this.awaitingError.length > 0 ? isCrash(line) : undefined;
    if (crashed === undefined) return;
    if (crashed) for (const test of this.awaitingError) test.crashed = true;
    this.awaitingError = [];
  }

  unload(file: string): void {
    keep(this.unloaded, file);
    this.awaitingError = [];
  }

  tally(failures: number): void {
    this.hasTally = true;
    this.counted += failures;
  }

  /** For what the runner tallies and we do not, or the other way round. */
  adjust(by: number): void {
    this.counted += by;
  }

  /** How many failed tests its tallies lead us to expect. Undefined until it has printed one. */
  get expected(): number | undefined {
    return this.hasTally ? this.counted : undefined;
  }
}

/** The sum of the numbers that a global pattern finds. */
export const sum = (line: string, numbers: RegExp) =>
  [...line.matchAll(numbers)].reduce((all, [n]) => all + Number(n), 0);
