import { describe, expect, it } from "vitest";
import { CLAIM, PI_LINES, bash, stage } from "../support/stage.ts";

const WAIT = "sh ~/wait.sh";
const script = ({ text, results }) => {
  if (text.includes("<verdict>")) return results > 0 ? "<verdict>PASS</verdict>" : bash("echo looked");
  return results > 0 ? `Made it.\n${CLAIM}` : bash(WAIT);
};

describe.each(PI_LINES)("watching, in the %s Pi", (line) => {
  it.each(["", "--background"])("shows a call in the widget, and the review in the transcript %s", async (flag) => {
    const user = await stage({ line, script, files: { "tasks.md": "- [ ] T1 Make it\n" } });
    user.home.write("wait.sh", "until [ -e ~/go ]; do sleep 0.05; done; echo made | tee made.txt");
    const ui = await user.tui();
    await ui.submit(`/loop --tasks --review ${flag}`);
    await ui.waitFor(/bash sh ~\/wait.sh · [1-9]\d*s/);
    expect((await user.ralph("status")).stdout).toContain(`T1 · bash ${WAIT} · `);
    user.home.write("go", "");
    expect((await user.ralph("log", "--follow")).code).toBe(0);
    const { stdout } = await user.ralph("transcript", "--task", "T1");
    const [work, review] = stdout.split("· the reviewer");
    expect(work).toContain(`The agent calls bash\n  │ ${WAIT}\n`);
    expect(work).toContain("Result of bash\n  │ made\n");
    expect(work).toContain("The agent says\n  │ Made it.\n");
    expect(review).toContain("Result of bash\n  │ looked\n");
    await ui.submit("/ralph transcript");
    await ui.waitFor("│ <verdict>PASS</verdict>");
  });
});
