// A task that is copied from one version of a page to another keeps the headings above it, since the agent is told them.
import { type Edit, insert } from "../../text/edits.ts";
import { type Span, lineStart } from "../../text/lines.ts";
import { type Item, gapFor } from "./items.ts";
import { type Page, type Section, endOfText } from "./page.ts";

interface Version {
  text: string;
  page: Page;
}

const isPath = (one: readonly string[], other: readonly string[]) => one.join("\n") === other.join("\n");

/** After the last of `items` that has the same headings, or else at the end of the nearest one that is there. */
export function underItsHeadings(to: Version, items: Item[], from: Version, item: Item): Edit[] | undefined {
  const { text, page } = to;
  const source = from.text.slice(item.start, endOfText(from.text, item));
  const after = (span: Span, words: string) => [insert(endOfText(text, span), words)];
  const sibling = items.findLast(({ headings }) => isPath(headings, item.headings));
  if (sibling) return after(sibling, gapFor(item) + source);

  const above = from.page.sections.filter(({ start, end }) => start < item.start && item.start < end);
  const twins = above.map((section) => page.sections.findLast((other) => isPath(pathOf(other), pathOf(section))));
  const nearest = twins.findLastIndex(Boolean);
  const [home, missing] = [twins[nearest], above.slice(nearest + 1)];
  if (missing.length === 0) return home && after({ start: home.start, end: endOfOpening(to, home) }, `\n\n${source}`);
  const openings = missing.map((section) => from.text.slice(section.start, endOfOpening(from, section)));
  return after(home ?? { start: 0, end: text.length }, `\n\n${openings.join("")}${source}`);
}

const pathOf = ({ headings, words }: Section) => [...headings, words];

/** A section opens with its heading, and all that comes before its first box or the next heading. */
function endOfOpening({ text, page }: Version, section: Section): number {
  const next = [page.sections, page.boxes].flatMap((spans) => spans.find(({ start }) => start > section.start) ?? []);
  return Math.min(text.length, ...next.map(({ start }) => lineStart(text, start)));
}
