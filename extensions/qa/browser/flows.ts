import { setTimeout as delay } from "node:timers/promises";
import type { Locator, Page, Route } from "playwright-core";
import { messageOf } from "../../core/input/refusal.ts";
import { type FlowStep, type FlowTarget, describeStep } from "../../core/project/ui-flows.ts";
import { isLocal } from "../../core/project/ui-spec.ts";
import { orUndefined } from "../../system/errors.ts";
import { oneLine } from "../../text/text.ts";
import { findVisible } from "./elements.ts";
import { showsSomething } from "./in-page.ts";
import type { PageWatch } from "./page-watch.ts";
import type { Play } from "./pages.ts";
import {
  BLANK,
  DESKTOP,
  type Inspector,
  MAX_BUSY_MS,
  PHONE,
  POLL_MS,
  QUIET_MS,
  type Screenshot,
  blame,
  inTime,
  layoutFaults,
  open,
  overflowFaults,
  screenshot,
  withTab,
} from "./tab.ts";

const SCREENSHOT_MS = 15_000;

export interface FlowFailure {
  finding: string;
  /** Undefined when the page no longer responds. */
  shot?: Screenshot;
}

/** A fault of the app, in words for the agent. */
class Fault extends Error {}

interface Stage extends Inspector {
  page: Page;
  watch: PageWatch;
  /** The step that a fault is put down to, from 1. While the page opens it is 0. */
  step: number;
  /** The last step that did something, which is what errors come from. */
  lastAction: number;
  /** How many requests, dialogs, downloads and tabs the page has started. */
  effects: number;
  /** An address off this machine that the page tried to open. */
  leftFor?: string;
}

/** Plays one flow, once, since it may change the app's data. Undefined when it works. Throws when the browser is gone. */
export function playFlow({ flow, url }: Play, inspector: Inspector): Promise<FlowFailure | undefined> {
  return withTab(inspector, url, DESKTOP, async (page, watch) => {
    const stage: Stage = { ...inspector, page, watch, step: 0, lastAction: 0, effects: 0 };
    try {
      await prepare(stage);
      await play(url, flow.steps, stage);
      return undefined;
    } catch (error) {
      const cause = error instanceof Fault ? error.message : blame(error, inspector);
      const { step } = stage;
      const title = flow.name ? `Flow ${JSON.stringify(flow.name)}` : flow.field;
      const place = step > 0 ? `step ${step} (${describeStep(flow.steps[step - 1]!)})` : `on opening ${flow.path}`;
      const png = await inTime(screenshot(page), Math.min(SCREENSHOT_MS, stage.limits.pageMs)).catch(() => undefined);
      const screen = page.viewportSize()?.width === PHONE.width ? PHONE.name : DESKTOP.name;
      return {
        finding: `${oneLine(`${title}, ${place}`, 400)}: ${cause}`,
        shot: png && { page: `${flow.name ?? flow.field} step ${step}`.toLowerCase(), screen, png },
      };
    }
  });
}

async function prepare(stage: Stage): Promise<void> {
  const { page } = stage;
  const note = () => stage.effects++;
  page.on("request", note).on("download", note).on("popup", note).on("filechooser", note);
  // Whoever clicks "Delete" also answers "Are you sure?".
  page.on("dialog", (dialog) => (note(), dialog.accept(dialog.defaultValue()).catch(() => {})));
  const stayHere = (route: Route) => {
    const request = route.request();
    // The first request of a new tab has no frame yet.
    if (!request.isNavigationRequest() || orUndefined(() => request.frame().parentFrame())) return route.continue();
    stage.leftFor = request.url();
    return route.abort("aborted");
  };
  await page.context().route((url) => !isLocal(url), stayHere);
}

async function play(url: URL, steps: FlowStep[], stage: Stage): Promise<void> {
  const timed = <T>(work: Promise<T>) => inTime(work, stage.limits.pageMs);
  const status = await timed(open(stage.page, url));
  if (status >= 400) throw new Fault(`the server answered with HTTP ${status}.`);
  await timed(applyRules(stage, QUIET_MS));
  let beforeClick: string | undefined;
  for (const [index, step] of steps.entries()) {
    const next = steps[index + 1];
    stage.step = index + 1;
    const element = step.target && (await timed(waitFor(step.target, stage)));
    if (step.kind !== "expect") {
      const isButton = step.kind === "click" && step.target.role?.toLowerCase() === "button";
      beforeClick = isButton && (!next || next.kind === "expect") ? await timed(fingerprint(stage)) : undefined;
      stage.lastAction = stage.step;
      await timed(act(step, element, stage));
    }
    // What is expected may be gone in a moment, as a toast is, so it is looked for before the slower rules.
    if (next?.kind === "expect") continue;
    stage.step = stage.lastAction;
    if (beforeClick !== undefined) await timed(requireChange(beforeClick, stage));
    await timed(applyRules(stage, next ? POLL_MS : QUIET_MS));
  }
  await timed(fitPhone(stage));
}

/** Throws for whatever has gone wrong in the background. */
function requireCalm(stage: Stage): void {
  const { page, watch, leftFor } = stage;
  // A server's redirect cannot be held back, only noticed.
  const away = leftFor ?? (isLocal(new URL(page.url())) ? undefined : page.url());
  const faults = watch.faults().slice(0, 3);
  if (faults.length === 0 && away === undefined) return;
  stage.step = stage.lastAction;
  throw new Fault(
    faults.join("; ") || `it leads to ${oneLine(away!, 200)}, and flows are played only on this machine.`,
  );
}

/** Asks until there is an answer, or the time is up. */
async function poll<T>(stage: Stage, limitMs: number, ask: () => Promise<T>): Promise<T | undefined> {
  const deadline = performance.now() + limitMs;
  for (;;) {
    // A navigation destroys the document under the question.
    const answer = await ask().catch(() => undefined);
    requireCalm(stage);
    if (answer || performance.now() >= deadline || stage.page.isClosed()) return answer;
    await delay(POLL_MS);
  }
}

async function waitFor(target: FlowTarget, stage: Stage): Promise<Locator> {
  let unseen: string | undefined;
  const element = await poll(stage, stage.limits.drawMs, async () => {
    const found = await findVisible(stage.page, target);
    unseen = found.unseen;
    return found.element;
  });
  if (element) return element;
  throw new Fault(
    unseen
      ? `it is in the page, but no one can see it: it is ${unseen}.`
      : `the page does not show it within ${stage.limits.drawMs / 1000} s.`,
  );
}

async function act({ kind, value }: FlowStep, element: Locator | undefined, stage: Stage): Promise<void> {
  const options = { timeout: stage.limits.actMs };
  try {
    if (!element) await stage.page.keyboard.press(value);
    else if (kind === "press") await element.press(value, options);
    else if (kind === "fill") await element.fill(value, options);
    else if (kind === "click") await element.click(options);
    else if (kind === "check") await check(element, stage);
    else if (await element.evaluate((node) => node.matches("select"), undefined, options))
      await element.selectOption(value, options);
    else {
      await element.click(options);
      await (await waitFor({ role: "option", name: value }, stage)).click(options);
    }
  } catch (error) {
    if (error instanceof Fault) throw error;
    requireCalm(stage);
    // Playwright's log has the reason behind a timeout.
    const reason = /element is not \w+|<.* intercepts pointer events|did not find some options/.exec(messageOf(error));
    throw new Fault(`it could not be done: ${reason ? oneLine(reason[0], 300) : blame(error, stage)}`);
  }
}

async function check(element: Locator, stage: Stage): Promise<void> {
  const options = { timeout: stage.limits.actMs };
  // Held on to, since a ticked item may leave its list and another take its place.
  const box = (await element.elementHandle(options))!;
  if (await box.isChecked()) return;
  const isUnderPointer = await box.evaluate((node) => {
    const { x, y, width, height } = node.getBoundingClientRect();
    return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
  // A styled checkbox hides its input from the pointer, but not from the keyboard.
  await (isUnderPointer ? box.click(options) : box.press("Space", options));
  if (!(await poll(stage, stage.limits.drawMs, () => box.isChecked().catch(() => true))))
    throw new Fault("it does not become checked.");
}

async function fingerprint({ page, effects }: Stage): Promise<string> {
  // The accessibility tree adds what markup lacks: the values of controls, and shadow roots.
  const tree = await page.locator(":root").ariaSnapshot();
  return [effects, page.url(), await page.content(), tree].join("\n");
}

/** What is expected may have been there all along, left by an earlier run. */
async function requireChange(before: string, stage: Stage): Promise<void> {
  if (!(await poll(stage, stage.limits.drawMs, async () => (await fingerprint(stage)) !== before)))
    throw new Fault("the button does nothing: the page stays as it was, and sends no request.");
}

async function applyRules(stage: Stage, quietMs: number): Promise<void> {
  const { page, watch, limits } = stage;
  if (!(await poll(stage, limits.drawMs, () => page.evaluate(showsSomething)))) throw new Fault(BLANK);
  const since = performance.now();
  await poll(stage, MAX_BUSY_MS, async () => Math.min(watch.quietFor(), performance.now() - since) >= quietMs);
  // Asked again when the page navigates under the rules.
  const faults = await poll(stage, limits.drawMs, () => layoutFaults(page, stage));
  if (!faults) throw new Fault("the page could not be inspected.");
  if (faults.length > 0) throw new Fault(faults.slice(0, 3).join(" "));
}

/** What the flow has added must fit a phone too. A script may need a moment to lay it out. */
async function fitPhone(stage: Stage): Promise<void> {
  const { page, limits } = stage;
  await page.setViewportSize({ width: PHONE.width, height: PHONE.height });
  if (await poll(stage, limits.drawMs, async () => (await overflowFaults(page)).length === 0)) return;
  const [fault] = await overflowFaults(page);
  if (fault) throw new Fault(`at phone width (${PHONE.width} px), ${fault}`);
}
