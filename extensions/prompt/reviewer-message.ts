// The reviewer's one message. It holds none of the agent's words.
import { posix } from "node:path";
import type { CheckResult } from "../core/journal/check.ts";
import type { Iteration, Step } from "../core/journal/iteration.ts";
import type { Judgement } from "../core/journal/judgement.ts";
import type { Dispute, Review } from "../core/journal/review.ts";
import { type SnapshotId, pathsOf } from "../core/journal/snapshot.ts";
import { notesFor } from "../core/journal/talk.ts";
import type { Task } from "../core/project/task.ts";
import { isInsideTree } from "../git/paths.ts";
import { patch } from "../git/trees.ts";
import { proofWords } from "../report/account/verdicts.ts";
import { nameInProject } from "../system/given-path.ts";
import { renderTemplate } from "../system/templates.ts";
import { decodeText } from "../system/text-file.ts";
import { clip, fenced, joinParts, someOf, wholeCommand } from "../text/text.ts";
import type { Tree } from "../tree/tree.ts";
import { notes } from "./brief.ts";
import { bullets, section } from "./parts.ts";
import { readPrompt } from "./read-prompt.ts";
import { planGoal, taskText } from "./task-setting.ts";

const DIFF_BYTES = 60_000;
const GOAL_BYTES = 2000;
const PROOF_BYTES = 3000;

export interface Case {
  /** The files without the agent's work, and with it. */
  original: SnapshotId;
  now: SnapshotId;
  task?: Task;
  goal?: string;
  checks: CheckResult[];
  judgement?: Judgement;
  disputes: Dispute[];
  earlier: Review[];
}

const wording = (name: string, values?: Record<string, string>) => renderTemplate(`review/${name}.md`, values).trim();

export async function reviewMessage(
  tree: Tree,
  { original, now, task, goal, checks, judgement, disputes, earlier }: Case,
): Promise<string> {
  const { record } = tree.journal;
  const changes = (await tree.changes(original, now)).filter(({ path }) => !tree.isBookkeeping(path));
  const asked = [disputes.length > 0 && wording("dispute"), record.job.settings.review && wording("job")];
  const disputed = disputes.flatMap(({ paths }) => paths);
  const refusals = earlier.filter(({ verdict }) => verdict === "FAIL").slice(-3);
  return joinParts([
    wording("instructions", { question: joinParts(asked) }),
    section(task ? "The standing orders for every task" : "The job", await usersPrompt(tree, original)),
    planGoal(goal, GOAL_BYTES),
    task && section("The job: this task alone", taskText(task)),
    notes(notesFor(record.talk, tree.journal.lane.task)),
    section("Disputed", bullets(disputes.map(({ text }) => text))),
    section("The checks", bullets(checks.map(resultOf))),
    judgement && disputes.length === 0 && section("The proof", proofOf(judgement)),
    refusals.length > 0 &&
      section(
        "Your earlier findings",
        joinParts([wording("earlier"), ...refusals.map(({ reason }) => fenced(reason))]),
      ),
    section("The changes", await diffOf(tree, { before: original, after: now, changes }, disputed, DIFF_BYTES)),
  ]);
}

const resultOf = ({ command, passed, headline }: CheckResult) =>
  `${wholeCommand(command)}: ${passed ? "passes" : "fails"} (${headline})`;

function proofOf(judgement: Judgement): string {
  const { tests } = judgement;
  const found = proofWords(judgement);
  return joinParts([wording("proof", { found }), tests.length > 1 && bullets(tests, PROOF_BYTES)]);
}

export async function pickMessage(tree: Tree, attempts: readonly Iteration[]): Promise<string> {
  const { job, talk } = tree.journal.record;
  const parts = [wording("pick"), section("The job", readPrompt(tree.project, job.prompt)), notes(notesFor(talk))];
  for (const attempt of attempts.toSorted((a, b) => a.number - b.number))
    parts.push(
      section(`Attempt ${attempt.number}`, await diffOf(tree, attempt, [], Math.floor(DIFF_BYTES / attempts.length))),
    );
  return joinParts(parts);
}

/** An agent that rewords its own job must not be judged by the new wording. */
async function usersPrompt({ project, workspace, journal }: Tree, original: SnapshotId): Promise<string> {
  const { prompt } = journal.record.job;
  const path = "file" in prompt && posix.join(workspace.place.prefix, nameInProject(project, prompt.file));
  const saved = path && isInsideTree(path) ? await workspace.read(original, path) : undefined;
  return saved ? decodeText(saved).text : readPrompt(project, prompt);
}

/** The `first` files come first, so that a cut spares them. */
async function diffOf(tree: Tree, step: Omit<Step, "number">, first: string[], maxBytes: number) {
  const { before, after, changes } = step;
  if (changes.length === 0) return "No saved file has changed.";
  const [paths, leading] = [pathsOf(changes), new Set(first)];
  let text = "";
  for (const part of [paths.filter((path) => leading.has(path)), paths.filter((path) => !leading.has(path))]) {
    const room = maxBytes + 1 - Buffer.byteLength(text);
    if (room > 0)
      text += await (tree.repo ? patch(tree.repo, before, after, part, room) : originalsOf(tree, before, part, room));
  }
  const isCut = Buffer.byteLength(text) > maxBytes - 3;
  return joinParts([
    `Files: ${someOf(
      changes.map(({ path, status }) => `${path} (${status})`),
      200,
    )}`,
    !tree.repo && "This project is not in git, so here are the files as they were. Compare them with those in place.",
    fenced(clip(text, maxBytes)),
    isCut && "That is too long, and is cut here. Read the other files in the project. The cut is no reason to refuse.",
  ]);
}

async function originalsOf(
  { workspace }: Tree,
  snapshot: SnapshotId,
  paths: string[],
  maxBytes: number,
): Promise<string> {
  let text = "";
  for (const path of paths) {
    const content = text.length < maxBytes ? await workspace.read(snapshot, path) : undefined;
    if (content) text += `==> ${path} <==\n${Buffer.from(content.subarray(0, maxBytes)).toString()}\n`;
  }
  return text;
}
