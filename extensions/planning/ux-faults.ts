import { AGENT_FILES } from "../core/project/qa.ts";
import { patternFaults, roleFaults } from "../core/project/ui-fields.ts";
import { type UiSpec, appUrlFault, parseUiSpec, uiSpecFaults } from "../core/project/ui-spec.ts";
import { orUndefined } from "../system/errors.ts";
import { findColours } from "./contrast.ts";
import { contrasts, isHeldToContrast, tooFaint } from "./palette.ts";
import { faultsOf, plannedTaskIds, readPlanJson, readPlanText } from "./plan-files.ts";

const { uiSpec, brandBook, tasks } = AGENT_FILES;

/** The ports above 1023 that the Fetch standard blocks. */
const REFUSED_PORTS = /^(1719|1720|1723|2049|3659|4045|4190|5060|5061|6000|6566|666[5-9]|6679|6697|10080)$/;

/** What is wrong with the UI spec and the brand book. */
export function uxFaults(project: string): string[] {
  const specFaults = (json: unknown) => {
    const shape = uiSpecFaults(json);
    if (shape.length > 0) return shape;
    const spec = parseUiSpec(json);
    const faults = pageFaults(spec, plannedTaskIds(project)).map((fault) => `${uiSpec}: ${fault}`);
    return [...faults, ...(spec.app?.url ? addressFaults(spec.app.url) : [])];
  };
  const bookFaults = (text: string) =>
    findColours(text).length > 0
      ? tooFaint(
          contrasts(
            text,
            orUndefined(() => readPlanJson(project, uiSpec)),
          ).filter(isHeldToContrast),
        ).map(
          (pair) => `${brandBook}: ${pair} QA would refuse it: change a colour, or list only the pairs that are used.`,
        )
      : [`${brandBook}: it names no colour. Give the palette as hex values, such as #1a1a2e.`];
  return [
    ...faultsOf(project, uiSpec, readPlanJson, specFaults),
    ...faultsOf(project, brandBook, readPlanText, bookFaults),
  ];
}

function addressFaults(url: string): string[] {
  const fault = appUrlFault(url);
  if (fault) return [fault];
  const { port } = new URL(url);
  return REFUSED_PORTS.test(port) ? [`${uiSpec}: app.url has port ${port}, which browsers refuse to open.`] : [];
}

/** What would keep the browser from checking the pages and the flows. */
export function pageFaults({ pages, flows }: UiSpec, taskIds: string[] | undefined): string[] {
  if (pages.length === 0) return ["pages is empty."];
  const taskFault = (field: string, id?: string | number) =>
    id === undefined || !taskIds || taskIds.includes(String(id))
      ? []
      : [`${field}.task is ${id}, which is not in ${tasks}.`];
  const ofFlows = flows.flatMap(({ field, task, steps }) => [
    ...taskFault(field, task),
    ...(steps.at(-1)?.kind === "expect" ? [] : [`${field}.steps must end with an expect, which shows that it worked.`]),
  ]);
  const ofPages = pages.flatMap((page) => {
    const { field, path, requires = [] } = page;
    const faults = taskFault(field, page.task);
    const first = pages.find((other) => other.path === path);
    if (path === undefined) faults.push(`${field}.path is missing.`);
    else if (first !== page) faults.push(`${field}.path repeats ${path} from ${first?.field}.`);
    else faults.push(...patternFaults(field, path));
    if (requires.length === 0) faults.push(`${field}.requires must list at least one element, by role and name.`);
    requires.forEach(({ role, task }, index) => {
      const element = `${field}.requires[${index}]`;
      faults.push(...roleFaults(element, role), ...taskFault(element, task));
    });
    return faults;
  });
  return [...ofPages, ...ofFlows];
}
