import type { CheckResult } from "../core/journal/check.ts";
import type { Standing } from "../core/journal/events.ts";
import { checkCommands } from "../core/journal/job.ts";
import { checksHold } from "../core/rules/ranking.ts";
import type { Run } from "./run.ts";

/** Runs the checks, then the score. `earlier` are the results on these very same files, if there are any. */
export async function measure(run: Run, objections: string[], earlier: readonly CheckResult[] = []): Promise<Standing> {
  const { settings, control } = run;
  const standing: Standing = { checks: [], objections };
  for (const command of checkCommands(settings)) {
    let result = await run.command(command);
    const last = earlier.find((check) => check.command === command);
    if (last && last.passed !== result.passed && !control.interruption) {
      result = { ...(await run.command(command)), flaky: true };
      run.warn(`${command} is flaky: its verdict changed while the files did not.`);
    }
    if (control.interruption) return standing;
    standing.checks.push(result);
  }
  if (!settings.score || !checksHold(standing, settings)) return standing;

  const scored = await run.command(settings.score, "score");
  if (scored.exitCode === 0 && scored.lastNumber !== null) return { ...standing, score: scored.lastNumber };
  if (!control.interruption)
    run.warn(`${settings.score} gave no score: ${scored.exitCode === 0 ? "it printed no number" : scored.headline}`);
  return standing;
}
