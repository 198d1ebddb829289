import { mkdirSync, writeFileSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { AGENT_FILES, type QaLayer, type QaResult } from "../core/project/qa.ts";
import { CONFIG_FILE } from "../core/project/own-paths.ts";
import { Refusal, messageOf } from "../core/input/refusal.ts";
import { plain } from "../core/text/text.ts";
import { type UiSpec, appUrlFault } from "../core/project/ui-spec.ts";
import { isListening, startApp } from "./app.ts";
import { type BrowserTools, loadBrowserTools } from "./chromium.ts";
import { askJudge } from "./judge.ts";
import { type Screenshot, inspectPage } from "./page-rules.ts";
import { type Visit, planVisits } from "./pages.ts";
import { readUiSpec } from "./project-files.ts";
import {
  type InspectRequest,
  LIMITS,
  type Outcome,
  couldNotRun,
  judged,
  requirePermission,
  skipped,
} from "./request.ts";

const MAX_FINDINGS = 20;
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
    return { layer: { name, ...opinion }, screenshots, modelCalls };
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

/** The config beats the UI spec. An address in the config with no `start` beside it means that the user runs the app. */
function locateApp({ settings, url: given }: InspectRequest, spec: UiSpec | undefined): { url: URL; start?: string } {
  const start = settings.start ?? (settings.url ? undefined : spec?.app?.start);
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

async function applyRules(request: InspectRequest): Promise<Outcome & { shots: Screenshot[] }> {
  request.signal?.throwIfAborted();
  const spec = readUiSpec(request.project);
  const { url, start } = locateApp(request, spec);
  const visits = planVisits(url, spec, request);
  if (visits.length === 0) return NOT_BUILT;
  const tools = await loadBrowserTools(request);
  mkdirSync(resolve(request.project, request.outputDir), { recursive: true });

  const app = await serve(url, start, request);
  try {
    const fault = await app?.ready();
    if (fault) return { ...judged([fault]), shots: [] };
    const pages = await inspectPages(visits, tools, spec?.app?.ignore ?? [], request);
    const findings = [app?.crash() ?? [], ...pages.map((page) => page.findings)].flat();
    if (findings.length === 0 && pages.length === 0) return NOT_BUILT;
    const untold = findings.splice(MAX_FINDINGS);
    if (untold.length > 0) findings.push(`And ${untold.length} more, which will be named once these are mended.`);
    return { ...judged(findings), shots: pages.flatMap((page) => page.shots) };
  } finally {
    await app?.stop();
  }
}

/** Starts the app, unless it is meant to be running already. */
async function serve(url: URL, start: string | undefined, request: InspectRequest) {
  if (url.protocol === "file:") return undefined;
  if (await isListening(url)) {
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

async function inspectPages(visits: Visit[], tools: BrowserTools, ignore: string[], request: InspectRequest) {
  const { signal, limits } = request;
  const browser = await tools.launch();
  const inspector = { browser, axeSource: tools.axeSource, ignore, limits: { ...LIMITS, ...limits } };
  const close = () => browser.close().catch(() => {});
  signal?.addEventListener("abort", close);
  try {
    const pages = [];
    for (const visit of visits) {
      signal?.throwIfAborted();
      pages.push(await inspectPage(visit, inspector));
    }
    return pages.filter((page) => page !== undefined);
  } finally {
    signal?.removeEventListener("abort", close);
    await close();
  }
}

function saveScreenshot({ page, screen, png }: Screenshot, index: number, request: InspectRequest): string {
  const slug = page.replace(/\W+/g, "-").replace(/^-|-$/g, "").slice(-60) || "home";
  const path = resolve(request.project, request.outputDir, `${index + 1}-${slug}-${screen}.png`);
  writeFileSync(path, png);
  return relative(request.project, path).replaceAll(sep, "/");
}
