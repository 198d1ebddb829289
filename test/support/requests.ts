// What a scripted model has been asked, whether by a real Pi or by the scripted agent.
import { oneLine } from "../../extensions/text/text.ts";
import { watcher } from "./waiting.ts";

export interface Request {
  /** Counts all requests, from 1. */
  n: number;
  /** Counts, from 1, the requests with no tool result after the last user message. Retries and summaries count too. */
  run: number;
  /** Counts the later requests of that run, from 0. */
  step: number;
  /** The tool results in its own run so far. Unlike `step`, it holds for runs at the same time. */
  results: number;
  /** The text of all messages, without the system prompt. */
  text: string;
  /** The text of the newest message: the prompt at step 0, later a tool's result. */
  last: string;
}

/** The place of a request that follows `previous`. */
export function numbered(previous: Request | undefined, results: number) {
  const { n = 0, run = 0, step = 0 } = previous ?? {};
  return { n: n + 1, results, ...(results > 0 ? { run, step: step + 1 } : { run: run + 1, step: 0 }) };
}

/** `context` adds to the message of a wait that fails. */
export function requestLog<R extends Request>(context: () => string) {
  const requests: R[] = [];
  const describe = ({ n, run, step, last }: R) => `  ${n} (run ${run}, step ${step}): ${oneLine(last, 200)}`;
  const { changed, until } = watcher(() =>
    ["The model's last requests:", ...requests.slice(-20).map(describe), context()].join("\n"),
  );
  const first = (what: string, test: (request: R) => unknown, timeoutMs?: number) =>
    until(() => requests.find(test), timeoutMs, what);
  return {
    changed,
    seen: {
      requests,
      /** The first request of each run. */
      runs: () => requests.filter((request) => request.step === 0),
      /** Waits for the request with this number, or the first that passes the test. It may have come already. */
      request: (which: number | ((request: R) => unknown), timeoutMs?: number) =>
        first(`request ${which}`, typeof which === "number" ? ({ n }) => n === which : which, timeoutMs),
      /** Waits for the first request of this run. */
      run: (run: number, timeoutMs?: number) => first(`run ${run}`, (request) => request.run === run, timeoutMs),
    },
  };
}
