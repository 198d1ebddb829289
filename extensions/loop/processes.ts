import { lineToEnd, marking, newMark } from "../system/process/mark.ts";
import { type Seen, endMarked, findMarked, moment } from "../system/process/marked.js";
import { watchdog } from "../system/process/watchdog.ts";
import { oneLine, someOf } from "../text/text.ts";

/** What Pi's shell tool puts before a command. */
const MARKS = /(?:export RALPH_MARK_\w+=1; )+/;

const nameOf = ({ command }: Seen) => oneLine(command.replace(MARKS, ""), 80);

/**
 * All that one loop starts. The agent's processes end with its run. A daemon of a check's or a hook's, such as Gradle's,
 * is there on purpose and is only named, unless this process dies first and so cannot name it.
 */
export class Processes {
  private readonly mark = newMark();
  private readonly onDeath = watchdog(lineToEnd(this.mark));
  private readonly startedAt = moment();
  /** Add it to the environment of whatever the loop runs. */
  readonly env = marking(this.mark);

  constructor(private readonly warn: (text: string) => void) {
    this.onDeath.arm("");
  }

  /** Lends the environment for one run of an agent, and then ends what the run has left. */
  async ofAgent<T>(run: (env: Record<string, string>) => Promise<T>): Promise<T> {
    const [mark, since] = [newMark(), moment()];
    try {
      return await run(marking(this.mark, mark));
    } finally {
      const { ended, left } = await endMarked(mark, since);
      if (ended.length > 0) this.warn(`Ended what the agent left running: ${someOf([...new Set(ended.map(nameOf))])}.`);
      this.name("Started by the agent and not ended", left);
    }
  }

  async nameSurvivors(): Promise<void> {
    this.name("Started in this loop and still running", await findMarked(this.mark, this.startedAt));
  }

  release(): void {
    this.onDeath.dismiss();
  }

  private name(title: string, running: readonly Seen[]): void {
    const pids = running.map(({ pid }) => pid).join(" ");
    if (pids) this.warn(`${title} (to end: kill ${pids}): ${someOf(running.map(nameOf))}.`);
  }
}
