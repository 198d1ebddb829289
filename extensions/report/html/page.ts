import { createHash } from "node:crypto";
import { RECORDS } from "../../core/project/own-paths.ts";
import { renderTemplate } from "../../system/templates.ts";
import { charts } from "./charts.ts";
import { jobSection } from "./job.ts";
import { Room, code, html } from "./markup.ts";
import { briefing, header } from "./overview.ts";
import type { Subject } from "./subject.ts";
import { taskSection } from "./tasks.ts";
import { timeline } from "./timeline.ts";
import { clock, day, zone } from "./times.ts";

/** One HTML page that needs no other file, no network and no script. */
export async function reportPage(subject: Subject): Promise<string> {
  const { account, projectName } = subject;
  const { record } = account;
  const { at: now } = subject.reader;
  const draft = { ...subject, room: new Room() };
  const tasks = await taskSection(draft);
  const steps = await timeline(draft);
  const body = html`${header(subject)}
    <main>${[tasks, briefing(subject), jobSection(record.job), charts(account), steps]}</main>
    <footer>
      Written by pi-ralph-umpire on ${day(now)} at ${clock(now)} ${zone(now)}, from
      ${code(`${RECORDS.journal}/${record.id}.jsonl`)}.
    </footer>`;
  const style = renderTemplate("report/style.css");
  return renderTemplate("report/page.html", {
    title: html`${account.title} · ${projectName}`.source,
    style,
    styleHash: createHash("sha256").update(style).digest("base64"),
    body: body.source,
  });
}

/** Whether a file that starts this way is a report. */
export function isReport(start: string): boolean {
  return start.includes('<meta name="generator" content="pi-ralph-umpire">');
}
