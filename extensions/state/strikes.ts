import { existsSync } from "node:fs";
import { join } from "node:path";
import { type JSONPath, type Node, findNodeAtLocation, getNodeValue } from "jsonc-parser";
import { orRefuse } from "../core/input/refusal.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { orUndefined } from "../system/errors.ts";
import { readText, writeWhole } from "../system/files.ts";
import { parseJsonTree } from "../system/json.ts";
import { lineNumber } from "../text/lines.ts";
import { plain } from "../text/text.ts";

/** The count never goes higher: `status` in Ralph Protocol 0.2.0 crashes on a fourth strike. */
export const MAX_STRIKES = 3;

export interface StrikeEvent {
  timestamp: string;
  issue: string;
  action: string;
  /** Our own key. A strike without it was given by hand. */
  by?: "loop";
}

/** `.ralph/strikes.json`. A loop and other processes share it, so every function here reads it afresh. */
export interface Strikes {
  runId: number;
  strikes: number;
  /** Our own key: how many of `strikes` a loop gave. */
  automatic: number;
  lastIssue?: string;
  history: StrikeEvent[];
}

/** Creates nothing. Like every function here, it throws a Refusal for a broken file and leaves that file as it is. */
export function readStrikes(project: string): Strikes {
  const stored = { runId: 1, strikes: 0, automatic: 0, lastIssue: "", history: [], ...readStored(project) };
  // Other tools clear the count and start again at 1 without knowing our key.
  const first = stored.history.findLastIndex((event) => event.action.startsWith("Strike 1/"));
  const givenSince = first < 0 ? Infinity : stored.history.slice(first).filter((event) => event.by === "loop").length;
  return { ...stored, automatic: Math.min(stored.automatic, stored.strikes, givenSince) };
}

/** For display, where a broken file is no reason to fail. */
export function strikesToShow(project: string): number {
  return orUndefined(() => readStrikes(project).strikes) ?? 0;
}

/** Writes the defaults, unless the file exists. */
export function createStrikes(project: string): void {
  if (!existsSync(join(project, RECORDS.strikes))) save(project, readStrikes(project));
}

export function addStrike(project: string, reason: string, by: "hand" | "loop"): Strikes {
  const before = readStrikes(project);
  const strikes = Math.min(before.strikes + 1, MAX_STRIKES);
  const handGiven = Math.min(before.strikes - before.automatic + Number(by === "hand"), strikes);
  const event = { ...newEvent(reason, `Strike ${strikes}/${MAX_STRIKES}`), ...(by === "loop" && { by }) };
  const history = [...before.history, event];
  return save(project, { ...before, strikes, automatic: strikes - handGiven, lastIssue: event.issue, history });
}

/** Removes at most `upTo`, automatic ones first, so that a strike given by hand during an iteration outlives it. */
export function clearStrikes(project: string, upTo = Infinity): Strikes {
  const before = readStrikes(project);
  const removed = Math.min(upTo, before.strikes);
  if (removed <= 0) return before;
  const after = { ...before, strikes: before.strikes - removed, automatic: Math.max(0, before.automatic - removed) };
  if (after.automatic === 0) after.lastIssue = handGivenReasons(after).at(-1) ?? "";
  return save(project, after);
}

export function dropAutomaticStrikes(project: string): Strikes {
  return clearStrikes(project, readStrikes(project).automatic);
}

export function resetStrikes(project: string, reason: string): Strikes {
  const before = readStrikes(project);
  const runId = before.runId + 1;
  const event = newEvent(reason.trim() ? `HARD RESET: ${reason}` : "HARD RESET", `New run_id=${runId}`);
  const history = [...before.history, event];
  return save(project, { ...before, runId, strikes: 0, automatic: 0, lastIssue: "", history });
}

/** The file's format, which other tools share, has no field for it. */
export function errorGivenToReset({ history }: Strikes): string | undefined {
  const last = history.findLast(({ issue }) => issue.startsWith("HARD RESET"));
  return /^HARD RESET: (.*)/s.exec(last?.issue ?? "")?.[1];
}

/** The reasons of the hand-given strikes that still stand, oldest first. */
export function handGivenReasons({ strikes, automatic, lastIssue, history }: Strikes): string[] {
  if (strikes <= automatic) return [];
  const reasons = history.filter(isHandGiven).map((event) => event.issue);
  if (reasons.length === 0 && lastIssue && automatic === 0) return [lastIssue];
  return reasons.slice(automatic - strikes);
}

/** It only ever rises, so a reader can tell that there is a new one. */
export function timesGivenByHand({ history }: Strikes): number {
  return history.filter(isHandGiven).length;
}

const isHandGiven = ({ action, by }: StrikeEvent) => /^Strike \d/.test(action) && by !== "loop";

function newEvent(issue: string, action: string): StrikeEvent {
  return { timestamp: new Date().toISOString(), issue: plain(issue).trim(), action };
}

/** Always plain UTF-8 JSON: other tools take anything else for a corrupt file and start it anew. */
function save(project: string, strikes: Strikes): Strikes {
  writeWhole(join(project, RECORDS.strikes), `${JSON.stringify(strikes, null, 2)}\n`);
  return strikes;
}

function readStored(project: string): Partial<Strikes> {
  const read = () => {
    const text = readText(join(project, RECORDS.strikes));
    return text === undefined ? {} : validated(parseJsonTree(text, RECORDS.strikes), text);
  };
  return orRefuse(read, (cause) => `${cause} Correct the file, or delete it to start with no strikes.`);
}

/** Checked on the syntax tree, which knows the line of each value. */
function validated(tree: Node, text: string): Partial<Strikes> {
  const demand = (path: JSONPath, wanted: string, holds: (node: Node) => boolean) => {
    const node = findNodeAtLocation(tree, [...path]);
    if (!node || holds(node)) return;
    throw new Error(
      `${RECORDS.strikes}:${lineNumber(text, node.offset)}: ${path.join(".") || "the file"} must be ${wanted}.`,
    );
  };
  demand([], "a JSON object", (node) => node.type === "object");
  for (const key of ["runId", "strikes", "automatic"]) {
    demand([key], "a whole number, 0 or more", (node) => Number.isSafeInteger(node.value) && node.value >= 0);
  }
  demand(["lastIssue"], "text", (node) => node.type === "string" || node.type === "null");
  demand(["history"], "a list", (node) => node.type === "array");
  const stored = getNodeValue(tree) as Partial<Strikes>;
  const isEvent = (node: Node) =>
    ["timestamp", "issue", "action"].every((key) => findNodeAtLocation(node, [key])?.type === "string");
  stored.history?.forEach((_, index) =>
    demand(["history", index], "an object with a timestamp, issue and action", isEvent),
  );
  return { ...stored, lastIssue: stored.lastIssue ?? "" };
}
