import { execFileSync } from "node:child_process";
import {
  lstatSync,
  readFileSync,
  readdirSync,
  readlinkSync,
  statSync,
  symlinkSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { folder } from "../support/folder.ts";
import { privateHome } from "../support/private-home.ts";
import { scratch } from "../support/scratch.ts";
import { userOf } from "./stored-project.ts";

type Name = "background" | "workers" | "workers-in-worktree" | "swap" | "swap-in-worktree";

const STORED_ROOT = "/stored-root";
const ENTRY_DATE = /^\{"at":"([^"]+)"/gm;
export const CLAIM = "echo '<promise>COMPLETE</promise>'";

/** The stored loops run `sh ~/agent.sh`. This one keeps each message, and runs the step of its task. */
const SCRIPTED_AGENT = `message=$(cat)
task=$(printf '%s\\n' "$message" | grep -A 2 '^## Your task' | grep -o 'T[0-9]' || echo job)
printf '%s\\n' "$message" >>~/"message-$task"
. ~/"$task"`;

/** Unpacks a project of commit 0d1705b with its worktrees. `steps` has a shell line for each task, or for the `job`. */
export function storedCopies(name: Name, steps: Record<string, string> = {}) {
  const outside = scratch();
  const archive = readFileSync(new URL(`0d1705b/${name}.tar.gz`, import.meta.url));
  execFileSync("tar", ["-xzmof", "-"], { cwd: outside.dir, input: archive });
  const paths = filesAndLinksIn(outside.dir);
  for (const path of paths) moveHere(path, outside.dir);
  const files = paths.filter((path) => lstatSync(path).isFile());
  dateJournals(files.filter((file) => file.endsWith(".jsonl")));
  replayDates(files);

  const { home, bin, env: homeEnv } = privateHome(outside.dir);
  for (const [file, text] of Object.entries({ "agent.sh": SCRIPTED_AGENT, ...steps })) home.write(file, text);
  const env = { ...homeEnv, XDG_DATA_HOME: outside.path("data") };
  const project = folder(outside.path("project"), {}, { env });
  return {
    ...userOf(project, env),
    home,
    bin,
    message: (task: string) => home.read(`message-${task}`),
    /** The folders of the worktrees that git knows, besides the checkout. */
    worktrees: () =>
      [...project.sh("git worktree list --porcelain").matchAll(/^worktree (.*)/gm)].slice(1).map((found) => found[1]!),
    /** What is left in the folder that holds worktrees. */
    leftOver: () => filesAndLinksIn(outside.path("data")),
    /** The content of each file of this name that was kept from a removed worktree. */
    archived: (file: string) => project.sh(`find .ralph/archive -name ${file} -exec cat {} +`),
  };
}

function filesAndLinksIn(dir: string): string[] {
  const paths = readdirSync(dir, { recursive: true, encoding: "utf8" }).map((path) => join(dir, path));
  return paths.filter((path) => !lstatSync(path).isDirectory());
}

function moveHere(path: string, root: string): void {
  const isLink = lstatSync(path).isSymbolicLink();
  const text = isLink ? readlinkSync(path) : readFileSync(path, "utf8");
  if (!text.includes(STORED_ROOT)) return;
  unlinkSync(path);
  if (isLink) symlinkSync(text.replace(STORED_ROOT, root), path);
  else writeFileSync(path, text.replaceAll(STORED_ROOT, root));
}

/** Shifts every entry alike, so that the last was written a minute ago, whatever today's date is. */
function dateJournals(journals: string[]): void {
  const texts = journals.map((file) => readFileSync(file, "utf8"));
  const times = texts.flatMap((text) => [...text.matchAll(ENTRY_DATE)].map((found) => Date.parse(found[1]!)));
  const shift = Date.now() - 60_000 - Math.max(...times);
  const shifted = (_: string, at: string) => `{"at":"${new Date(Date.parse(at) + shift).toISOString()}"`;
  journals.forEach((file, index) => writeFileSync(file, texts[index]!.replace(ENTRY_DATE, shifted)));
}

/** Who made a file is told by its ctime, which no archive keeps. So: copies get ready, agents write results, the loop dies. */
function replayDates(files: string[]): void {
  let latest = Math.max(...files.map((file) => statSync(file).ctimeMs));
  function renew(file: string): void {
    // The clock of a file system moves in steps.
    const before = Math.ceil(latest);
    while ((latest = statSync(file).ctimeMs) <= before) utimesSync(file, new Date(), new Date());
  }
  const inFolder = (name: string) => files.filter((file) => basename(dirname(file)) === name);
  const named = (name: string) => files.filter((file) => basename(file) === name);

  named("ready").forEach(renew);
  for (const record of inFolder("worktrees").filter((file) => file.endsWith(".json")))
    writeFileSync(record, readFileSync(record, "utf8").replace(/"readyAt":[\d.]+/, `"readyAt":${Math.ceil(latest)}`));
  inFolder("results").forEach(renew);
  const diedAt = new Date(Math.ceil(latest) + 1);
  for (const file of named("alive")) utimesSync(file, diedAt, diedAt);
}
