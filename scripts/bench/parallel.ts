// What workers gain, with a scripted model that takes as long as a quick real one.
import { setTimeout as sleep } from "node:timers/promises";
import type { PiLine } from "../../test/support/hosts.ts";
import type { Script } from "../../test/support/model.ts";
import { CLAIM, bash } from "../../test/support/replies.ts";
import { LONG_ENOUGH_MS } from "./contenders.ts";
import { SMALL, peakMemory, sourceFiles, withStage } from "./measure.ts";

const MODEL_MS = 15_000;
const TASKS = Array.from({ length: 8 }, (_, at) => ({ id: `T${at + 1}`, title: `Make T${at + 1}.txt`, passes: false }));

const script: Script = async ({ results, text }) => {
  if (results > 0) return CLAIM;
  await sleep(MODEL_MS);
  return bash(`echo done > ${/## Your task\n\n(T\d+)/.exec(text)?.[1] ?? "attempt"}.txt`);
};

/** From the command, in a Pi that has started, to the summary. `memory` is that Pi's, which is the coordinator. */
export function measureParallel(line: PiLine, flags: string) {
  const files = { ...sourceFiles(SMALL), "prd.json": JSON.stringify({ userStories: TASKS }, null, 2) };
  return withStage({ line, files, script }, async (stage) => {
    const pi = stage.rpc([], { timeoutMs: LONG_ENOUGH_MS });
    await pi.send({ type: "get_state" });
    const startedAt = performance.now();
    await pi.prompt(`/loop --check true ${flags}`);
    const summary = await pi.notice(/ after \d+ iteration/, 1, LONG_ENOUGH_MS);
    if (!/^. Complete/.test(summary)) throw new Error(summary);
    return { took: performance.now() - startedAt, memory: peakMemory(pi.child.pid) };
  });
}
