import type { ModeName } from "../../core/journal/job.ts";
import { load } from "../../system/load.ts";
import type { Loop } from "../loop.ts";
import { attemptsMode } from "./attempts.ts";
import type { Mode } from "./mode.ts";
import { plainMode } from "./plain.ts";
import { ratchetMode } from "./ratchet.ts";

/** Task lists and plans bring parsers with them, which no other loop should have to load. */
const MODES: Record<ModeName, (loop: Loop) => Mode | Promise<Mode>> = {
  plain: plainMode,
  attempts: attemptsMode,
  ratchet: ratchetMode,
  tasks: async (loop) => (await load(() => import("./tasks/tasks.ts"))).tasksMode(loop),
  plan: async (loop) => (await load(() => import("./plan.ts"))).planMode(loop),
};

export const chooseMode = async (loop: Loop) => MODES[loop.record.mode](loop);
