// @ts-check
// Finds and ends processes by a mark: a variable that each hands down to what it starts, whatever group or session that
// moves to. This is JavaScript because a bare Node runs it once the process that set the mark has been killed.
import { execFile } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** @typedef {{ pid: number, parent: number, command: string, marked: boolean, onTerminal: boolean }} Seen */
/** @typedef {{ lastPid: number, forks: number }} Moment */

const GRACE_MS = 1000;
const GIVE_UP_MS = 3000;
const POLL_MS = 10;
/** Too few for process ids to have gone all the way round. */
const FEW_FORKS = 10_000;
/** PF_EXITING and PF_KTHREAD, among the flags of proc(5). */
const EXITING_OR_KERNEL = 0x4 | 0x200000;

/**
 * How far Linux has got in handing out process ids. A search for what has started since then reads only those processes.
 * @returns {Moment | undefined}
 */
export function moment() {
  const lastPid = Number(readProc("sys/kernel/ns_last_pid"));
  const forks = Number(/^processes (\d+)/m.exec(readProc("stat") ?? "")?.[1]);
  return lastPid && forks ? { lastPid, forks } : undefined;
}

/**
 * The processes that carry the mark, and their descendants. It never throws: what cannot be read is not found.
 * @param {string} mark
 * @param {Moment} [since]
 */
export async function findMarked(mark, since) {
  return withDescendants(await look(mark, since), ({ marked }) => marked);
}

/**
 * Ends what `findMarked` finds, with SIGTERM and then SIGKILL. `left` is what would not end, and any family that has a
 * terminal, such as tmux and its windows: the user may be at work in there.
 * @param {string} mark
 * @param {Moment} [since]
 * @returns {Promise<{ ended: Seen[], left: Seen[] }>}
 */
export async function endMarked(mark, since) {
  /** @type {Map<number, Seen>} */
  const asked = new Map();
  const startedAt = performance.now();
  for (;;) {
    // One that has no mark is still known after its parent has gone.
    const found = withDescendants(await look(mark, since), ({ marked, pid }) => marked || asked.has(pid));
    const heads = found.filter(({ onTerminal }) => onTerminal).map((seen) => headOf(seen, found));
    const doomed = found.filter((seen) => !heads.includes(headOf(seen, found)));
    const waitedMs = performance.now() - startedAt;
    if (doomed.length === 0 || (asked.size > 0 && waitedMs > GIVE_UP_MS))
      return { ended: [...asked.values()].filter(({ pid }) => !found.some((seen) => seen.pid === pid)), left: found };
    for (const seen of doomed) {
      if (waitedMs > GRACE_MS) signal(seen.pid, "SIGKILL");
      else if (!asked.has(seen.pid)) signal(seen.pid, "SIGTERM");
      if (!asked.has(seen.pid)) asked.set(seen.pid, seen);
    }
    await sleep(POLL_MS);
  }
}

/** @type {(pid: number, name: NodeJS.Signals) => void} */
function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch {
    // It is gone, or is another user's.
  }
}

/** @type {(all: Seen[], isWanted: (seen: Seen) => boolean) => Seen[]} */
function withDescendants(all, isWanted) {
  const found = new Set(all.filter(isWanted));
  for (const { pid } of found) for (const other of all) if (other.parent === pid) found.add(other);
  return [...found];
}

/** @type {(seen: Seen, family: Seen[]) => Seen} */
function headOf(seen, family) {
  const parent = family.find(({ pid }) => pid === seen.parent);
  return parent ? headOf(parent, family) : seen;
}

/**
 * The command line counts as well as the environment: a shell that exports the mark shows it only there.
 * @type {(mark: string, since?: Moment) => Promise<Seen[]>}
 */
async function look(mark, since) {
  if (process.platform === "win32") return [];
  return (process.platform === "linux" ? lookInProc(`${mark}=1`, since) : lookWithPs(`${mark}=1`)).catch(() => []);
}

/** @type {(setting: string, since?: Moment) => Promise<Seen[]>} */
async function lookInProc(setting, since) {
  const now = since && moment();
  const inOrder = since && now && now.lastPid >= since.lastPid && now.forks - since.forks < FEW_FORKS;
  const pids = readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > (inOrder ? since.lastPid : 0));
  const first = pids.flatMap((pid) => inspect(pid, setting) ?? []);
  if (!first.some(({ blank }) => blank)) return first;
  // In the middle of an exec, a process shows no environment.
  await sleep(POLL_MS);
  return first.flatMap((seen) => (seen.blank ? (inspect(seen.pid, setting) ?? []) : seen));
}

/** @type {(pid: number, setting: string) => (Seen & { blank: boolean }) | undefined} */
function inspect(pid, setting) {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  // The name before these may hold anything.
  const [state, parent, , , terminal, , flags] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (state === "Z" || Number(flags) & EXITING_OR_KERNEL) return undefined;
  const command = (readProc(`${pid}/cmdline`) ?? "").replaceAll("\0", " ").trim();
  const environment = readProc(`${pid}/environ`);
  const marked = command.includes(setting) || Boolean(environment?.includes(setting));
  return { pid, parent: Number(parent), command, marked, onTerminal: terminal !== "0", blank: environment === "" };
}

/** @type {(path: string) => string | undefined} */
function readProc(path) {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return undefined;
  }
}

/**
 * For systems with no /proc, such as macOS.
 * @type {(setting: string) => Promise<Seen[]>}
 */
export async function lookWithPs(setting) {
  const columns = ["pid", "ppid", "stat", "tty", "command"].flatMap((column) => ["-o", `${column}=`]);
  /** @param {string} flags */
  const rows = async (flags) => {
    const { stdout } = await promisify(execFile)("ps", [flags, ...columns], { maxBuffer: Infinity, timeout: 10_000 });
    return [...stdout.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(\S+) +(.*)$/gm)];
  };
  // `e` joins the environment to the command, and that may hold secrets, so the commands come from a list without it.
  const marked = new Set((await rows("axeww")).filter(([row]) => row.includes(setting)).map(([, pid]) => pid));
  return (await rows("axww")).map(([, pid, parent, terminal = "", command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
    marked: marked.has(pid),
    onTerminal: !/^[?-]/.test(terminal),
  }));
}
