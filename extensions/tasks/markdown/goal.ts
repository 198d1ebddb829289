import { withoutComments } from "../../text/markdown.ts";
import { oneLine } from "../../text/text.ts";
import type { Page } from "./page.ts";
import { explainsMarks, labelKind } from "./sections.ts";

const MAX_LENGTH = 600;
const GOAL = "(?:(?:project|overall|main) )?(?:goals?|objectives?|purpose|aim)";
const GOAL_LABEL = new RegExp(`^[>*_ ]*${GOAL}[*_ ]*:[*_ ]*(.+)`, "im");
const HEADINGS = [GOAL, "overview|summary|introduction"].map(
  (words) => new RegExp(`^\\P{L}*(?:${words})\\P{L}*$`, "iu"),
);

/** What the plan says of its goal before its first task, or else its opening words. */
export function readGoal(text: string, page: Page, firstTask: number): string | undefined {
  const words = (start: number, end: number) => withoutComments(text.slice(start, end)).replace(/^ {0,3}> ?/gm, "");
  const opening = page.paragraphs.filter(({ end }) => end <= firstTask).map(({ start, end }) => words(start, end));
  const labelled = opening.flatMap((paragraph) => {
    const label = GOAL_LABEL.exec(paragraph);
    // It may be wrapped, or have other labels straight below it.
    return label ? [paragraph.slice(label.index + label[0].length - label[1]!.length).split(/[\r\n]\*\*/)[0]!] : [];
  });
  const headed = HEADINGS.flatMap((heading) =>
    page.sections
      .filter((section) => section.start < firstTask && section.end <= firstTask && heading.test(section.words))
      .map(({ body, end }) => words(body, end)),
  );
  const prose = opening.filter((paragraph) => !explainsMarks(paragraph) && !labelKind(paragraph));
  return [...labelled, ...headed, ...prose].map((goal) => oneLine(goal, MAX_LENGTH)).find(Boolean);
}
