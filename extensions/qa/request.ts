import type { RunCheck } from "../core/journal/check.ts";
import type { QaSettings } from "../core/journal/settings.ts";
import type { Judge, MayRun, QaLayer } from "../core/project/qa.ts";
import type { Task } from "../core/project/task.ts";
import { wholeCommand } from "../text/text.ts";

export interface InspectRequest {
  project: string;
  settings: QaSettings;
  /** For the app. */
  env?: NodeJS.ProcessEnv;
  /** Set where the project is a copy of the user's checkout. */
  redirect?: {
    text(text: string): string;
    command(line: string): string;
    /** The name of a server on this port that shows the checkout. */
    serverOn(port: number): string | undefined;
  };
  /** An address that the user gave, in place of the configured one. An app that already answers there is used as it is. */
  url?: string;
  /** The task being judged. Without it, every page of the UI spec is due. */
  task?: Task;
  /** The whole list, which says whose pages are built by now and whether UI work is still to come. */
  tasks?: readonly Task[];
  mayRun?: MayRun;
  judge?: Judge;
  /** For screenshots and the app's log; absolute, or relative to the project. */
  outputDir: string;
  signal?: AbortSignal;
  limits?: Partial<typeof LIMITS>;
}

export const LIMITS = {
  /** For the app to answer. */
  startMs: 90_000,
  /** For a page to show something, its required elements, or what a step of a flow names. */
  drawMs: 8_000,
  /** For a control to take a click or a key, and the page that this opens to answer. */
  actMs: 20_000,
  /** For one page, or one step of a flow, in all. */
  pageMs: 90_000,
};

export interface QaRequest extends Omit<InspectRequest, "url"> {
  /** Files added or modified since the task began, relative to the project. */
  changed: string[];
  runCheck: RunCheck;
}

export type LayerOutcome = Omit<QaLayer, "name">;

export const byFindings = (findings: string[]): LayerOutcome => ({
  status: findings.length ? "failed" : "passed",
  findings,
});
export const skipped = (reason: string): LayerOutcome => ({ status: "skipped", findings: [reason] });
export const couldNotRun = (cause: string): LayerOutcome => ({ status: "could-not-run", findings: [cause] });

/** Throws when the guard refuses the command, which ends its layer as "could-not-run". */
export function requirePermission(command: string, mayRun: MayRun | undefined): void {
  const reason = mayRun?.(command);
  if (reason !== undefined) throw new Error(`\`${wholeCommand(command)}\` may not run: ${reason}`);
}
