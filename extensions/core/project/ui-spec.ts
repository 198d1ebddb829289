import type { Static } from "typebox";
import * as Type from "typebox";
import { AGENT_FILES } from "./qa.ts";
import { Refusal } from "../input/refusal.ts";
import { schemaFaults } from "../input/schema-faults.ts";
import { isObject } from "../input/objects.ts";
import { AppPath, TaskId, Words, itemsOf } from "./ui-fields.ts";
import { type Flow, flowFaults, readFlows } from "./ui-flows.ts";

const Requirement = Type.Object(
  { role: Words, name: Type.Optional(Type.String()), task: Type.Optional(TaskId) },
  { description: 'an object such as { "role": "button", "name": "Search" }' },
);

/** Only the keys that code acts on. The rest (`features`, `states`, ...) is for the agent, in any shape. */
const Page = Type.Object({
  name: Type.Optional(Type.String()),
  path: Type.Optional(AppPath),
  task: Type.Optional(TaskId),
  requires: Type.Optional(Type.Array(Requirement)),
  data: Type.Optional(Type.Unknown()),
  apis: Type.Optional(Type.Unknown()),
});

const Head = Type.Object({
  mode: Type.Optional(Type.Enum(["full", "lite"], { description: '"full" or "lite"' })),
  app: Type.Optional(
    Type.Object({ start: Type.Optional(Words), url: Type.Optional(Words), ignore: Type.Optional(Type.Array(Words)) }),
  ),
  pages: Type.Union([Type.Array(Type.Unknown()), Type.Record(Type.String(), Type.Unknown())], {
    description: "a list of pages",
  }),
});

export type Requirement = Static<typeof Requirement>;
/** `field` says where it stands in the file, such as "pages[2]". */
export type UiPage = Static<typeof Page> & { field: string };
export interface UiSpec extends Omit<Static<typeof Head>, "pages"> {
  pages: UiPage[];
  flows: Flow[];
}

export function uiSpecFaults(json: unknown): string[] {
  const { pages, flows } = isObject(json) ? json : {};
  // With flows to play, the pages may be left out.
  const head = schemaFaults(Head, isObject(json) && flows ? { pages: [], ...json } : json);
  const faults =
    head.length > 0 ? head : itemsOf(pages, "pages").flatMap(({ field, item }) => schemaFaults(Page, item, field));
  return [...faults, ...flowFaults(flows)].map((fault) => `${AGENT_FILES.uiSpec}: ${fault}`);
}

/** Throws a Refusal that lists the faults. */
export function parseUiSpec(json: unknown): UiSpec {
  const faults = uiSpecFaults(json);
  if (faults.length > 0) throw new Refusal(faults.join("\n"));
  const head = json as Static<typeof Head> & { flows?: unknown };
  const pages = itemsOf(head.pages, "pages").map(({ field, item }) => ({ ...(item as Static<typeof Page>), field }));
  return { ...head, pages, flows: readFlows(head.flows) };
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}

/** Where a flow may be played. */
export const isLocal = (url: URL) => url.protocol === "file:" || isLoopback(url);

/** A plan is written by a model, so it may point the browser at this machine only. */
export function appUrlFault(url: string): string | undefined {
  if (/^https?:\/\//.test(url) && URL.canParse(url) && isLoopback(new URL(url))) return undefined;
  return `${AGENT_FILES.uiSpec}: app.url must be an address on this machine, such as "http://127.0.0.1:4173".`;
}

export function describeRequirement({ role, name }: Requirement): string {
  return name ? `role "${role}" and name ${JSON.stringify(name)}` : `role "${role}"`;
}
