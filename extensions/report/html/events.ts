import type { JournalEntry, Standing } from "../../core/journal/events.ts";
import { clip, count } from "../../core/text/text.ts";
import { formatDuration } from "../../core/text/units.ts";
import { limitsOf } from "../notices.ts";
import { heldBy, names } from "../saves.ts";
import { checkResults } from "./checks.ts";
import { remarkList } from "./iteration.ts";
import { type Content, type Markup, type Tone, code, html, revealed } from "./markup.ts";
import { type Draft, commandFor } from "./subject.ts";

const TEXT_BYTES = 2500;

const line = (tone: Tone, label: string, ...words: Content[]) =>
  html`<div class="event"><b class="${tone}">${label}</b> <bdi>${words}</bdi></div>`;

const folded = (summary: Markup, body: Content) =>
  html`<details class="aside">
    <summary>${summary}</summary>
    <div class="body">${body}</div>
  </details>`;

const short = (text: string) => clip(text, TEXT_BYTES);

/** What the timeline says of an entry, if anything. Iterations have cards instead. */
export function eventLine(draft: Draft, entry: JournalEntry): Markup | undefined {
  switch (entry.type) {
    case "start":
      return line("plain", "Started");
    case "resume":
      return line("plain", "Resumed");
    case "settings": {
      const limits = limitsOf(entry.settings);
      return limits.length > 0 ? line("plain", "New limits", limits.join(" · ")) : undefined;
    }
    case "baseline":
      return baseline(draft, entry.standing);
    case "task-failed":
      return line("bad", "Task failed", short(`${entry.task.title}: ${entry.reason}`));
    case "blocked-call":
      return line("warn", "Guard blocked", code(short(entry.subject)), ` (${short(entry.rule)})`);
    case "wait":
      return line("warn", "Provider outage", `a wait of ${formatDuration(entry.ms)}: ${short(entry.cause)}`);
    case "limit":
      return line("warn", "Fallback", short(`in place of ${entry.model} until ${entry.shown}: ${entry.cause}`));
    case "winner":
      return line("good", "Winner", `attempt ${entry.number} was put in place`);
    case "saved": {
      const { id, why } = entry.save;
      const restore = draft.canUndo && [" · ", code(commandFor(draft, `restore ${id}`))];
      return line("plain", `Saved as ${id}`, short(`before ${why}: ${revealed(heldBy(entry.save, 4))}`), restore);
    }
    case "commit":
      return line(
        "plain",
        "Committed",
        code(entry.commit.slice(0, 7)),
        entry.added.length > 0 && short(` adds ${names(entry.added, 100)}`),
      );
    case "commit-refused":
      return folded(
        line("bad", "Commit refused", entry.log && code(entry.log)),
        html`<pre>${clip(entry.reason, TEXT_BYTES, "end")}</pre>`,
      );
    case "reset": {
      const label = entry.byHand ? "Hard reset by hand" : "Hard reset";
      const summary = line("bad", label, `run ${entry.runId} starts from a blank context`);
      return entry.error ? folded(summary, html`<pre>${short(entry.error)}</pre>`) : summary;
    }
    case "note":
      return line("plain", entry.task ? `Note on ${clip(entry.task.title, 200)}` : "Note", short(entry.text));
    case "note-dropped":
      return line("plain", "Note dropped", short(entry.text));
    case "task-skipped":
      return line("plain", "Task skipped", short(entry.task.title));
    case "task-set-aside":
      return line("warn", "Task set aside", short(entry.task.title));
    case "notes-cleared":
      return line("plain", "Notes cleared");
    case "pause":
      return line("plain", "Paused");
    case "unpause":
      return line("plain", "Pause ended");
    case "warning":
      return line("warn", "Warning", short(entry.text));
    case "end":
      return line("plain", `Ended: ${entry.ending.outcome}`, short(entry.ending.reason));
    default:
      return undefined;
  }
}

function baseline(draft: Draft, { checks, objections, score, tasks }: Standing): Markup | undefined {
  const facts = [
    checks.length > 0 && `${checks.filter((check) => check.passed).length} of ${count(checks.length, "check")} passing`,
    score !== undefined && `score ${score}`,
    tasks && `${tasks.done} of ${count(tasks.total, "task")} done`,
  ].filter(Boolean);
  if (facts.length === 0) return undefined;
  const summary = line("plain", "Baseline", facts.join(" · "));
  if (checks.length + objections.length === 0) return summary;
  return folded(summary, [remarkList(objections), checkResults(draft, checks)]);
}
