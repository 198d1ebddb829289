import { mkdirSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { orRefuse } from "../../core/input/refusal.ts";
import { CONFIG_FILE } from "../../core/project/own-paths.ts";
import { createFile } from "../../system/files.ts";
import { projectPath } from "../../system/given-path.ts";
import { renderTemplate } from "../../system/templates.ts";
import { oneLine } from "../../text/text.ts";
import { FILES, PLANS_FILES } from "./layout.ts";
import { asProse } from "./sections.ts";

interface ProjectFacts {
  name?: string;
  vision?: string;
  problem?: string;
}

/** A file that `init` wrote, or found and left alone. The path is relative to the project. */
interface InitResult {
  path: string;
  created: boolean;
}

export function initProtocol(project: string, facts: ProjectFacts): InitResult[] {
  const files = Object.values(FILES).map((file) => createProtocolFile(project, file, facts));
  return [...files, create(project, CONFIG_FILE, "config.toml")];
}

export function initPlans(project: string, plansDir: string, facts: ProjectFacts): InitResult[] {
  const aims = Object.entries({ Goal: asProse(facts.vision), Problem: asProse(facts.problem) }).filter(
    ([, text]) => text,
  );
  const goal = aims.map(([title, text]) => `\n## ${title}\n${text}\n`).join("");
  const values = { name: nameOf(project, facts), plansDir: projectPath(project, plansDir), goal };
  const files = PLANS_FILES.map((file) =>
    create(project, projectPath(project, plansDir, file), `plans/${file}`, values),
  );
  return [...files, create(project, CONFIG_FILE, "config.toml")];
}

export function createProtocolFile(project: string, file: string, facts: ProjectFacts = {}): InitResult {
  return create(project, file, `init/${file}`, {
    name: nameOf(project, facts),
    vision: asProse(facts.vision) || "[To fill in: the goal, in a sentence]",
    problem: asProse(facts.problem) || "[To fill in: what is wrong or missing today]",
  });
}

function create(project: string, path: string, template: string, values = {}): InitResult {
  const content = `${renderTemplate(`protocol/${template}`, values).trimEnd()}\n`;
  const target = resolve(project, path);
  const couldNot = (what: string) => (cause: string) => `Could not create ${what}: ${cause}`;
  orRefuse(() => mkdirSync(dirname(target), { recursive: true }), couldNot(`the folder of ${path}`));
  return { path, created: orRefuse(() => createFile(target, content), couldNot(path)) };
}

function nameOf(project: string, { name = "" }: ProjectFacts): string {
  return oneLine(name) || oneLine(basename(project));
}
