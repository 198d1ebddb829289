import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal, messageOf } from "../../core/input/refusal.ts";
import { CONFIG_FILE } from "../../core/project/own-paths.ts";
import { AGENT_FILES, type QaLayer, type QaResult } from "../../core/project/qa.ts";
import { type UiSpec, appUrlFault, isLocal } from "../../core/project/ui-spec.ts";
import { projectPath } from "../../system/given-path.ts";
import { count, firstOf, oneLine, plain, someOf } from "../../text/text.ts";
import { readUiSpec, startCommand } from "../project-files.ts";
import {
  type InspectRequest,
  LIMITS,
  type LayerOutcome,
  couldNotRun,
  byFindings,
  requirePermission,
  skipped,
} from "../request.ts";
import { isListening, portOf, startApp } from "./app.ts";
import { type BrowserTools, loadBrowserTools } from "./chromium.ts";
import { type FlowFailure, playFlow } from "./flows.ts";
import { askJudge } from "./model-opinion.ts";
import { inspectPage } from "./page-rules.ts";
import { type Play, type Visit, planFlows, planVisits } from "./pages.ts";
import type { Inspector, Screenshot } from "./tab.ts";

const MAX_FINDINGS = 20;
const untold = (more: number) => `And ${more} more, which will be named once these are mended.`;
const NOT_BUILT = { ...skipped("Later tasks build the pages."), shots: [] };

type Inspection = { layer: QaLayer } & Pick<QaResult, "screenshots" | "modelCalls">;

/** Layer 3 alone. Never throws: whatever keeps it from running is the layer's finding. */
export async function inspectApp(request: InspectRequest): Promise<Inspection> {
  const name = "visual_semantic";
  try {
    const { shots, ...outcome } = await applyRules(request);
    request.signal?.throwIfAborted();
    const screenshots = shots.map((shot, index) => saveScreenshot(shot, index, request));
    if (outcome.status !== "passed" || !request.settings.judge)
      return { layer: { name, ...outcome }, screenshots, modelCalls: 0 };
    const { modelCalls, ...opinion } = await askJudge(shots, request);
    return { layer: { name, ...outcome, ...opinion }, screenshots, modelCalls };
  } catch (error) {
    const finding = request.signal?.aborted ? "The browser check was interrupted." : plain(messageOf(error));
    return { layer: { name, ...couldNotRun(finding) }, screenshots: [], modelCalls: 0 };
  }
}

/** Throws a Refusal, naming `source`, unless the text is an address that a browser opens. */
export function parseAddress(text: string, source: string): URL {
  if (/^(https?|file):\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new Refusal(`${source} must be a whole address such as http://localhost:3000, not "${text}".`);
}

function locateApp({ settings, url: given }: InspectRequest, spec: UiSpec | undefined): { url: URL; start?: string } {
  const start = startCommand(settings, spec);
  const planned = spec?.app?.url;
  const fault = !given && !settings.url && planned && appUrlFault(planned);
  if (fault) throw new Error(fault);
  const own = settings.url ?? planned;
  if (given !== undefined) {
    const url = parseAddress(given, "The URL");
    const isAnotherApp = own !== undefined && URL.canParse(own) && new URL(own).port !== url.port;
    return { url, start: isAnotherApp ? undefined : start };
  }
  if (own !== undefined) return { url: parseAddress(own, `\`url\` under [qa] in ${CONFIG_FILE}`), start };
  throw new Error(
    `The app's address is not known. Set \`url\` (and \`start\`, the command that serves it) under [qa] in ${CONFIG_FILE}, ` +
      `or under "app" in ${AGENT_FILES.uiSpec}.`,
  );
}

async function applyRules(request: InspectRequest): Promise<LayerOutcome & { shots: Screenshot[] }> {
  request.signal?.throwIfAborted();
  const spec = readUiSpec(request.project);
  const { url: given, start } = locateApp(request, spec);
  const url = given.protocol === "file:" && request.redirect ? new URL(request.redirect.text(given.href)) : given;
  const visits = planVisits(url, spec, request);
  const plays = planFlows(url, spec, request);
  if (visits.length + plays.length === 0) return NOT_BUILT;
  const tools = await loadBrowserTools(request);
  mkdirSync(resolve(request.project, request.outputDir), { recursive: true });

  const app = await serve(url, start, request);
  try {
    const fault = await app?.ready();
    if (fault) return { ...byFindings([fault]), shots: [] };
    const { pages, played, failures, flows } = await withBrowser(tools, spec?.app?.ignore ?? [], request, (inspector) =>
      useApp(visits, isLocal(url) ? plays : [], inspector, request.signal),
    );
    // First, so that a report with little room shows these.
    const stepShots = failures.flatMap(({ shot }) => shot ?? []);
    const flowFindings = failures.map(({ finding, shot }) =>
      shot ? `${finding}\nScreenshot: ${screenshotPath(shot, stepShots.indexOf(shot), request)}` : finding,
    );
    const findings = [app?.crash() ?? [], flowFindings, ...pages.map((page) => page.findings)].flat();
    if (findings.length + pages.length + played.length === 0) return NOT_BUILT;
    const note = findings.length === 0 ? { note: howFar(played, url, spec) } : {};
    return {
      ...byFindings(firstOf(findings, MAX_FINDINGS, untold)),
      ...note,
      ...(played.length > 0 && { flows }),
      shots: [...stepShots, ...pages.flatMap((page) => page.shots)],
    };
  } finally {
    await app?.stop();
  }
}

/** Starts the app, unless it is meant to be running already. */
async function serve(url: URL, start: string | undefined, request: InspectRequest) {
  if (url.protocol === "file:") return undefined;
  if (await isListening(url)) {
    const server = isLocal(url) && request.redirect?.serverOn(portOf(url));
    if (server)
      throw new Error(
        `The ${server} runs from your checkout, so the browser would not see the copy's files. ` +
          (start ? "Stop it, or move it to another port." : `Stop it, and set \`start\` under [qa] in ${CONFIG_FILE}.`),
      );
    if (!start || request.url !== undefined) return undefined;
    throw new Error(
      `Something else already listens on ${url.host}, so the browser would not see the app that \`${start}\` starts. ` +
        "Stop that program, or give the app another port.",
    );
  }
  if (!start)
    throw new Error(`Nothing answers at ${url.href}. Start the app, or set \`start\` under [qa] in ${CONFIG_FILE}.`);
  requirePermission(start, request.mayRun);
  return startApp(start, url, request);
}

const nameOf = ({ flow }: Play) => oneLine(flow.name ?? flow.field ?? "", 200);

/** What a pass does and does not show. */
function howFar(played: Play[], url: URL, spec: UiSpec | undefined): string {
  const names = played.map(nameOf);
  if (names.length > 0) return oneLine(`Played ${count(names.length, "flow")}: ${someOf(names)}`, 400);
  if (!spec?.flows.length) return `Pages were only loaded: ${AGENT_FILES.uiSpec} gives no flow to play.`;
  return `Pages were only loaded: ${isLocal(url) ? "no flow applies here yet" : "flows are played only on a loopback or file address"}.`;
}

async function useApp(visits: Visit[], plays: Play[], inspector: Inspector, signal?: AbortSignal) {
  const pages = [];
  const broken = new Set<string>();
  for (const visit of visits) {
    signal?.throwIfAborted();
    const page = await inspectPage(visit, inspector);
    if (page) pages.push(page);
    if (page?.findings.length) broken.add(visit.url.href);
  }
  // A flow on a page that has failed would only repeat its faults.
  const played = plays.filter(({ url }) => !broken.has(url.href));
  const failures: FlowFailure[] = [];
  const flows = { passed: [] as string[], failed: [] as string[] };
  for (const play of played) {
    signal?.throwIfAborted();
    const failure = await playFlow(play, inspector);
    if (failure) failures.push(failure);
    flows[failure ? "failed" : "passed"].push(nameOf(play));
  }
  return { pages, played, failures, flows };
}

async function withBrowser<T>(
  tools: BrowserTools,
  ignore: string[],
  request: InspectRequest,
  use: (inspector: Inspector) => Promise<T>,
) {
  const { signal, limits } = request;
  const browser = await tools.launch();
  const inspector = { browser, axeSource: tools.axeSource, ignore, limits: { ...LIMITS, ...limits } };
  const close = () => browser.close().catch(() => {});
  signal?.addEventListener("abort", close);
  try {
    return await use(inspector);
  } finally {
    signal?.removeEventListener("abort", close);
    await close();
  }
}

/** Relative to the project. */
function screenshotPath({ page, screen }: Screenshot, index: number, { project, outputDir }: InspectRequest): string {
  const slug = page.replace(/\W+/g, "-").replace(/^-|-$/g, "").slice(-60) || "home";
  return projectPath(project, outputDir, `${index + 1}-${slug}-${screen}.png`);
}

function saveScreenshot(shot: Screenshot, index: number, request: InspectRequest): string {
  const path = screenshotPath(shot, index, request);
  writeFileSync(resolve(request.project, path), shot.png);
  return path;
}
