import { messageOf } from "../core/input/refusal.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import { renderTemplate } from "../system/templates.ts";
import { clip, fenced, plain } from "../text/text.ts";
import { readPlanJson, readPlanText } from "./plan-files.ts";

const { uiSpec, brandBook } = AGENT_FILES;
const SPEC_BYTES = 8000;
const BOOK_BYTES = 5000;

/** The UI spec and the brand book as Markdown sections for a UI task's brief; empty when there is neither. Never throws. */
export function uiBrief(project: string): string {
  // Without its indentation, about twice as much of the spec fits.
  const spec = quote(uiSpec, SPEC_BYTES, () => JSON.stringify(readPlanJson(project, uiSpec)));
  const book = quote(brandBook, BOOK_BYTES, () => readPlanText(project, brandBook));
  const sections = [
    spec && renderTemplate("planning/brief-ui-spec.md", { spec }),
    book && renderTemplate("planning/brief-brand-book.md", { book }),
  ];
  return sections.filter(Boolean).join("\n").trimEnd();
}

function quote(file: string, maxBytes: number, read: () => string | undefined): string {
  try {
    const text = plain(read() ?? "").trim();
    const shown = clip(text, maxBytes);
    return text && `${fenced(shown)}${shown === text ? "" : `\n\nThis is only the start: read ${file} for the rest.`}`;
  } catch (error) {
    return `It cannot be read: ${messageOf(error)}`;
  }
}
