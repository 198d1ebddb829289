import { runCheck } from "../checks/run/run-check.ts";
import { Refusal } from "../core/input/refusal.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { type QaResult, describeLayer, qaVerdict } from "../core/project/qa.ts";
import { hideRecords, locate } from "../git/place.ts";
import { uncommittedInProject } from "../git/status.ts";
import { openWorkspace } from "../git/workspace.ts";
import type { InspectRequest } from "../qa/request.ts";
import { load } from "../system/load.ts";
import { count, wholeCommand } from "../text/text.ts";
import { type Host, type Subcommand, settingsIn } from "./subcommand.ts";

const EXIT_CODES: Record<QaResult["verdict"], number> = { passed: 0, failed: 1, "could-not-run": 2 };

export const qa: Subcommand = {
  name: "qa",
  summary: "Check that changes have passing tests, and that the app works",
  options: { "--url <url>": "Only open this address in the browser" },
  async run({ options: { url } }, host) {
    const { project, signal, judge } = host;
    const outputDir = `${RECORDS.logs}/qa-${new Date().toISOString().replace(/[:.]/g, "-")}`;
    // Whoever asks for QA has asked for its commands, so they are shown and not guarded.
    const mayRun = (command: string) => void host.print(`Running: ${wholeCommand(command)}`);
    const request = { project, settings: settingsIn(host).qa, outputDir, mayRun, judge, signal };
    const result = typeof url === "string" ? await browserOnly({ ...request, url }) : await allLayers(request, host);

    for (const layer of result.layers) host.print(describeLayer(layer));
    if (result.screenshots.length > 0) host.print(`${count(result.screenshots.length, "screenshot")} in ${outputDir}`);
    if (result.modelCalls > 0) host.print(count(result.modelCalls, "model call"));
    if (result.layers.every((layer) => layer.status === "skipped"))
      throw new Refusal("Every layer was skipped, so nothing was checked.");
    return EXIT_CODES[result.verdict];
  },
};

// QA is imported on first use: its schemas would slow the start of every other subcommand.

async function browserOnly(request: InspectRequest & { url: string }): Promise<QaResult> {
  const { inspectApp, parseAddress } = await load(() => import("../qa/browser/browser.ts"));
  const { recordQa } = await load(() => import("../qa/run-qa.ts"));
  parseAddress(request.url, "--url");
  await hideRecords(await locate(request.project));
  const { layer, ...evidence } = await inspectApp(request);
  const result = { verdict: qaVerdict([layer]), layers: [layer], ...evidence };
  recordQa(request.project, result);
  return result;
}

async function allLayers(request: InspectRequest, host: Host): Promise<QaResult> {
  const { project, outputDir, signal } = request;
  const { qaCommands } = await load(() => import("../qa/commands.ts"));
  const { runQa } = await load(() => import("../qa/run-qa.ts"));
  // Refuses broken files before anything is written.
  qaCommands(project, request.settings);
  await hideRecords(await locate(project));
  const timeoutMs = settingsIn(host).checkTimeout;
  const shell = host.shell?.();
  let runs = 0;
  return runQa({
    ...request,
    changed: await uncommittedFiles(project),
    runCheck: (command) =>
      runCheck(command, { project, log: `${outputDir}/tests-${++runs}.log`, timeoutMs, signal, shell }),
  });
}

/** Relative to the project. Outside git, that is every file. */
async function uncommittedFiles(project: string): Promise<string[]> {
  const { repo } = await openWorkspace(project);
  return repo ? uncommittedInProject(repo) : (await load(() => import("../qa/test-index.ts"))).ownFiles(project);
}
