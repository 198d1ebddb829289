import type { ModeName } from "../../core/journal/job.ts";
import { load } from "../../system/load.ts";
import type { Lane } from "../lane.ts";
import { attemptsMode } from "./attempts.ts";
import type { Mode } from "./mode.ts";
import { plainMode } from "./plain.ts";
import { ratchetMode } from "./ratchet.ts";

/** Task lists and plans bring parsers with them, which no other loop should have to load. */
const MODES: Record<ModeName, (lane: Lane) => Mode | Promise<Mode>> = {
  plain: plainMode,
  attempts: attemptsMode,
  ratchet: ratchetMode,
  tasks: async (lane) => (await load(() => import("./tasks/tasks.ts"))).tasksMode(lane),
  plan: async (lane) => (await load(() => import("./plan.ts"))).planMode(lane),
};

export const chooseMode = async (lane: Lane) => MODES[lane.record.mode](lane);
