import type { Job } from "../../core/journal/job.ts";
import { clip, oneLine, wholeCommand } from "../../text/text.ts";
import { type Setting, limitsOf, promptOf, settingsOf, switchesOf } from "../account/job.ts";
import { type Content, type Markup, code, definitions, gap, html, pageSection } from "./markup.ts";

const PROMPT_BYTES = 20_000;

/** The prompt and the settings. Folded, it shows how the prompt begins. */
export function jobSection(job: Job): Markup {
  const prompt = promptOf(job);
  const shown = clip(prompt, PROMPT_BYTES);
  const card = html`<details class="card job">
    <summary><bdi>${oneLine(prompt, 140) || "No prompt"}</bdi></summary>
    <div class="body">
      ${oneLine(prompt, 140) !== prompt && html`<pre class="words">${shown}</pre>`}
      ${shown !== prompt && gap("The prompt is cut short; the journal has all of it.")}
      ${definitions("settings", settingRows(job))}
    </div>
  </details>`;
  return pageSection("job", "Prompt and settings", card);
}

function settingRows(job: Job): [string, Content][] {
  const hooks = Object.entries(job.settings.hooks).map(([name, command]): Setting => [name, wholeCommand(command)]);
  return [
    ...[...settingsOf(job), ...hooks].map(([label, value]): [string, Content] => [label, value && code(value)]),
    ["limits", limitsOf(job.settings).join(" · ")],
    ["also", [...switchesOf(job), ...(job.settings.sandbox ? [] : ["no sandbox"])].join(" · ")],
  ];
}
