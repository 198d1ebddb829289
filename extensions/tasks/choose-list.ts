// Lists in the places that other tools use, and lists that are passed over although they have work left.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { orUndefined } from "../system/errors.ts";
import { listFolder } from "../system/files.ts";
import { nameInProject } from "../system/given-path.ts";
import { count, someOf } from "../text/text.ts";
import { mayHoldTasks } from "./list-file.ts";
import { findTaskList, readTaskList } from "./task-list.ts";

const FURTHER_FILES = ["PLAN.md", "tasks.yaml", "tasks.yml"];
/** Each has a folder with a tasks.md for every feature. */
const SPEC_FOLDERS = [".kiro/specs", "openspec/changes", "specs"];
const PLANS_FOLDER = "docs/plans";

interface ListChoice {
  /** Undefined when there is no list, or several with an equal claim. */
  file?: string;
  /** It is not in one of the usual places. */
  isFurther?: boolean;
  /** The rest that hold tasks. */
  others: string[];
  /** A sentence on those of them that have work left, when `file` has none. */
  advice?: string;
}

/** The named list, or the first usual one. With `further`, other tools' places come after those. */
export async function chooseTaskList(
  project: string,
  options: { file?: string; plansDir: string; further: boolean },
): Promise<ListChoice> {
  const usual = findTaskList(project, options);
  if (options.file !== undefined) return { others: [], ...usual };
  const holdsTasks = (file: string) => mayHoldTasks(project, file);
  const listsAmong = (files: string[]) =>
    options.further ? [...new Set(files.filter(holdsTasks).map((file) => nameInProject(project, file)))] : [];
  const usualLists = usual && (usual.others.length > 0 || holdsTasks(usual.file)) ? [usual.file, ...usual.others] : [];
  const [first, ...others] = new Set([...usualLists, ...listsAmong(FURTHER_FILES)]);
  const isFurther = usualLists.length === 0;
  if (first && (await hasWorkLeft(project, first))) return { file: first, isFurther, others };

  const open: string[] = [];
  for (const file of new Set([...others, ...listsAmong(plansIn(project))]))
    if (await hasWorkLeft(project, file)) open.push(file);
  const pickOne = `--tasks=${open.length > 1 ? "FILE takes one" : `${open[0]} takes it`}.`;
  if (first) {
    const advice = `${first} is finished, but there are open tasks in ${someOf(open)}. ${pickOne}`;
    return { file: first, isFurther, others, ...(open.length > 0 && { advice }) };
  }
  if (open.length === 1) return { file: open[0], isFurther, others: [] };
  if (open.length === 0) return { others: [], ...usual };
  return { others: open, advice: `${count(open.length, "list")} have open tasks: ${someOf(open)}. ${pickOne}` };
}

/** Every list with work left, in the order in which they are looked for. */
export async function unfinishedLists(project: string, plansDir: string): Promise<string[]> {
  const usual = findTaskList(project, { plansDir });
  const further = [...FURTHER_FILES, ...plansIn(project)].map((file) => nameInProject(project, file));
  const open: string[] = [];
  for (const file of new Set([...(usual ? [usual.file, ...usual.others] : []), ...further]))
    if (mayHoldTasks(project, file) && (await hasWorkLeft(project, file))) open.push(file);
  return open;
}

function plansIn(project: string): string[] {
  const inside = (folder: string) =>
    (orUndefined(() => listFolder(resolve(project, folder))) ?? []).map((name) => `${folder}/${name}`);
  const specs = SPEC_FOLDERS.flatMap(inside).filter((folder) => !folder.endsWith("/archive"));
  const paths = [
    ...specs.map((folder) => `${folder}/tasks.md`),
    ...inside(PLANS_FOLDER).filter((path) => path.endsWith(".md")),
  ];
  return paths.filter((path) => orUndefined(() => statSync(resolve(project, path)).isFile()));
}

/** A broken list counts, so that its fault is reported. */
function hasWorkLeft(project: string, file: string): Promise<boolean> {
  return readTaskList(project, file).then(
    ({ tasks }) => tasks.some(({ state }) => state !== "done" && state !== "other"),
    () => true,
  );
}
