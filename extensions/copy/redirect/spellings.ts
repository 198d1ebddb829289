// Finds the paths in a text that lead into a folder, however they are spelt, by following them on disk.
import { lstatSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { orUndefined } from "../../system/errors.ts";
import { fileBehind, isWithin, spellingsOf } from "../../system/given-path.ts";
import { isWindows } from "../../system/process/programs.ts";

/** Both are whole paths with no link in them. */
export interface Relocation {
  from: string;
  to: string;
}

const NAME_LENGTH = 255;
const MOST_WORDS_IN_A_NAME = 8;
/** After these, a slash goes on with a path or an address that began earlier. */
const MID_PATH = String.raw`[\p{L}\p{N}\p{M}_.~/})\]-]|(?<!\*)\*`;
/** A path begins after these all the same: `-I`, `${X:-`, `\n`, `sqlite://` and `file://localhost`. */
const LEADS_IN = String.raw`(?:^|[\s"',=;])-[A-Za-z]{1,12}|:-|\\[nt]|:\/{2,3}|file:(?:\/\/localhost)?`;
const ROOT = isWindows ? String.raw`\b[A-Za-z]:(?=[\\/])` : String.raw`\/(?<=(?:(?<!${MID_PATH})|${LEADS_IN})\/)(?!\/)`;
const START = new RegExp(String.raw`${ROOT}|~(?<![\w/.]~)(?=\/)|\$(?:\w+|\{\w+\}|\(HOME\))(?="?\/)`, "uy");
const STEP = new RegExp(
  isWindows ? String.raw`["']?[\\/]+([^\\/\n]{0,${NAME_LENGTH}})` : String.raw`["']?\/+([^/\n]{0,${NAME_LENGTH}})`,
  "y",
);
const NAME_ENDS = /[\s"'`:;,=)\]}<>|&*?!\\$\0]|\.(?![\p{L}\p{N}_])|(?![\0-\x7f])\p{P}|$/gu;
/** The copy has no folder `.git`, and what the loop logs in the checkout stays there. */
const STAYS = /^\/(?:\.git\/\w|(?:\S*\/)?\.ralph\/(?:logs|archive)\/)/;

const forShell = (path: string) => path.replace(/[^\p{L}\p{N}\p{M}_@%+:,./-]/gu, "\\$&");

/** The ways to write a name with odd characters. A path is replaced in the way that it was written. */
const ESCAPES = {
  none: { read: (name: string) => name, write: (path: string) => path },
  quotes: { read: (name: string) => name.replace(/["']/g, ""), write: (path: string) => path },
  json: {
    read: (name: string) => name.replace(/\\u(\w{4})/g, (_, code: string) => String.fromCharCode(parseInt(code, 16))),
    write: (path: string) => path,
  },
  backslash: { read: (name: string) => name.replace(/\\(.)/g, "$1"), write: forShell },
  ninja: {
    read: (name: string) => name.replace(/\$([ :$])/g, "$1"),
    write: (path: string) => path.replace(/[ :$]/g, "$$$&"),
  },
  url: {
    read: (name: string) => (name.includes("%") && orUndefined(() => decodeURIComponent(name))) || name,
    write: (path: string) => pathToFileURL(path).pathname,
  },
};
type Escape = keyof typeof ESCAPES;
const ALL_ESCAPES = Object.keys(ESCAPES) as Escape[];

interface Step {
  /** With no link in it. */
  at: string;
  /** Where that is in the copy, if it has moved. */
  moved?: string;
}

/** It remembers what it has seen on disk, so keep one only for a moment. */
export class Spellings {
  private readonly steps = new Map<string, Step | undefined>();
  /** Many times faster than `START` on a text that names no path. */
  private readonly likelyStart: RegExp;

  constructor(private readonly moves: readonly Relocation[]) {
    const tops = [...(orUndefined(() => readdirSync("/")) ?? []), ...moves.map(({ from }) => from.slice(1))];
    const letters = new Set(tops.map((name) => /^[\w.]*/.exec(name)![0].replaceAll(".", "\\.")));
    const root = isWindows ? String.raw`\w(?=:)` : String.raw`\/(?=["']?(?:${[...letters].join("|")}))`;
    this.likelyStart = new RegExp(String.raw`${root}|~(?=\/)|\$(?=[{(]?\w+[})]?"?\/)`, "g");
  }

  /** Where a whole path is in the copy, if it leads into a folder that has moved. */
  path(path: string): string | undefined {
    for (const spelling of spellingsOf("", path)) {
      const move = this.moves.find(({ from }) => isWithin(from, spelling));
      if (move) return join(move.to, relative(move.from, spelling));
    }
    return undefined;
  }

  /** With `isShell`, the new path is quoted as its place in the line needs. */
  text(text: string, isShell = false): string {
    let [result, done] = ["", 0];
    this.likelyStart.lastIndex = 0;
    for (let likely; (likely = this.likelyStart.exec(text));) {
      const { index } = likely;
      START.lastIndex = index;
      const start = index < done ? undefined : START.exec(text)?.[0];
      const found = start && this.follow(text, start, index);
      if (!found || STAYS.test(text.slice(found.end, found.end + NAME_LENGTH))) continue;
      const escape = !isWindows && text.endsWith("file://", index) ? "url" : found.escape;
      // A quote inside the old path has its other half outside.
      const quotes = found.hasQuotes ? text.slice(index, found.end).replace(/[^"']/g, "") : "";
      const written = ESCAPES[escape].write(found.moved);
      const before = () => text.slice(isShell ? 0 : text.lastIndexOf("\n", index) + 1, index);
      const quoted = isShell || quotes ? quotedAfter(before(), written, escape === "backslash") : written;
      result += text.slice(done, index) + quoted + quotes;
      done = found.end;
    }
    return result + text.slice(done);
  }

  private follow(text: string, start: string, index: number) {
    let at = this.folderAt(start);
    let end = start === "/" ? index : index + start.length;
    let [escape, hasQuotes]: [Escape, boolean] = ["none", false];
    while (at !== undefined) {
      STEP.lastIndex = end;
      const [whole, rest] = STEP.exec(text) ?? [];
      const next = rest ? this.longestName(at, rest) : undefined;
      if (!next) return undefined;
      end += whole!.length - rest!.length + next.length;
      hasQuotes ||= next.escape === "quotes" || /^["']/.test(whole!);
      if (next.escape !== "none") escape = next.escape;
      if (next.moved) return { moved: next.moved, end, escape, hasQuotes };
      at = next.at;
    }
    return undefined;
  }

  /** A variable that names the checkout itself is redirected on its own. */
  private folderAt(start: string): string | undefined {
    if (start === "/" || start.endsWith(":")) return resolve(`${start}/`);
    const name = start.replace(/\W/g, "");
    const value = start === "~" ? homedir() : /^(?:OLD)?PWD$/.test(name) ? undefined : process.env[name];
    return value && isAbsolute(value) && !this.path(value) ? fileBehind("", value) : undefined;
  }

  /** In "shop two/x" the name is "shop two" if there is such a folder, and else "shop". */
  private longestName(folder: string, rest: string) {
    const ends: number[] = [];
    NAME_ENDS.lastIndex = 0;
    while (ends.length < MOST_WORDS_IN_A_NAME && ends.at(-1) !== rest.length) ends.push(NAME_ENDS.exec(rest)!.index);
    for (const length of ends.reverse()) {
      const written = rest.slice(0, length);
      if (/^$|["']$/.test(written)) continue;
      for (const escape of /["'\\$%]/.test(written) ? ALL_ESCAPES : (["none"] as const)) {
        const step = this.step(folder, ESCAPES[escape].read(written));
        if (step) return { ...step, length, escape };
      }
    }
    return undefined;
  }

  private step(folder: string, name: string): Step | undefined {
    const key = `${folder}/${name}`;
    if (!this.steps.has(key)) this.steps.set(key, this.lookUp(name === ".." ? dirname(folder) : join(folder, name)));
    return this.steps.get(key);
  }

  private lookUp(path: string): Step | undefined {
    const stats = orUndefined(() => lstatSync(path, { throwIfNoEntry: false }));
    if (!stats && !this.moves.some(({ from }) => isWithin(path, from))) return undefined;
    return { at: stats?.isSymbolicLink() ? fileBehind("", path) : path, moved: this.path(path) };
  }
}

function quotedAfter(line: string, path: string, isEscaped: boolean): string {
  const open = line.replace(/\\[^]|'[^']*'|"(?:\\[^]|[^"\\])*"|(["'])[^]*/g, "$1").at(-1);
  if (open === "'") return path.replaceAll("'", "'\\''");
  if (isEscaped) return path;
  return open === '"' ? path.replace(/["$`\\]/g, "\\$&") : forShell(path);
}
