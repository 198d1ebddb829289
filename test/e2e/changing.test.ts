import { describe, expect, it } from "vitest";
import { CLAIM, PI_LINES, bash, stage } from "../support/stage.ts";
import { taskOf } from "../support/task-loops.ts";
import { taskIdOf } from "../support/worktrees.ts";

describe.each(PI_LINES)("changing the work on the %s Pi", (line) => {
  it("changes, drops and adds a task of a background loop that is complete", async () => {
    const { headless, ralph, model, read, sh } = await stage({
      line,
      files: { "tasks.md": "- [ ] T1 One\n- [ ] T2 Two\n" },
      script: (request) => (request.results === 0 ? bash(`echo work >> ${taskIdOf(request)}.txt`) : CLAIM),
    });
    await headless("/loop --background --tasks --max 2");
    await ralph("log", "--follow");
    expect((await ralph("resume")).stderr).toBe("The last loop is complete, so there is nothing to resume.\n");

    await headless('/ralph note --task T1 Call it --export, it\'s "better"');
    await headless("/ralph add 导出 CSV");
    await ralph("undo", "--task", "T2");
    await ralph("skip", "T2");
    await headless("/ralph resume");
    expect((await ralph("log", "--follow")).stdout).toContain("The cap is now 11 iterations");
    expect(model.runs().slice(2).map(taskOf)).toEqual(["T1: One", "T3: 导出 CSV"]);
    expect(model.runs()[2]!.text).toContain('Call it --export, it\'s "better"');

    expect((await ralph("merge")).code).toBe(0);
    expect(read("tasks.md")).toBe("- [x] T1 One\n- [ ] T2 Two\n- [x] T3 导出 CSV\n");
    expect(sh("git log --format=%s -2")).toBe("导出 CSV\nOne\n");
  });
});
