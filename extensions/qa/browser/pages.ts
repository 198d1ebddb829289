import { isUiTask } from "../../core/project/task.ts";
import { isRoutePattern } from "../../core/project/ui-fields.ts";
import type { Flow } from "../../core/project/ui-flows.ts";
import type { Requirement, UiPage, UiSpec } from "../../core/project/ui-spec.ts";
import type { InspectRequest, QaRequest } from "../request.ts";

export interface Visit {
  url: URL;
  /** How findings name the page. */
  label: string;
  requires: Requirement[];
  /** No task is named for it and UI tasks are still open, so it is judged only if it is there. */
  mayBeUnbuilt: boolean;
}

export interface Play {
  url: URL;
  flow: Flow;
}

const UI_FILE = /\.(html?|s?css|less|[jt]sx|vue|svelte|astro)$/;

export function isUiWork({ task, settings, changed }: QaRequest, spec: UiSpec | undefined): boolean {
  if (!task) return Boolean(settings.url ?? settings.start ?? spec);
  const parts = spec ? [...spec.pages.flatMap((page) => [page, ...(page.requires ?? [])]), ...spec.flows] : [];
  const builders = parts.map((part) => part.task);
  if (isUiTask(task) || builders.some((id) => id !== undefined && String(id) === String(task.id))) return true;
  // Most kinds of task list have no tags.
  return task.tags.length === 0 && settings.url !== undefined && changed.some((path) => UI_FILE.test(path));
}

/** Whether what the UI spec gives to the task `id` must be there by now. */
function standing(id: UiPage["task"], { task, tasks }: InspectRequest): "due" | "later" | "unknown" {
  if (!task) return "due";
  if (id !== undefined) {
    if (String(id) === String(task.id) || task.dependsOn.includes(String(id))) return "due";
    if (!tasks) return "later";
    const builder = tasks.find((other) => String(other.id) === String(id));
    if (builder) return builder.state === "done" ? "due" : "later";
  }
  const unfinished =
    tasks?.filter((other) => other.key !== task.key && other.state !== "done" && other.state !== "other") ?? [];
  return unfinished.some((other) => isUiTask(other) || other.tags.length === 0) ? "unknown" : "due";
}

/** A page's path counts from the app's folder when its address ends in one, as in http://localhost:3000/shop/. */
function pageUrl(app: URL, path: string): URL {
  if (path === "/") return app;
  const isUnderFolder = app.protocol === "file:" || (app.pathname.endsWith("/") && !path.startsWith(app.pathname));
  return new URL(isUnderFolder ? `.${path}` : path, app);
}

/** The page that an address opens, however its letters are escaped, and with or without a query or a last slash. */
function pageAt<Page extends { path: string }>(url: URL, pages: Page[], home: string | undefined): Page | undefined {
  const app = new URL(home && URL.canParse(home) ? new URL(home).pathname : "/", url);
  const placed = pages.map((page) => ({ page, at: pageUrl(app, page.path) }));
  const route = ({ pathname, hash }: URL) => pathname.replace(/\/$/, "") + (/^#[/!]/.test(hash) ? hash : "");
  const sameRoute = placed.filter(({ at }) => route(at) === route(url));
  return (sameRoute.find(({ at }) => at.search === url.search) ?? sameRoute.find(({ at }) => at.search === ""))?.page;
}

/** The pages to open, each with the elements that must be on it by now. */
export function planVisits(app: URL, spec: UiSpec | undefined, request: InspectRequest): Visit[] {
  const pages = (spec?.pages ?? []).flatMap(({ path, ...page }) =>
    path && !isRoutePattern(path) ? [{ ...page, path }] : [],
  );
  const address = app.pathname + app.search + app.hash;
  const entry: Visit = { url: app, label: address, requires: [], mayBeUnbuilt: false };
  if (request.url !== undefined && address !== "/") {
    const home = request.settings.url ?? spec?.app?.url;
    return [{ ...entry, requires: pageAt(app, pages, home)?.requires ?? [] }];
  }
  if (pages.length === 0)
    return [{ ...entry, mayBeUnbuilt: standing(undefined, request) === "unknown" && spec !== undefined }];
  return pages.flatMap((page) => {
    const requires = (page.requires ?? []).filter((element) => standing(element.task ?? page.task, request) === "due");
    const own = requires.length > 0 ? "due" : standing(page.task, request);
    return own === "later"
      ? []
      : [{ url: pageUrl(app, page.path), label: page.path, requires, mayBeUnbuilt: own === "unknown" }];
  });
}

/** The flows that must work by now. An address that names one page gets only those that start there. */
export function planFlows(app: URL, spec: UiSpec | undefined, request: InspectRequest): Play[] {
  const due = (spec?.flows ?? []).filter((flow) => standing(flow.task, request) === "due");
  if (request.url === undefined || app.pathname + app.search + app.hash === "/")
    return due.map((flow) => ({ flow, url: pageUrl(app, flow.path) }));
  const home = request.settings.url ?? spec?.app?.url;
  const startsHere = (flow: Flow) => pageAt(app, [flow], home) ?? (app.protocol === "file:" && flow.path === "/");
  return due.filter(startsHere).map((flow) => ({ flow, url: app }));
}
