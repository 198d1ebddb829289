import { Refusal } from "../core/input/refusal.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { loopIds, readLastLoop, readLoop } from "../state/journal.ts";
import type { Host, Input } from "./subcommand.ts";

export const LOOP_OPTION = { "--loop <loop>": "Which loop: its id, as log --all lists it, or its branch" };
export const NO_LOOP = "No loop has run in this project yet.";

/** The loop that `--loop` names, or else the last. */
export function chosenLoop({ options }: Pick<Input, "options">, { project, prefix }: Host): LoopRecord {
  const id = options.loop?.toString();
  const record = id === undefined ? readLastLoop(project) : loopIds(project).includes(id) && readLoop(project, id);
  if (record) return record;
  throw new Refusal(id === undefined ? NO_LOOP : `There is no loop "${id}"; ${prefix} log --all lists them.`);
}
