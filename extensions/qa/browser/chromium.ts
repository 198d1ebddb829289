import { randomUUID } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { messageOf } from "../../core/input/refusal.ts";
import { CONFIG_FILE } from "../../core/project/own-paths.ts";
import { load } from "../../system/load.ts";
import { findProgram, shellQuote } from "../../system/process/programs.ts";
import { wordsToEnter } from "../../system/sandbox/enter.ts";
import { policyAround } from "../../system/sandbox/policy.ts";
import { oneLine } from "../../text/text.ts";
import { type InspectRequest, requirePermission } from "../request.ts";

const NAMES = "chromium chromium-browser google-chrome google-chrome-stable chrome microsoft-edge msedge".split(" ");
const MAC_APPS = ["Google Chrome", "Chromium", "Microsoft Edge"];
const WINDOWS_APPS = ["Google/Chrome/Application/chrome", "Microsoft/Edge/Application/msedge"];

export type BrowserTools = Awaited<ReturnType<typeof loadBrowserTools>>;

/** A Chromium on PATH, or where its installer puts it. */
export function findChromium(): string | undefined {
  const roots = [process.env.ProgramFiles, process.env["ProgramFiles(x86)"], process.env.LOCALAPPDATA];
  return [
    ...NAMES,
    ...MAC_APPS.map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`),
    ...roots.flatMap((root) => (root ? WINDOWS_APPS.map((app) => join(root, app)) : [])),
  ]
    .map(findProgram)
    .find(Boolean);
}

/** Throws an error that says how to get what is missing. */
export async function loadBrowserTools({ project, settings, mayRun }: InspectRequest) {
  const { chromium, axeSource } = await loadPackages();
  const chosen = settings.browser;
  if (chosen) requirePermission(shellQuote(chosen), mayRun);
  const executablePath = chosen
    ? findProgram(/[\\/]/.test(chosen) ? resolve(project, chosen) : chosen)
    : (findChromium() ?? findProgram(chromium.executablePath()));
  if (!executablePath) {
    const cause = chosen ? `The browser "${chosen}" was not found.` : "No browser was found.";
    throw new Error(
      `${cause} Install Chromium, Chrome or Edge (on Debian: apt install chromium), ` +
        `or set \`browser\` under [qa] in ${CONFIG_FILE} to the path of one.`,
    );
  }
  // Playwright's own signal handlers would end the host's process.
  const options = { handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false, timeout: 60_000 };
  const launch = () =>
    withLauncher(project, executablePath, (program) =>
      chromium.launch({ ...options, executablePath: program, args: ["--disable-gpu", "--disable-quic"] }),
    ).catch((error) => {
      throw new Error(`The browser ${executablePath} did not start: ${oneLine(messageOf(error), 300)}`);
    });
  return { launch, axeSource };
}

/** The browser shows the agent's pages, so it goes into a copy's sandbox too. A snap has a sandbox of its own, and starts in no other. */
async function withLauncher<T>(project: string, browser: string, launch: (program: string) => Promise<T>): Promise<T> {
  const policy = policyAround(project);
  if (!policy || browser.startsWith("/snap/")) return launch(browser);
  const words = [...(await wordsToEnter(policy, { cwd: project })), browser];
  const script = join(dirname(policy.terms.store), `browser-${randomUUID()}`);
  writeFileSync(script, `#!/bin/sh\nexec ${words.map(shellQuote).join(" ")} "$@"\n`, { mode: 0o700 });
  return launch(script).finally(() => rmSync(script));
}

async function loadPackages() {
  try {
    // Importing axe-core fails inside Pi, and it has to run in the page anyway.
    const axeSource = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
    return { chromium: (await load(() => import("playwright-core"))).chromium, axeSource };
  } catch (error) {
    throw new Error(
      "The browser check needs the optional packages playwright-core and axe-core. " +
        `Run \`npm install --include=optional\` in the folder of pi-ralph-umpire. (${oneLine(messageOf(error).split("\n")[0]!, 200)})`,
    );
  }
}
