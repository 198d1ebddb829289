// Programs that run the tests of several packages at once, and mix their output: Turborepo, Nx, pnpm and `go test -json`.
import { MOST_KEPT } from "./reader.ts";

/** Whose line it is. */
export interface OutputSource {
  /** The package, with the script unless that is "test". Empty outside a wrapper. */
  label: string;
  /** Parts output that has the same label. */
  goPackage?: string;
}

const labelOf = (name: string, script: string) => (script === "test" ? name : `${name}:${script}`);

const TURBO_PREFIX = /^([@\w./-]+):([a-z][\w:.-]*):(?: |$)/i;
const PNPM_PREFIX = /^([@\w./-]+) ([a-z][\w:.-]*)([:$])(?: |$)/i;
const NX_PREFIX = /^([@\w./-]+):(?: |$)/;
const NX_HEADING = /^(?:::group::\S* *)?> (?:nx run )?([@\w./-]+):"?([a-z][\w:.-]*)"?(?: {2}\[.*\])?$/i;
const SUCCESS =
  /^ *(?:> +)?(?:NX|Lerna \(powered by Nx\)) +Successfully ran |^ Tasks: +([1-9]\d*) successful, \1 total/;
const STOP = /RECURSIVE_RUN_FIRST_FAIL|^ *Tasks not run because/;

/** Text with none of these has no line of a wrapper's. */
export const MAY_BE_WRAPPED =
  /^(?:[@\w./-]+[: ][a-z][\w:.-]*[:$]|\{"|> |::group|Failed| *Tasks| *(?:NX|Lerna) |Output of )|FIRST_FAIL/im;

/** Tells the packages' lines apart, and notes what the wrapper itself says. */
export class Wrappers {
  /** The labels that it says have failed. */
  readonly failed = new Set<string>();
  succeeded = false;
  /** It says that it has left output out. */
  hidesOutput = false;
  stoppedEarly = false;
  /** By prefix, for those that are too plain to be believed unannounced. */
  private readonly announced = new Map<string, string>();
  /** Nx prints each package's output under a heading. */
  private section = "";
  private isListingFailures = false;
  private unfinished = 0;

  get isActive(): boolean {
    return this.announced.size > 0 || this.isListingFailures;
  }

  unwrap(line: string): OutputSource & { text: string } {
    this.readOwnLine(line);
    const { label, text } = this.withoutPrefix(line);
    return { label, ...(fromGoJson(text) ?? { text }) };
  }

  private withoutPrefix(line: string): { label: string; text: string } {
    const nx = NX_PREFIX.exec(line);
    const project = nx && this.announced.get(nx[1]!);
    if (project) return { label: project, text: line.slice(nx[0].length) };
    const turbo = TURBO_PREFIX.exec(line);
    if (turbo) return { label: labelOf(turbo[1]!, turbo[2]!), text: line.slice(turbo[0].length) };

    const [prefix, folder = "", script = "", mark] = PNPM_PREFIX.exec(line) ?? [];
    const [key, label] = [`${folder} ${script}`, labelOf(folder, script)];
    if (mark === "$") this.announce(key, label);
    if (!prefix || !(this.announced.has(key) || (folder.includes("/") && script.startsWith("test"))))
      return { label: this.section, text: line };
    const text = line.slice(prefix.length);
    if (text === "Failed") this.fail(label);
    return { label, text: mark === "$" ? `$ ${text}` : text };
  }

  private readOwnLine(line: string): void {
    const heading = NX_HEADING.exec(line);
    // Lerna's headings look like npm's name for a script, such as "> test:unit".
    if (heading && (line.includes("nx run ") || heading[1]!.startsWith("@"))) {
      this.section = labelOf(heading[1]!, heading[2]!);
      this.announce(heading[1]!, this.section);
    }
    this.succeeded ||= SUCCESS.test(line);
    this.hidesOutput ||= /^Output of \d+ successful tasks? w/.test(line);
    this.stoppedEarly ||= STOP.test(line);

    const tasks = /^ Tasks: +(\d+) successful, (\d+) total/.exec(line);
    if (tasks) this.unfinished = Number(tasks[2]) - Number(tasks[1]);
    if (/^Failed: +\S+#/.test(line)) {
      const failed = [...line.matchAll(/([^\s#]+)#([^\s,]+)/g)];
      for (const [, name, script] of failed) this.fail(labelOf(name!, script!));
      this.stoppedEarly ||= failed.length < this.unfinished;
    }

    const listed = this.isListingFailures && /^ *- ([^\s:]+):(\S+)$/.exec(line);
    if (listed) this.fail(labelOf(listed[1]!, listed[2]!));
    else if (line.trim() !== "") this.isListingFailures = line.trim() === "Failed tasks:";
  }

  private announce(prefix: string, label: string): void {
    if (this.announced.size < MOST_KEPT) this.announced.set(prefix, label);
  }

  private fail(label: string): void {
    if (this.failed.size < MOST_KEPT) this.failed.add(label);
  }
}

/** Each event holds a line of what `go test -v` would have printed. */
function fromGoJson(line: string): { goPackage?: string; text: string } | undefined {
  if (!/^\{"(?:Time|Action|ImportPath)":/.test(line)) return undefined;
  try {
    const { Action, Package, Output = "" } = JSON.parse(line) as Record<string, unknown>;
    if (typeof Action !== "string") return undefined;
    return { goPackage: typeof Package === "string" ? Package : undefined, text: String(Output).replace(/\n$/, "") };
  } catch {
    return undefined;
  }
}
