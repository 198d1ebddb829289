// A check that fails before any work should be read of while the user is still there.
import { setTimeout as sleep } from "node:timers/promises";
import { failingAlready } from "../../report/account/first-checks.ts";
import { readLoop } from "../../state/journal.ts";
import { orUndefined } from "../../system/errors.ts";
import { oneLine, wholeCommand } from "../../text/text.ts";
import { runsIn } from "../finding/open-loops.ts";
import { type Host, announce } from "../subcommand.ts";

const WAIT_MS = 30_000;
const LOOK_EVERY_MS = 100;

/** Says how the first checks of a loop in the background went. Ctrl+C, or closing Pi, ends only the wait. */
export async function awaitFirstChecks(host: Host, project: string, id: string, waitMs = WAIT_MS): Promise<void> {
  // The worktree may be discarded meanwhile.
  const read = () => orUndefined(() => readLoop(project, id));
  let record = read();
  if (!record || record.job.settings.checks.length === 0) return;
  const [deadline, told] = [Date.now() + waitMs, record.warnings.length];
  if (!record.firstStanding) announce(host, "Running the first checks…");
  while (record && !record.firstStanding) {
    if (Date.now() > deadline || host.signal.aborted)
      return host.print(`The first checks are still running. ${host.prefix} status will say how they went.`);
    await sleep(LOOK_EVERY_MS);
    // Asked first, since a loop that has just ended has written its last lines.
    const runs = runsIn(project) === id;
    record = read();
    if (!runs && !record?.firstStanding)
      return host.warn(`The loop ended before its first checks did. ${oneLine(record?.ending?.reason ?? "")}`.trim());
  }
  const passed = record?.firstStanding?.checks.filter((check) => check.passed) ?? [];
  for (const { command } of passed) host.print(`${wholeCommand(command)} passes.`);
  const bad = record ? [...failingAlready(record), ...record.warnings.slice(told).map((text) => oneLine(text))] : [];
  if (bad.length > 0) host.warn(bad.join("\n"));
}
