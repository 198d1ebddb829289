// One process of an agent program, from its start until what it spent is counted.
import { closeSync, openSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import type { Act } from "../../core/journal/act.ts";
import type { Turn } from "../../loop/agent.ts";
import { orUndefined, writing } from "../../system/errors.ts";
import { makeFolder } from "../../system/folders.ts";
import { marking, newMark } from "../../system/process/mark.ts";
import { findMarked, moment } from "../../system/process/marked.js";
import { type ProcessOptions, type ProcessResult, runShell } from "../../system/process/process.ts";
import { startTimer } from "../../system/timer.ts";
import { oneLine } from "../../text/text.ts";
import { type News, TALLY_SECONDS } from "./format.ts";
import { JsonOutput, formatOf } from "./json-output.ts";
import { Meter } from "./meter.ts";
import { KEPT_BYTES, lastLines, ownOutput } from "./plain-output.ts";

const LAST_LINE_LENGTH = 2000;
/** How long a program may stay after its result. Claude Code would stay for as long as a background command runs. */
const GRACE_MS = 5000;
const INTERRUPT_MS = 3000;
const TALLY_TIMEOUT_MS = 20_000;

export interface Ran extends ProcessResult {
  json: JsonOutput;
  meter: Meter;
  stdout: string;
  stderr: string;
}

export class ProgramRun {
  private readonly startedAt = Date.now();
  private readonly kill = new AbortController();
  private readonly mark = newMark();
  private readonly since = moment();
  private readonly json = new JsonOutput((news) => this.hear(news));
  private readonly meter = new Meter((usage) => this.turn.spend(usage));
  private readonly command: string;
  private cancelGrace?: () => void;
  private stopping?: Promise<void>;
  private wasInterrupted = false;
  private isAtLastReply = false;
  private tallying?: Promise<void>;

  constructor(
    private readonly project: string,
    command: string,
    private readonly turn: Turn,
  ) {
    this.command = turn.redirect?.command(command) ?? command;
  }

  async run(message: string): Promise<Ran> {
    const { project, command, turn, json, meter } = this;
    const { log, budgetLeft } = turn;
    const logFile = writing(log, () => {
      makeFolder(dirname(join(project, log)));
      return openSync(join(project, log), "w", 0o600);
    });
    const ends = { stdout: Buffer.alloc(0), stderr: Buffer.alloc(0) };
    const stderr = new StringDecoder();
    const capped =
      budgetLeft?.costUsd === undefined ? undefined : formatOf(command)?.withCostCap?.(command, budgetLeft.costUsd);
    const tallies = setInterval(() => this.tallyInMidRun(), TALLY_SECONDS * 1000);
    const stop = () => this.stop();
    if (turn.signal.aborted) this.kill.abort();
    turn.signal.addEventListener("abort", stop);
    turn.show({ kind: "doing", text: "working" });
    const result = await this.shell(capped ?? command, {
      signal: this.kill.signal,
      input: message,
      onOutput(chunk, stream) {
        writing(log, () => writeFileSync(logFile, chunk));
        ends[stream] = Buffer.concat([ends[stream], chunk]).subarray(-KEPT_BYTES);
        if (stream === "stdout") json.write(chunk);
        else turn.show({ kind: "stderr", text: stderr.write(chunk) });
      },
    }).finally(() => {
      turn.signal.removeEventListener("abort", stop);
      clearInterval(tallies);
      closeSync(logFile);
    });
    const ending = this.wasInterrupted ? "aborted" : result.ending;
    this.kill.abort();
    json.end();
    this.cancelGrace?.();
    await this.tallying;
    await this.tally();
    const own = (output: Buffer) => ownOutput(output.toString(), message);
    return { ...result, ending, json, meter, stdout: own(ends.stdout), stderr: own(ends.stderr) };
  }

  /** Every process of the program starts here. */
  private shell(line: string, options: Omit<ProcessOptions, "cwd" | "env">): Promise<ProcessResult> {
    const env = { ...this.turn.env, ...marking(this.mark) };
    return runShell(line, { ...options, cwd: this.project, env, sandbox: "agent" });
  }

  private stop(): void {
    if (!this.kill.signal.aborted) this.stopping ??= this.interrupt().finally(() => this.kill.abort());
  }

  /** Gives a program that tells its cost at Ctrl+C the time to. A script or a pipe around it must stay to pass that on. */
  private async interrupt(): Promise<void> {
    const own = (this.json.format ?? formatOf(this.command))?.interruptible;
    if (!own) return;
    const processes = (await findMarked(this.mark, this.since)).filter(({ command }) => own.test(command));
    this.wasInterrupted = processes.length > 0;
    for (const { pid } of processes) orUndefined(() => process.kill(pid, "SIGINT"));
    if (this.wasInterrupted) await sleep(INTERRUPT_MS, undefined, { signal: this.kill.signal }).catch(() => {});
  }

  private hear(news: News): void {
    for (const act of news.acts ?? []) this.show(act);
    this.meter.hear(news);
    // A last reply is paid for, so it is heard out.
    this.isAtLastReply = news.goesOn === false;
    if (news.goesOn && !this.meter.mayGoOn) this.stop();
    if (news.delegated) this.tallyInMidRun();
    if (news.isOver === undefined) return;
    this.cancelGrace?.();
    if (news.isOver) this.cancelGrace = startTimer(GRACE_MS, () => this.stop());
  }

  private show(act: Act): void {
    this.turn.show(act);
    // Its last line is all that a program in plain text tells of what it is at.
    const last = act.kind === "stdout" && !this.json.format && lastLines(act.text.slice(-LAST_LINE_LENGTH), 1);
    if (last && !last.startsWith("{"))
      this.turn.show({ kind: "doing", text: `working, after "${oneLine(last, 100)}"` });
  }

  private tallyInMidRun(): void {
    if (!this.turn.budgetLeft || !this.json.format?.tally) return;
    this.tallying ??= this.tally().then(() => {
      this.tallying = undefined;
      if (!this.meter.mayGoOn && !this.isAtLastReply) this.stop();
    });
  }

  private async tally(): Promise<void> {
    const { project, command, startedAt, meter } = this;
    const { session } = meter;
    if (!session) return;
    const printedBy = async (line: string) => {
      const chunks: Buffer[] = [];
      const { exitCode } = await this.shell(line, {
        timeoutMs: TALLY_TIMEOUT_MS,
        onOutput: (chunk, stream) => stream === "stdout" && chunks.push(chunk),
      });
      return exitCode === 0 ? Buffer.concat(chunks).toString() : undefined;
    };
    meter.take(await this.json.format?.tally?.({ project, session, startedAt, command, printedBy }));
  }
}
