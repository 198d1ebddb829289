// The one place that words what the journal says has happened, for a person who watches and for the report's timeline.
import type { LoopEvent } from "../../core/journal/events.ts";
import type { Save } from "../../core/journal/save.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { clip, names, oneLine } from "../../text/text.ts";
import { formatDuration } from "../../text/units.ts";
import { limitsOf } from "./job.ts";
import { type Audience, typed } from "./steps.ts";
import type { Tone } from "./verdicts.ts";

/** A sentence, in parts. `advice` is of use only at the time. */
export interface EventAccount {
  tone: Tone;
  /** Its first words, which say what kind of event it is. */
  lead: string;
  rest: (string | { code: string } | { advice: string })[];
  /** What a command printed. */
  output?: string;
  /** Whoever watches has done it, or is told in another way. */
  isQuiet?: boolean;
}

const event = (tone: Tone, lead: string, ...rest: (EventAccount["rest"][number] | false | undefined)[]) => ({
  tone,
  lead,
  rest: rest.flatMap((part) => part || []),
});

const quiet = (...parts: Parameters<typeof event>) => ({ ...event(...parts), isQuiet: true });

export function sentenceOf({ lead, rest }: EventAccount): string {
  return oneLine(lead + rest.map((part) => (typeof part === "string" ? part : Object.values(part)[0])).join(""));
}

/** Undefined for what is no news. Iterations and baselines have accounts of their own. */
export function eventOf(entry: LoopEvent, { job, canUndo }: LoopRecord, reader: Audience): EventAccount | undefined {
  switch (entry.type) {
    case "start":
      return quiet("plain", "Started");
    case "resume":
      return quiet("plain", "Resumed");
    case "baseline":
      return entry.cap
        ? event("plain", `The cap is now ${entry.cap} iterations`, ", for the tasks that are new or open again.")
        : undefined;
    case "settings": {
      const limits = limitsOf(entry.settings);
      return limits.length > 0 ? quiet("plain", "New limits", `: ${limits.join(" · ")}`) : undefined;
    }
    case "task-failed":
      return event("bad", `The task "${entry.task.title}" failed.`, ` ${entry.reason}`);
    case "task-skipped":
      return quiet("warn", `The task "${entry.task.title}" is skipped.`);
    case "task-added":
      return quiet("plain", "Task added", `: ${entry.text}`);
    case "task-set-aside":
      return quiet("warn", "Task set aside", `: ${entry.task.title}`);
    case "blocked-call":
      return event("warn", "The guard blocked", ` (${entry.rule}): `, { code: entry.subject });
    case "wait": {
      const lead = `Waiting ${formatDuration(entry.ms)}`;
      if (!entry.shown && !entry.isLimit) return event("warn", lead, ` for the provider: ${entry.cause}`);
      const until = entry.shown
        ? `, until ${entry.shown}, for the provider's limit to end.`
        : " to see whether the provider's limit has ended.";
      const advice = ` ${typed(reader, "resume")} tries now, and ${typed(reader, "stop")} ends the loop.`;
      return event("warn", lead, until, { advice }, ` The provider said: ${entry.cause}`);
    }
    case "limit":
      return event("warn", "The fallback takes over", ` from ${entry.model} until ${entry.shown}: ${entry.cause}`);
    case "model":
      return entry.standIn && event("plain", `Going on with ${entry.model}`, ` (--${entry.standIn}).`);
    case "iteration-dropped": {
      const effect = " That work is yours, and the iteration does not count.";
      return event("plain", "The checkout changed during the wait.", effect);
    }
    case "winner":
      return quiet("good", "Winner", `: attempt ${entry.number} was put in place`);
    case "saved":
      return saved(entry.save, canUndo && !reader.snapshotsGone && typed(reader, "restore", entry.save.id));
    case "commit": {
      const added = entry.added.length > 0 && ` adds ${names(entry.added, 100)}.`;
      return event("plain", "Commit ", { code: entry.commit.slice(0, 7) }, added);
    }
    case "commit-refused": {
      // A hook's verdict is at the end of what it prints.
      const end = clip(oneLine(entry.reason.trimEnd().split("\n").slice(-4).join("\n")), 250, "end");
      const said = `: ${end}${entry.log ? ` (all of it is in ${entry.log})` : ""}`;
      const effect =
        job.worktree &&
        ". It is neither merged nor pushed until the hook passes: mend it in the worktree, or take its task out with undo --task.";
      const lead = job.worktree ? "Your commit hook refused work" : "Could not commit";
      return { ...event("bad", lead, said, effect), output: entry.reason };
    }
    case "reset": {
      const lead = entry.byHand ? "Hard reset by hand" : "Hard reset";
      return { ...event("bad", lead, `: run ${entry.runId} starts from a blank context.`), output: entry.error };
    }
    case "note":
      return quiet("plain", entry.task ? `Note on ${clip(entry.task.title, 200)}` : "Note", `: ${entry.text}`);
    case "note-dropped":
      return quiet("plain", "Note dropped", `: ${entry.text}`);
    case "notes-cleared":
      return quiet("plain", "Notes cleared");
    case "pause":
      return event("plain", "Paused.", { advice: " Resume the loop, or delete .ralph/PAUSE, to go on." });
    case "unpause":
      return quiet("plain", "Pause ended");
    case "warning":
      return event("warn", "Warning", `: ${entry.text}`);
    case "end":
      return quiet("plain", `Ended: ${entry.ending.outcome}`, ` ${entry.ending.reason}`);
    default:
      return undefined;
  }
}

function saved(save: Save, restore: string | false): EventAccount {
  const held = ` before ${save.why}: ${heldBy(save, 20)}.`;
  return event(
    save.taken?.length ? "warn" : "plain",
    "Saved",
    held,
    restore && " To get it back: ",
    restore && { code: restore },
  );
}

export const saveSentence = (save: Save, prefix: string) => sentenceOf(saved(save, `${prefix} restore ${save.id}`));

export function heldBy({ paths: saved, env = {}, taken = [] }: Save, shown: number): string {
  const paths = [...saved, ...Object.keys(env)];
  return [...(paths.length > 0 ? [names(paths, shown)] : []), ...taken].join("; ") || "the branch and the index";
}

/** The loop's own doing, and no mere step forward: a winner replaces only the starting files. */
export function tookAway({ kind, byHand, forward, paths, taken = [] }: Save): boolean {
  if (kind === "ignored") return true;
  return kind === "put-back" && !byHand && (taken.length > 0 || (!forward && paths.length > 0));
}
