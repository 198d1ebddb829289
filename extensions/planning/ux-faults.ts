import { findColours } from "./contrast.ts";
import { AGENT_FILES } from "../core/project/qa.ts";
import { nearest } from "../core/text/text.ts";
import { type UiSpec, appUrlFault, isRoutePattern, parseUiSpec, uiSpecFaults } from "../core/project/ui-spec.ts";
import { faultsOf, plannedTaskIds, readPlanJson, readPlanText } from "./plan-files.ts";

const { uiSpec, brandBook, tasks } = AGENT_FILES;

/** The ARIA roles that an element can be found by. */
const ROLES =
  `alert alertdialog application article banner blockquote button caption cell checkbox code columnheader combobox
  complementary contentinfo definition deletion dialog document emphasis feed figure form grid gridcell group heading image img
  insertion link list listbox listitem log main marquee math menu menubar menuitem menuitemcheckbox menuitemradio meter navigation
  note option paragraph progressbar radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider
  spinbutton status strong subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree
  treegrid treeitem`.split(/\s+/);

/** What is wrong with the UI spec and the brand book. */
export function uxFaults(project: string): string[] {
  const specFaults = (json: unknown) => {
    const shape = uiSpecFaults(json);
    if (shape.length > 0) return shape;
    const spec = parseUiSpec(json);
    const faults = pageFaults(spec, plannedTaskIds(project)).map((fault) => `${uiSpec}: ${fault}`);
    const urlFault = spec.app?.url && appUrlFault(spec.app.url);
    return urlFault ? [...faults, urlFault] : faults;
  };
  const bookFaults = (text: string) =>
    findColours(text).length > 0
      ? []
      : [`${brandBook}: it names no colour. Give the palette as hex values, such as #1a1a2e.`];
  return [
    ...faultsOf(project, uiSpec, readPlanJson, specFaults),
    ...faultsOf(project, brandBook, readPlanText, bookFaults),
  ];
}

/** What would keep the browser from checking the pages. */
export function pageFaults({ pages }: UiSpec, taskIds: string[] | undefined): string[] {
  if (pages.length === 0) return ["pages is empty."];
  const taskFault = (field: string, id?: string | number) =>
    id === undefined || !taskIds || taskIds.includes(String(id))
      ? []
      : [`${field}.task is ${id}, which is not in ${tasks}.`];
  return pages.flatMap((page) => {
    const { field, path, requires = [] } = page;
    const faults = taskFault(field, page.task);
    const first = pages.find((other) => other.path === path);
    if (path === undefined) faults.push(`${field}.path is missing.`);
    else if (isRoutePattern(path))
      faults.push(`${field}.path is the pattern ${path}. Give a path that a browser can open.`);
    else if (first !== page) faults.push(`${field}.path repeats ${path} from ${first?.field}.`);
    if (requires.length === 0) faults.push(`${field}.requires must list at least one element, by role and name.`);
    requires.forEach(({ role, task }, index) => {
      const element = `${field}.requires[${index}]`;
      if (!ROLES.includes(role.toLowerCase())) {
        faults.push(
          `${element}.role is "${role}", which is no ARIA role (such as heading, link, textbox or ${nearest(role, ROLES)}).`,
        );
      }
      faults.push(...taskFault(element, task));
    });
    return faults;
  });
}
