import { either } from "./output-patterns.ts";
import { type CountReading, ONLY_COUNTED, type Runner, WITH_READER } from "./output-runners.ts";

const READ = Object.values(WITH_READER);
const ALL = [...READ, ...Object.values(ONLY_COUNTED)];
const STARTS = ALL.flatMap(({ after, signs }) => [...(after ? [after] : []), ...signs.map(([start]) => start)]);
const TELLING_LINE = new RegExp(`^[ \\t]{0,40}((?:${either(STARTS)}).{0,500})`, "gm");

const startsWith = (line: string, start: RegExp) => line.search(start) === 0;

interface Account {
  ran: number;
  /** It said more than what to take off. */
  reported: boolean;
  closed: boolean;
  names: Set<string>;
}

/** Adds up what test runners say in one stream. */
export class TestTally {
  /** Tests ran, whether or not they were counted. */
  sawSome = false;
  /** A runner whose failures we cannot name has some. */
  hasUnnamedFailures = false;
  /** A failure has been reported that no later tally makes up for. */
  staysRed = false;
  private isLed = false;
  private readonly begun = new Set<Runner>();
  private readonly accounts = new Map<Runner, Account>();

  /** Takes whole lines. Says whether the last tally among them counts a failure, or undefined if there is none. */
  read(text: string): boolean | undefined {
    let isRed: boolean | undefined;
    for (const [, line = ""] of text.matchAll(TELLING_LINE)) {
      for (const runner of ALL) {
        if (runner.after && startsWith(line, runner.after)) this.begun.add(runner);
        if (runner.after && !this.begun.has(runner)) continue;
        const reading = runner.signs.find(([start]) => startsWith(line, start))?.[1](line);
        if (!reading) continue;
        this.enter(runner, reading);
        isRed = this.verdictOf(runner, reading) ?? isRed;
      }
    }
    return isRed;
  }

  /** One for each runner that has reported. */
  get counts(): number[] {
    const reported = [...this.accounts].filter(([, account]) => account.reported);
    return reported
      .filter(([runner]) => !reported.some(([other]) => other.replaces === runner))
      .map(([, { ran }]) => Math.max(0, ran));
  }

  private verdictOf(runner: Runner, { ran, red, fails, leads = false }: CountReading): boolean | undefined {
    const isRed = Boolean(red || fails);
    const isGreen = typeof ran === "number" && ran > 0 && !this.isLed;
    if (leads || typeof ran === "number") this.isLed = leads && (isRed || this.isLed);
    this.hasUnnamedFailures ||= isRed && !READ.includes(runner);
    this.staysRed ||= fails === "for good";
    return isRed || isGreen ? isRed : undefined;
  }

  private enter(runner: Runner, { ran, less = 0, red = false, name }: CountReading): void {
    if (ran === "some") return void (this.sawSome = true);
    const account = this.accounts.get(runner) ?? { ran: 0, reported: false, closed: false, names: new Set() };
    this.accounts.set(runner, account);
    if (account.closed || (name && account.names.has(name))) return;
    if (name) account.names.add(name);
    account.ran += (ran ?? 0) - less;
    account.reported ||= ran !== undefined;
    account.closed = red && account.ran > 0;
  }
}
