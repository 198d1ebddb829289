import { isObject } from "../core/input/objects.ts";
import { contrastRatio, parseColour } from "./contrast.ts";
import { AGENT_FILES, type QaLayer, describeLayer } from "../core/project/qa.ts";
import { oneLine } from "../core/text/text.ts";
import { parseUiSpec } from "../core/project/ui-spec.ts";
import { type ColourPair, type Palette, pairsByName, readBrandBook, valuesOf } from "./brand-book.ts";
import { brandDisagreements, contractDisagreements, pairsInSpec } from "./disagreements.ts";
import { faultsOf, plannedTaskIds, readPlanJson, readPlanText } from "./plan-files.ts";
import { pageFaults } from "./ux-faults.ts";

const { contract, uiSpec, brandBook, uxReport } = AGENT_FILES;
const START = "<!-- computed findings: start -->";
const END = "<!-- computed findings: end -->";
const COMPUTED = new RegExp(`^${START}[^]*?^${END}`, "gm");

/** All that code can find out about the design, as Markdown. Throws when an input is unreadable. */
export function computeFindings(project: string, browser?: QaLayer): string {
  const json = readPlanJson(project, uiSpec);
  const spec = parseUiSpec(json);
  const book = readPlanText(project, brandBook) ?? "";
  const agreed = readPlanJson(project, contract);
  const { palette, pairs } = readBrandBook(book);
  const bookPairs = pairs.length > 0 ? pairs : pairsByName(palette);
  const list = (findings: string[]) =>
    findings.map((finding) => `- ${oneLine(finding)}`).join("\n") || "Nothing found.";
  const sections = {
    "Pages of the UI spec": list(pageFaults(spec, plannedTaskIds(project))),
    "UI spec against the contract": isObject(agreed)
      ? list(contractDisagreements(spec, agreed))
      : `Not compared: there is no ${contract}.`,
    "UI spec against the brand book": list(brandDisagreements(json, book, palette)),
    "Contrast (WCAG 2, level AA)": contrastTable([...bookPairs, ...pairsInSpec(json)], palette),
    "The running app": browser ? describeLayer(browser) : "It was not opened.",
  };
  return Object.entries(sections)
    .map(([title, body]) => `### ${title}\n\n${body}`)
    .join("\n\n");
}

function contrastTable(pairs: ColourPair[], palette: Palette): string {
  if (pairs.length === 0)
    return 'Not computed: the brand book pairs no colours. Give it a table with the columns "Text" and "Background".';
  const label = (side: string, value: string) => (side.includes(value) ? side : `${side} (${value})`);
  const rows = pairs.flatMap(({ text, background, needs }) => {
    const [texts, backgrounds] = [valuesOf(text, palette), valuesOf(background, palette)];
    const unknown = texts.length === 0 ? text : backgrounds.length === 0 ? background : undefined;
    if (unknown !== undefined)
      return [[text, background, "not computed", `${needs}:1`, `"${unknown}" has no hex, rgb or hsl value`]];
    // The n-th value of a name belongs to the n-th theme.
    return Array.from({ length: Math.max(texts.length, backgrounds.length) }, (_, theme) => {
      const [front, back] = [texts[theme] ?? texts[0]!, backgrounds[theme] ?? backgrounds[0]!];
      const ratio = contrastRatio(parseColour(front)!, parseColour(back)!);
      const result = ratio >= needs ? "pass" : "**FAIL**";
      return [label(text, front), label(background, back), `${ratio.toFixed(2)}:1`, `${needs}:1`, result];
    });
  });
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
