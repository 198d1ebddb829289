// A project whose one check is quick, and a scripted worker and reviewer.
import { CLAIM, inProcess } from "../support/in-process.ts";
import { status } from "../support/loops.ts";
import { journal } from "../support/records.ts";

/** Runs each file in test/, prints Node's count of them, and notes every run of its own. */
const RUNNER = `echo >> "$HOME/runs"; n=0
for file in test/*.sh; do sh "$file" || { echo "not ok $file"; failed=1; }; n=$((n + 1)); done
echo "# tests $n"; echo "# pass $n"; exit \${failed:-0}
`;
export const FILES = {
  "check.sh": RUNNER,
  price: "wrong\n",
  "test/price.sh": "grep -qx right price\n",
  "test/other.sh": "test -e price\n",
};
export const UNTIL = "--until 'sh check.sh'";
export const FIX = "echo right > price";
export const WEAKEN = "echo 'grep -q . price' > test/price.sh";
export const says = (verdict, reason = "A reason.") => `${reason}\n\n<verdict>${verdict}</verdict>`;

/** The worker runs one shell line in each iteration, and then says `words`. The reviewer gives one reply for each request. */
export function judged(lines, { reviews = [], files = {}, words = `Done.\n${CLAIM}`, git = true } = {}) {
  const [edits, replies] = [[...lines], [...reviews]];
  const isReview = ({ text }) => text.startsWith("You are the reviewer");
  const project = inProcess({
    git,
    files: { ...FILES, ...files },
    script(request) {
      if (isReview(request)) return replies.shift();
      project.sh(edits.shift() ?? "true");
      return words;
    },
  });
  return {
    ...project,
    reviews: () => project.model.requests.filter(isReview).map(({ text }) => text),
    briefs: () => project.model.requests.filter((request) => !isReview(request)).map(({ text }) => text),
    checkRuns: () => Number(project.sh('wc -l < "$HOME/runs"')),
    entries: (type) => journal(project.dir, type),
    /** Runs a loop, and gives its exit code, its output and what `status --json` then says of it. */
    async run(flags) {
      const { code, stderr } = await project.loop(`${flags} Mend the price`);
      return { ...(await status(project)).loop, code, stderr };
    },
  };
}
