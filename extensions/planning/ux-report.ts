import { isObject } from "../core/input/objects.ts";
import { AGENT_FILES, type QaLayer, describeLayer } from "../core/project/qa.ts";
import { parseUiSpec } from "../core/project/ui-spec.ts";
import { oneLine } from "../text/text.ts";
import { readBrandBook } from "./brand-book.ts";
import { brandDisagreements, contractDisagreements } from "./disagreements.ts";
import { type Contrast, contrasts, tooFaint } from "./palette.ts";
import { faultsOf, plannedTaskIds, readPlanJson, readPlanText } from "./plan-files.ts";
import { pageFaults } from "./ux-faults.ts";

const { contract, uiSpec, brandBook, uxReport } = AGENT_FILES;
const START = "<!-- computed findings: start -->";
const END = "<!-- computed findings: end -->";
const COMPUTED = new RegExp(`^${START}[^]*?^${END}`, "gm");

/** Throws when an input is unreadable. */
function compare(project: string) {
  const json = readPlanJson(project, uiSpec);
  const spec = parseUiSpec(json);
  const book = readPlanText(project, brandBook) ?? "";
  const agreed = readPlanJson(project, contract);
  return {
    pages: pageFaults(spec, plannedTaskIds(project)),
    withContract: isObject(agreed) ? contractDisagreements(spec, agreed) : undefined,
    withBook: brandDisagreements(json, book, readBrandBook(book).palette),
    pairs: contrasts(book, json),
  };
}

/** The findings that are failures, a sentence each. */
export function computeFailures(project: string, browser?: QaLayer): string[] {
  const { pages, withContract = [], withBook, pairs } = compare(project);
  const ofApp = browser?.status === "failed" ? browser.findings : [];
  return [...ofApp, ...tooFaint(pairs), ...pages, ...withContract, ...withBook];
}

/** All that code can find out about the design, as Markdown. Throws when an input is unreadable. */
export function computeFindings(project: string, browser?: QaLayer): string {
  const { pages, withContract, withBook, pairs } = compare(project);
  const list = (findings: string[]) =>
    findings.map((finding) => `- ${oneLine(finding)}`).join("\n") || "Nothing found.";
  const sections = {
    "Pages of the UI spec": list(pages),
    "UI spec against the contract": withContract ? list(withContract) : `Not compared: there is no ${contract}.`,
    "UI spec against the brand book": list(withBook),
    "Contrast (WCAG 2, level AA)": contrastTable(pairs),
    "The running app": browser ? describeLayer(browser) : "It was not opened.",
  };
  return Object.entries(sections)
    .map(([title, body]) => `### ${title}\n\n${body}`)
    .join("\n\n");
}

function contrastTable(pairs: Contrast[]): string {
  if (pairs.length === 0)
    return 'Not computed: the brand book pairs no colours. Give it a table with the columns "Text" and "Background".';
  const rows = pairs.map(({ text, background, needs, ratio, unknown }) =>
    ratio === undefined
      ? [text, background, "not computed", `${needs}:1`, `"${unknown}" has no hex, rgb or hsl value`]
      : [text, background, `${ratio.toFixed(2)}:1`, `${needs}:1`, ratio >= needs ? "pass" : "**FAIL**"],
  );
  const lines = rows.map((cells) => `| ${cells.map((cell) => oneLine(cell).replaceAll("|", "\\|")).join(" | ")} |`);
  return ["| Text | Background | Ratio | Needs | Result |", "|---|---|---|---|---|", ...new Set(lines)].join("\n");
}

/** The report with one computed section, at its end. */
export function withFindings(report: string, findings: string): string {
  return `${report.replace(COMPUTED, "").trimEnd()}\n\n${START}\n\n## Computed findings\n\n${findings}\n\n${END}\n`;
}

export function reportFaults(project: string): string[] {
  const reviewFaults = (report: string) =>
    report.replace(COMPUTED, "").replace(/^#.*/gm, "").trim() === ""
      ? [`${uxReport}: it holds no review. Write your findings.`]
      : [];
  const findings = () => computeFindings(project);
  return [
    ...faultsOf(project, uxReport, readPlanText, reviewFaults),
    // `finish` needs the inputs, which the agent could have broken.
    ...faultsOf(project, uiSpec, findings, () => []),
  ];
}
