import type { Locator, Page } from "playwright-core";
import type { FlowTarget } from "../../core/project/ui-flows.ts";
import { type Sight, whyUnseen } from "./sight.ts";

const MAX_CANDIDATES = 30;
const GONE_MS = 1000;

/** The first match that a person could see, whole names before partial ones. Failing that, why a match is unseen. */
export async function findVisible(page: Page, target: FlowTarget, sight: Sight = {}) {
  let unseen: string | undefined;
  for (const exact of [true, false]) {
    const matches = await locate(page, target, exact).all();
    for (const element of matches.slice(0, MAX_CANDIDATES)) {
      const problem = await element
        .evaluate(whyUnseen, { ...sight, text: target.text }, { timeout: GONE_MS })
        .catch(() => "gone");
      if (!problem) return { element };
      unseen ??= problem;
    }
  }
  return { unseen };
}

function locate(page: Page, { role, name, text = "" }: FlowTarget, exact: boolean): Locator {
  if (role === undefined) return page.getByText(text, { exact });
  const ariaRole = role.toLowerCase().replace(/^image$/, "img") as Parameters<Page["getByRole"]>[0];
  return page.getByRole(ariaRole, name ? { name, exact } : {}).filter(text ? { hasText: text } : {});
}
