import { DEFAULT_PROMISE, type Job, commandsOf, runsTrials } from "../../core/journal/job.ts";
import { clip, oneLine, wholeCommand } from "../../core/text/text.ts";
import { promptOf } from "../job-line.ts";
import { limitsOf, reviewPolicy, switchesOf } from "../notices.ts";
import { type Content, type Markup, code, definitions, gap, html, section } from "./markup.ts";

const PROMPT_BYTES = 20_000;
const VALUE_BYTES = 1000;
const MAX_VALUES = 20;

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
  return section("job", "Prompt and settings", card);
}

function codes(...values: (string | undefined)[]): Content {
  const given = values.filter((value) => value !== undefined);
  const lines = given.slice(0, MAX_VALUES).map((value) => html`<div>${code(clip(value, VALUE_BYTES))}</div>`);
  return given.length > 0 && [lines, given.length > MAX_VALUES && gap(`And ${given.length - MAX_VALUES} more.`)];
}

function commands(...values: (string | undefined)[]): Content {
  const lines = values.flatMap((value) => (value ? [html`<div>${code(wholeCommand(value))}</div>`] : []));
  return lines.length > 0 && lines;
}

function settingRows(job: Job): [string, Content][] {
  const { settings, agentCommand, tasksFile } = job;
  const { until, checks, score, minimize, promise, protect, unprotect, guard = "standard", hooks } = settings;
  const listed = [until, score, ...checks, ...Object.values(hooks)];
  const switches = [runsTrials(settings) && (settings.attempts ? "attempts" : "ratchet"), ...switchesOf(settings)];
  return [
    ["Agent", commands(agentCommand)],
    ["Tasks", codes(tasksFile)],
    ["Until", commands(until)],
    ["Checks", commands(...checks)],
    ["Score", score && [commands(score), `${minimize ? "lower" : "higher"} is better`]],
    ["Marker", promise && promise !== DEFAULT_PROMISE && codes(`<promise>${promise}</promise>`)],
    ["Review", reviewPolicy(job)],
    ["Limits", limitsOf(settings).join(" · ")],
    // The guard cannot see another agent program's tools.
    ["Guard", !agentCommand && guard],
    ["Protected", codes(...protect)],
    ["Unprotected", codes(...unprotect)],
    ["Hooks", commands(...Object.entries(hooks).map(([name, command]) => `${name}: ${command}`))],
    ["May run", commands(...commandsOf(job).filter((command) => !listed.includes(command)))],
    ["Also", switches.filter(Boolean).join(" · ")],
  ];
}
