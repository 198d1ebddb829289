import { applyEntry } from "../core/journal/apply.ts";
import type { JournalEntry, LoopEvent } from "../core/journal/events.ts";
import { type LaneState, type LoopRecord } from "../core/journal/record.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { JournalWriter, readLoop } from "./journal.ts";

type Listener = (entry: JournalEntry, record: LoopRecord) => void;

/** A loop's journal, open for more events, and the record that they add up to. */
export class LiveJournal {
  private logCount = 0;
  private writer?: JournalWriter;
  private lastSave = 0;
  /** Each hears of every later entry, once the record includes it. */
  readonly followers = new Set<(entry: JournalEntry) => void>();

  /** `home` is the project that keeps the loop's records. Nothing is written before the first event. */
  constructor(
    readonly home: string,
    private current: LoopRecord,
    private readonly listener?: Listener,
  ) {}

  get record(): LoopRecord {
    return this.current;
  }

  /** The lane that writes through this journal. */
  get lane(): LaneState {
    return this.record.main;
  }

  /** Throws when the journal cannot be written. */
  emit(event: LoopEvent & { worker?: number; letter?: string }): void {
    // Only a running loop is listened to.
    const line = this.listener ? event : { ...event, outside: true };
    const entry = (this.writer ??= new JournalWriter(this.home, this.record.id)).append(line);
    applyEntry(this.record, entry);
    for (const follow of this.followers) follow(entry);
    this.listener?.(entry, this.record);
  }

  /** Says it once a loop. */
  warn(text: string): void {
    if (!this.record.warnings.includes(text)) this.emit({ type: "warning", text });
  }

  /** Takes in what another process has added, such as an undo in a pause. */
  reread(): void {
    this.current = readLoop(this.home, this.record.id) ?? this.record;
  }

  /** Relative to `home`. */
  get logFolder(): string {
    return `${RECORDS.logs}/${this.record.id}`;
  }

  /** A new log's path, relative to `home`. */
  newLog(kind: string): string {
    const { open, number: worker } = this.lane;
    const owner = worker ? `worker${worker}` : (open?.number ?? this.record.iterations.length);
    return `${this.logFolder}/${owner}-${kind}-${Date.now().toString(36)}${++this.logCount}.log`;
  }

  /** Workers save at the same time, so an id is taken before its entry is written. */
  newSaveId(): string {
    for (const { id } of this.record.saves) this.lastSave = Math.max(this.lastSave, Number(id.slice(1)) || 0);
    return `s${++this.lastSave}`;
  }

  close(): void {
    this.writer?.close();
  }
}
