// A project with Node's own test runner, and a scripted agent that plays each task's iterations in turn.
import { CLAIM, inProcess } from "../support/in-process.ts";
import { journal } from "../support/records.ts";

export const CHECK = "--check 'sh check.sh'";

export const testOf = (name: string, isTrue: string) =>
  `require("node:test")("${name}", () => require("node:assert").ok(${isTrue}));\n`;

export const ADDS = testOf("adds", 'require("../sum.js").add(1, 2) === 3');
export const BREAK = { "sum.js": "exports.add = (a, b) => a - b;\n" };
export const MEND = { "sum.js": "exports.add = (a, b) => b + a;\n" };

/** With a reason, the agent is not asked for proof. */
const EXPLAINED = `<concern>No test can show this.</concern>\n${CLAIM}`;

const FILES = {
  "check.sh": 'echo >> "$HOME/runs"\nnode --test\n',
  "sum.js": "exports.add = (a, b) => a + b;\n",
  "test/sum.test.js": ADDS,
};
export const RED = { "test/drive.test.js": testOf("finds drive C", 'require("node:fs").existsSync("drive")') };

/** The files that an iteration writes, or with null removes. `says` is its reply, by default a claim. */
type Play = Record<string, string | null>;

/** `plays` has a key for each task, and "end" for the iterations after the list. A task with no play left writes a note. */
export function redProject(plays: Record<string, Play[]>, files: Record<string, string> = RED) {
  const ids = Object.keys(plays).filter((id) => id !== "end");
  const left = structuredClone(plays);
  const handed: { id: string; text: string }[] = [];
  const project = inProcess({
    files: { ...FILES, ...files, "tasks.md": ids.map((id) => `- [ ] ${id} [P] Do part ${id}\n`).join("") },
    script({ text, results }) {
      const id = /## Your task\n\n(T\d+)/.exec(text)?.[1] ?? "end";
      if (results > 0) return left[id]?.shift()?.says ?? EXPLAINED;
      handed.push({ id, text });
      const step = left[id]?.[0] ?? { [`${id}.md`]: "A note.\n" };
      const changes = Object.entries(step).filter(([key]) => key !== "says");
      const lines = changes.map(([path, content]) =>
        content === null ? `rm ${path}` : `cat > ${path} <<'END'\n${content}END`,
      );
      return { tools: [["bash", { command: ["true", ...lines].join("\n") }]] };
    },
  });
  const iterations = () => journal(project.dir, "iteration").map(({ iteration }) => iteration);
  return {
    ...project,
    iterations,
    verdicts: () => iterations().map(({ task }) => (task ? `${task.id} ${task.verdict}` : "end")),
    briefs: (id: string) => handed.filter((it) => it.id === id).map(({ text }) => text),
    checkRuns: () => project.home.read("runs").length,
  };
}
