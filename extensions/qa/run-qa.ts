import { join } from "node:path";
import { messageOf } from "../core/input/refusal.ts";
import { AGENT_FILES, type QaLayer, type QaResult, describeLayer, qaVerdict } from "../core/project/qa.ts";
import type { Task } from "../core/project/task.ts";
import { appendTo, writeWhole } from "../system/files.ts";
import { oneLine, plain } from "../text/text.ts";
import { inspectApp } from "./browser/browser.ts";
import { isUiWork } from "./browser/pages.ts";
import { readQaConfig, readUiSpec } from "./project-files.ts";
import { type LayerOutcome, type QaRequest, couldNotRun, skipped } from "./request.ts";
import { checkTestsPass } from "./test-execution.ts";
import { checkTestsExist } from "./test-existence.ts";
import { fileKinds } from "./test-index.ts";

/** Runs the three layers, stopping at the first that fails, and records the result. Throws only when it cannot be written. */
export async function runQa(request: QaRequest): Promise<QaResult> {
  const layers: QaLayer[] = [];
  let evidence: Pick<QaResult, "screenshots" | "modelCalls"> = { screenshots: [], modelCalls: 0 };

  async function run(name: QaLayer["name"]): Promise<LayerOutcome> {
    if (qaVerdict(layers) === "failed") return skipped("An earlier layer failed.");
    if (request.signal?.aborted) throw new Error("QA was interrupted.");
    const config = readQaConfig(request.project);
    if (config.layers?.[name] === false) return skipped(`Switched off in ${AGENT_FILES.qaConfig}.`);
    if (name === "test_existence") return checkTestsExist(request, fileKinds(config));
    if (name === "test_execution") return checkTestsPass(request, config, fileKinds(config));
    if (!isUiWork(request, readUiSpec(request.project))) return skipped("This is not UI work.");
    const { layer, ...rest } = await inspectApp(request);
    evidence = rest;
    return layer;
  }

  for (const name of ["test_existence", "test_execution", "visual_semantic"] as const) {
    layers.push({ name, ...(await run(name).catch((error) => couldNotRun(plain(messageOf(error))))) });
  }
  const result = { verdict: qaVerdict(layers), layers, ...evidence };
  recordQa(request.project, result, request.task);
  return result;
}

/** Replaces the report, and adds what did not pass to the error log. */
export function recordQa(project: string, result: QaResult, task?: Task): void {
  const time = new Date().toISOString();
  const report = { version: 1, time, task: task ? { id: task.id, title: task.title } : null, ...result };
  writeWhole(join(project, AGENT_FILES.qaReport), `${JSON.stringify(report, null, 2)}\n`);
  const subject = task ? `${oneLine(String(task.id ?? task.title), 80)} ` : "";
  for (const layer of result.layers.filter(({ status }) => status === "failed" || status === "could-not-run")) {
    appendTo(join(project, AGENT_FILES.errors), `[${time}] ${subject}${plain(describeLayer(layer))}\n`);
  }
}
