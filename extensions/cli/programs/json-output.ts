import { StringDecoder } from "node:string_decoder";
import { programIn } from "../../core/input/agent-command.ts";
import { isObject } from "../../core/input/objects.ts";
import { blockTracker } from "../../text/markdown.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { type Format, type Json, type News, parsed } from "./format.ts";
import { gemini } from "./gemini.ts";
import { openCode } from "./opencode.ts";
import { pi } from "./pi.ts";
import { KEPT_BYTES } from "./plain-output.ts";

const FORMATS: readonly Format[] = [claudeCode, codex, gemini, openCode, pi];

/** The format that a command line asks for, before any output has shown it. */
export const formatOf = (command: string) => FORMATS.find(({ name }) => name === programIn(command)?.name);

/** Bounds the memory that endless output takes. A longer event is passed over. */
const LONGEST_EVENT = 32 * 1024 * 1024;

/** Reads a program's stdout as it comes. The first event that a format recognises settles whose output it is. */
export class JsonOutput {
  /** Why the run failed, by the program's own account, which may be empty. */
  failure?: string;
  format?: Format;
  /** The program has given its result, though it may stay. */
  isOver = false;
  private read?: ReturnType<Format["reader"]>;
  private message?: string;
  /** The plain lines since the last event, such as those of a script around the program. */
  private afterwards = "";
  private readonly decoder = new StringDecoder("utf8");
  private line = "";
  /** JSON that is spread over lines, until its closing bracket. */
  private document?: string;
  /** The lines that are no known program's events, and have not been passed on yet. */
  private printed = "";
  private readonly isInBlock = blockTracker();

  constructor(private readonly onNews: (news: News) => void) {}

  /** The closing words. Undefined when no message could be read. */
  get text(): string | undefined {
    return this.message === undefined ? undefined : `${this.message}\n${this.afterwards}`.trimEnd();
  }

  write(chunk: Buffer): void {
    for (const [index, piece] of this.decoder.write(chunk).split("\n").entries()) {
      if (index > 0) this.endLine();
      if (this.line.length < LONGEST_EVENT) this.line += piece;
    }
    this.passOnPrinted();
  }

  end(): void {
    if (this.line) this.endLine();
    this.passOnPrinted();
  }

  private endLine(): void {
    const line = this.line.trimEnd();
    this.line = "";
    this.readLine(line);
    // Until a format is known, even JSON may be a reply in plain text.
    if (!this.format) this.printed += `${line}\n`;
  }

  private passOnPrinted(): void {
    const text = this.printed;
    this.printed = "";
    if (text) this.onNews({ acts: [{ kind: "stdout", text }] });
  }

  private readLine(line: string): void {
    // A reply in plain text may show such events in a code block.
    if ((!this.read && this.isInBlock(line)) || line === "") return;
    if (line === "{" || line === "[") this.document = line;
    else if (this.document !== undefined && /^[\s}\]]/.test(line)) {
      if (this.document.length < LONGEST_EVENT) this.document += line;
      if (/^[}\]]/.test(line)) this.parse(this.document);
    } else if (/^\[?\{/.test(line)) this.parse(line);
    else if (this.format) {
      this.afterwards = `${this.afterwards}\n${line}`.slice(-KEPT_BYTES);
      this.printed += `${line}\n`;
    }
  }

  private parse(json: string): void {
    this.document = undefined;
    for (const event of [parsed(json)].flat()) if (isObject(event)) this.take(event);
  }

  private take(event: Json): void {
    this.afterwards = "";
    this.format ??= FORMATS.find((format) => format.recognises(event));
    this.read ??= this.format?.reader();
    const news = this.read?.(event);
    if (!news) return;
    this.message = news.text ?? this.message;
    this.isOver = news.isOver ?? this.isOver;
    // A later word that it failed, with no reason, keeps the reason given before.
    if (news.failure === false) this.failure = undefined;
    else if (news.failure !== undefined) this.failure = news.failure || (this.failure ?? "");
    this.passOnPrinted();
    this.onNews(news);
  }
}
