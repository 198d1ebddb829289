// Codex 0.177 prints tokens only for a turn that completes, and without its subagents'. Its session files hold every request.
import { readFile, readdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { asSeenFrom } from "../../system/sandbox/closed.ts";
import { DAY_MS } from "../../text/units.ts";
import { type Json, type RunSoFar, type Tally, addUp, fields, parsed, string } from "./format.ts";

/** A file's time comes from a coarser clock than ours. */
const CLOCK_SLACK_MS = 2000;

/** Each thread has a file, in the folder of the day on which it began. */
function dayFolders(project: string, since: number): string[] {
  const sessions = asSeenFrom(project, join(process.env.CODEX_HOME || join(homedir(), ".codex"), "sessions"));
  const twoDigits = (number: number) => String(number).padStart(2, "0");
  const folders = new Set<string>();
  for (let time = since; time < Date.now() + DAY_MS; time += DAY_MS / 2) {
    const day = new Date(time);
    folders.add(join(sessions, String(day.getFullYear()), twoDigits(day.getMonth() + 1), twoDigits(day.getDate())));
  }
  return [...folders];
}

async function requestsIn(file: string, since: number): Promise<Json[]> {
  if ((await stat(file)).mtimeMs < since - CLOCK_SLACK_MS) return [];
  return (await readFile(file, "utf8"))
    .split("\n")
    .filter((line) => line.includes('"token_usage_record"'))
    .map((line) => fields(parsed(line)))
    .filter(({ type, timestamp }) => type === "token_usage_record" && Date.parse(string(timestamp)) >= since)
    .map(({ payload }) => fields(payload));
}

export async function codexTally({ project, session, startedAt }: RunSoFar): Promise<Tally | undefined> {
  // A subagent's file may repeat its parent's history.
  const requests = new Map<unknown, Json>();
  for (const folder of dayFolders(project, startedAt)) {
    for (const name of await readdir(folder).catch(() => [])) {
      for (const request of await requestsIn(join(folder, name), startedAt).catch(() => []))
        if (request.session_id === session) requests.set(request.response_id ?? request, request);
    }
  }
  if (requests.size === 0) return undefined;
  const tally = { own: { tokens: 0, costUsd: 0 }, subagents: { tokens: 0, costUsd: 0 } };
  for (const { thread_id, usage } of requests.values())
    tally[thread_id === session ? "own" : "subagents"].tokens += addUp(fields(usage).total_tokens);
  return tally;
}
