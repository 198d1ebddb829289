// A check on a fixed port may reach a server that runs from the checkout, and so judge the checkout's files.
import { existsSync } from "node:fs";
import { basename, isAbsolute, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { CheckResult } from "../../core/journal/check.ts";
import { fileBehind, isWithin } from "../../system/given-path.ts";
import { marking, newMark } from "../../system/process/mark.ts";
import { type Listener, callsDuring, listeners, saysPortTaken } from "../../system/process/ports.ts";
import { inFolderOfKind } from "../../text/file-kinds.ts";
import { oneLine } from "../../text/text.ts";

/** They serve none of the project's code, wherever they were started. */
const SERVICE =
  /^(?:postgres|postmaster|pgbouncer|mysqld|mariadbd|redis|valkey|mongo[ds]|memcached|minio|etcd|clickhouse|cockroach|influxd|nats|meilisearch|mailpit|mailhog|ollama|pglite|azurite|moto_server|ssh|kubectl|docker|podman|rootlessport|chrom|firefox)|elasticsearch|opensearch|kafka|rabbit|dynamodb|localstack/i;
/** Installed elsewhere, these serve the folder that they were started in. */
const WEB_SERVER =
  /\b(?:serve|https?|live-server|[gu]+[nv]icorn|hypercorn|flask|django|fastapi|streamlit|rails|puma|rackup|php|phx|hugo|jekyll|caddy|vite|next|nux[ti]|astro|remix|parcel|react-scripts|webpack|go-build\d*)\b/;
const INTERPRETER = /^(?:node|bun|deno|python|ruby|perl|php|java|dotnet)[\d.]*$/;
const isInstalled = inFolderOfKind("packages", "pythonPackages", "environment", "likelyEnvironment");
const QUIET_MS = 2000;

interface Server extends Listener {
  /** Else it was only started in the checkout, and may be any service. */
  servesProject: boolean;
}

/** The servers that run from one of the `checkouts`, and not from the copy at `root`. */
export function serversOf(checkouts: readonly string[], root: string): Server[] {
  const isTheirs = (path: string) => checkouts.some((checkout) => isWithin(checkout, path));
  const mayBe = (running: Omit<Listener, "port">) =>
    running.pid !== process.pid &&
    !isWithin(root, running.cwd) &&
    (isTheirs(running.cwd) || running.words.some((word) => isAbsolute(word) && isTheirs(fileBehind("", word))));
  return listeners(mayBe).flatMap((listener) => {
    const { cwd, words } = listener;
    if (isService(words)) return [];
    // What another program is given, such as a folder for its data, is not code that it runs.
    const isInterpreter = INTERPRETER.test(basename(words[0]!));
    const files = (isInterpreter ? words.slice(1) : words.slice(0, 1))
      .filter((word) => word && existsSync(resolve(cwd, word)))
      .map((word) => fileBehind(cwd, word));
    const runsProject = files.some((file) => isTheirs(file) && !isInstalled(file));
    const servesProject = runsProject || WEB_SERVER.test(words.join(" "));
    const runsOtherCode = isInterpreter && files.length > 0 && !files.some(isTheirs);
    return runsOtherCode && !servesProject ? [] : [{ ...listener, servesProject }];
  });
}

function isService([program = "", ...args]: readonly string[]): boolean {
  // A process may have set its title, as in "redis-server *:6379".
  const names = [program, args[0] ?? ""].map((word) => basename(word.split(" ")[0]!));
  return names.some((name) => SERVICE.test(name)) || (/^(?:java|beam)/.test(names[0]!) && SERVICE.test(args.join(" ")));
}

export const nameOfServer = ({ port, pid, words }: Server) =>
  `server on the port ${port} (process ${pid}, ${oneLine(words.join(" "), 60)})`;

interface Watched {
  result: CheckResult;
  /** One that may have decided the result. */
  server?: Server;
  isSure?: boolean;
}

/**
 * Runs a check, with a mark for its processes. A short connection leaves no sign of who made it. It is taken for the
 * check's if nobody calls in a pause, and the server is called again in a second run.
 */
export async function watchServers(
  find: () => Server[],
  run: (mark: Record<string, string>) => Promise<CheckResult>,
  signal?: AbortSignal,
): Promise<Watched> {
  const first = await runOnce(find, run);
  const { server } = first;
  if (!server?.servesProject || signal?.aborted) return { ...first, isSure: false };
  if (find().some(({ port }) => port === server.port)) {
    if (first.isSure || !first.wasCalled) return first;
    const pause = () => sleep(QUIET_MS, undefined, { signal }).catch(() => {});
    if ((await callsDuring([server.port], newMark(), pause)).calls.has(server.port)) return first;
  }
  const second = await runOnce(find, run);
  return { ...second, isSure: second.server?.servesProject && (second.isSure || second.wasCalled) };
}

async function runOnce(find: () => Server[], run: (mark: Record<string, string>) => Promise<CheckResult>) {
  const [mark, earlier] = [newMark(), find()];
  const ports = earlier.map(({ port }) => port);
  const { result, calls } = await callsDuring(ports, mark, () => run(marking(mark)));
  const servers = [...earlier, ...find()].sort((a, b) => Number(b.servesProject) - Number(a.servesProject));
  const called = servers.find(({ port }) => calls.has(port));
  if (called) return { result, server: called, wasCalled: true, isSure: calls.get(called.port) === "marked" };
  const inTheWay = !result.passed && saysPortTaken(result.excerpt) ? servers : [];
  const named = inTheWay.find(({ port }) => new RegExp(`\\b${port}\\b`).test(`${result.excerpt} ${result.command}`));
  return { result, server: named ?? inTheWay[0], wasCalled: false, isSure: named !== undefined };
}
