import type { LoopRecord } from "../../core/journal/record.ts";
import { oneLine } from "../../core/text/text.ts";
import { type Group, type Row, morningGroups } from "../morning.ts";
import { type Content, type Tone, html } from "./markup.ts";

/** Keeps the page within its size. */
const MOST_ROWS = 200;
const TONES: Record<Group["label"], Tone> = {
  "Needs you": "bad",
  "Look at": "warn",
  "Taken back": "plain",
  "No code": "plain",
  Verified: "good",
};

/** The same groups as the ending's. */
export function morning(record: LoopRecord): Content {
  const groups = morningGroups(record).map(
    ({ label, rows }) =>
      html`<dt class="${TONES[label]}">${label}</dt>
        <dd>
          ${rows.slice(0, MOST_ROWS).map(row)}${rows.length > MOST_ROWS && `and ${rows.length - MOST_ROWS} more`}
        </dd>`,
  );
  return groups.length > 0 && html`<dl class="morning card">${groups}</dl>`;
}

function row({ about, says }: Row): Content {
  const name = about && html`<b><bdi>${oneLine(`${about.id ?? ""} ${about.title}`, 120)}</bdi></b> `;
  return html`<p>${name}${oneLine(says, 1000)}</p>`;
}
