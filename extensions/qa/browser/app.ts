import { lookup as systemLookup } from "node:dns";
import { appendFileSync, writeFileSync } from "node:fs";
import { get as httpGet } from "node:http";
import { get as httpsGet } from "node:https";
import { type LookupFunction, connect } from "node:net";
import { resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { isLoopback } from "../../core/project/ui-spec.ts";
import { type ProcessResult, runShell } from "../../system/process/process.ts";
import { startTimer } from "../../system/timer.ts";
import { clip, fenced, plain, wholeCommand } from "../../text/text.ts";
import { type InspectRequest, LIMITS } from "../request.ts";

const POLL_MS = 100;
const MAX_LOG_BYTES = 5 * 1024 * 1024;
const TAIL_BYTES = 2000;
/** What a proxy or a dev server says while the app behind it is warming up. */
const NOT_READY = [502, 503, 504];

/** Browsers take every *.localhost for this machine, which the system's resolver may not. */
const lookup: LookupFunction = (host, options, found) =>
  systemLookup(host.endsWith(".localhost") ? "localhost" : host, options, found);

export const portOf = (url: URL) => Number(url.port || (url.protocol === "https:" ? 443 : 80));

/** Whether anything accepts connections at the address. */
export function isListening(url: URL): Promise<boolean> {
  const socket = connect({ host: url.hostname.replace(/^\[|\]$/g, ""), port: portOf(url), lookup, timeout: 5000 });
  return new Promise<boolean>((settle) => {
    for (const event of ["connect", "error", "timeout"]) socket.on(event, () => settle(event === "connect"));
  }).finally(() => socket.destroy());
}

function answers(url: URL, signal: AbortSignal): Promise<boolean> {
  return new Promise((settle) => {
    // Local dev servers sign their own certificates.
    const options = { signal, lookup, agent: false, rejectUnauthorized: !isLoopback(url) };
    const request = (url.protocol === "https:" ? httpsGet : httpGet)(url, options, (response) => {
      settle(!NOT_READY.includes(response.statusCode ?? 0));
      request.destroy();
    });
    request.on("error", () => settle(false));
  });
}

export function startApp(
  command: string,
  url: URL,
  { project, outputDir, signal, limits, env, redirect }: InspectRequest,
) {
  const { startMs } = { ...LIMITS, ...limits };
  const log = resolve(project, outputDir, "app.log");
  const stopper = new AbortController();
  const end = () => stopper.abort();
  const over = signal ? AbortSignal.any([signal, stopper.signal]) : stopper.signal;
  let tail = Buffer.alloc(0);
  let logged = 0;
  let result: Omit<ProcessResult, "durationMs"> | undefined;

  writeFileSync(log, "");
  const onOutput = (chunk: Buffer) => {
    tail = Buffer.concat([tail, chunk]).subarray(-4 * TAIL_BYTES);
    if (logged < MAX_LOG_BYTES) appendFileSync(log, chunk);
    logged += chunk.length;
  };
  // BROWSER=none keeps dev servers from opening a window on the user's desktop.
  const running = runShell(redirect?.command(command) ?? command, {
    cwd: project,
    env: { ...env, BROWSER: "none" },
    signal: over,
    mayLeave: "nothing",
    onOutput,
  })
    .catch((error: Error) => ({ ending: "killed" as const, exitCode: null, detail: error.message }))
    .then((ended) => {
      result = ended;
      end();
    });

  const withOutput = (finding: string) => {
    const output = clip(plain(tail.toString()).trim(), TAIL_BYTES, "end");
    return output === "" ? `${finding} It printed nothing.` : `${finding} Its output:\n${fenced(output)}`;
  };
  const crash = () => {
    if (!result || result.ending === "aborted") return undefined;
    const how = result.ending === "exited" ? `exited with code ${result.exitCode}` : `ended (${result.detail})`;
    return withOutput(
      `The app (\`${wholeCommand(command)}\`) ${how}. It must stay in the foreground and serve ${url.href}.`,
    );
  };

  return {
    /** A finding, if it has exited by itself. */
    crash,
    /** Waits until the app answers. Returns a finding if it exits or never does. */
    async ready() {
      const cancelTimeout = startTimer(startMs, end);
      try {
        while (!over.aborted) {
          if (await answers(url, over)) return undefined;
          await delay(POLL_MS);
        }
      } finally {
        cancelTimeout();
      }
      return (
        crash() ??
        withOutput(`The app (\`${wholeCommand(command)}\`) did not answer at ${url.href} within ${startMs / 1000} s.`)
      );
    },
    /** Ends the app and all that it started. Never throws. */
    async stop() {
      end();
      await running;
    },
  };
}
