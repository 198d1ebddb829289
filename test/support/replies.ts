import type { Answer, ModelRequest, Reply, Script } from "./model.ts";
import type { Request } from "./requests.ts";

/** Dollars per million tokens. */
export const PRICE = { input: 1, output: 5 };

export const CLAIM = "<promise>COMPLETE</promise>";
export const HANG = { hang: true } as const;

export const call = (tool: string, args: object, text?: string): Answer => ({ text, tools: [[tool, args]] });
export const bash = (command: string, text?: string) => call("bash", { command }, text);
export const write = (path: string, content: string, text?: string) => call("write", { path, content }, text);

/** A reply, a promise of one (such as a `gate`), or a function that gives one. */
export type Step<R = ModelRequest> = Reply | Promise<Reply> | Script<R>;

/**
 * One argument for each run: its only step, or a list of steps. The last argument serves all later runs too.
 * A run that has used up its steps says "Done."
 *
 *     perRun([write("a.txt", "1"), "Half way."], [bash("touch b.txt"), CLAIM])
 */
export function perRun<R extends Request = ModelRequest>(...runs: (Step<R> | Step<R>[])[]): Script<R> {
  return (request) => {
    const steps = runs[Math.min(request.run, runs.length) - 1];
    const step = (Array.isArray(steps) ? steps : [steps])[request.step] ?? "Done.";
    return typeof step === "function" ? step(request) : step;
  };
}
