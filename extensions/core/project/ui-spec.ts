import { type Static, Type } from "typebox";
import { AGENT_FILES } from "./qa.ts";
import { Refusal } from "../input/refusal.ts";
import { schemaFaults } from "../input/schema-faults.ts";

export const Words = Type.String({ pattern: "\\S", description: "text that is not empty" });
export const TaskId = Type.Union([Words, Type.Number()], { description: "a task id (text or a number)" });

const Requirement = Type.Object(
  { role: Words, name: Type.Optional(Type.String()), task: Type.Optional(TaskId) },
  { description: 'an object such as { "role": "button", "name": "Search" }' },
);

/** Only the keys that code acts on. The rest (`features`, `states`, ...) is for the agent, in any shape. */
const Page = Type.Object({
  name: Type.Optional(Type.String()),
  path: Type.Optional(
    Type.String({ pattern: "^/(?![/\\\\])\\S*$", description: 'a path in the app, such as "/" or "/flights"' }),
  ),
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
}

/** Pages come as a list, or as an object by name. */
function pagesOf({ pages }: Static<typeof Head>): { field: string; page: unknown }[] {
  return Object.entries(pages).map(([key, page]) => ({
    field: Array.isArray(pages) ? `pages[${key}]` : `pages.${key}`,
    page,
  }));
}

export function uiSpecFaults(json: unknown): string[] {
  const head = schemaFaults(Head, json);
  const faults =
    head.length > 0
      ? head
      : pagesOf(json as Static<typeof Head>).flatMap(({ field, page }) => schemaFaults(Page, page, field));
  return faults.map((fault) => `${AGENT_FILES.uiSpec}: ${fault}`);
}

/** Throws a Refusal that lists the faults. */
export function parseUiSpec(json: unknown): UiSpec {
  const faults = uiSpecFaults(json);
  if (faults.length > 0) throw new Refusal(faults.join("\n"));
  const head = json as Static<typeof Head>;
  return { ...head, pages: pagesOf(head).map(({ field, page }) => ({ ...(page as Static<typeof Page>), field })) };
}

/** A route such as /flights/:id or /flights/[id], which no browser can open. */
export function isRoutePattern(path: string): boolean {
  return /\/[:[{<*]/.test(path);
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}

/** A plan is written by a model, so it may point the browser at this machine only. */
export function appUrlFault(url: string): string | undefined {
  if (/^https?:\/\//.test(url) && URL.canParse(url) && isLoopback(new URL(url))) return undefined;
  return `${AGENT_FILES.uiSpec}: app.url must be an address on this machine, such as "http://127.0.0.1:4173".`;
}

export function describeRequirement({ role, name }: Requirement): string {
  return name ? `role "${role}" and name ${JSON.stringify(name)}` : `role "${role}"`;
}
