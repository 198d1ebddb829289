import { LAYER_TITLES, type QaLayer, type QaResult } from "../../core/project/qa.ts";
import { clip } from "../../text/text.ts";
import type { Tone } from "../account/verdicts.ts";
import { type Content, type Markup, badge, bulletList, code, gap, html, revealed } from "./markup.ts";
import type { Draft } from "./subject.ts";

const SCREENSHOT_BYTES = 1_500_000;
const FINDING_BYTES = 3000;
const TONES: Record<QaLayer["status"], Tone> = {
  passed: "good",
  failed: "bad",
  "could-not-run": "warn",
  skipped: "plain",
};

export function qaResult(draft: Draft, { layers, screenshots }: QaResult): Content {
  const pictures = screenshots.map((path) => screenshot(draft, path));
  return [html`<h3>QA</h3>`, layers.map(qaLayer), pictures.length > 0 && html`<div class="shots">${pictures}</div>`];
}

function qaLayer({ name, status, findings, note }: QaLayer): Markup {
  return html`<div class="layer">
    ${badge({ text: status.replaceAll("-", " "), tone: TONES[status] })} ${LAYER_TITLES[name]}
    ${bulletList([...findings, ...(note ? [note] : [])].map((finding) => clip(finding, FINDING_BYTES)))}
  </div>`;
}

function screenshot({ sources, room }: Draft, path: string): Markup {
  const name = revealed(path.slice(path.lastIndexOf("/") + 1));
  const found = sources.screenshot(path, room.has("screenshots") ? SCREENSHOT_BYTES : 0);
  if (!found) return gap("The screenshot ", code(name), " is gone.");
  const noRoom = gap("No room on this page for the screenshot ", code(revealed(found.path)), ".");
  if (!found.png) return noRoom;
  const figure = html`<figure>
    <img src="data:image/png;base64,${found.png.toString("base64")}" alt="The app as QA saw it: ${name}" />
    <figcaption>${name}</figcaption>
  </figure>`;
  return room.fit("screenshots", figure) ?? noRoom;
}
