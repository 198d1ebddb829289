import { expect, test } from "vitest";
import { currentTask, setCurrentTask, setIdea } from "../../../extensions/state/protocol/sections.ts";
import { scratch } from "../../support/scratch.ts";
import { ENCODINGS } from "./encodings.ts";

test.each([
  ["a paragraph", "## Current Task\n\nold\nmore\n\nnotes\n", "## Current Task\n\nnew\n\nnotes\n"],
  ["an empty section", "## Current Task\n## Backlog\n", "## Current Task\nnew\n## Backlog\n"],
  ["a heading at the very end", "## current task:", "## current task:\nnew"],
  ["a checkbox", "## Current Task\n- [ ] keep\n", "## Current Task\nnew\n- [ ] keep\n"],
  ["steps", "## Current Task\nold\n1. step\n", "## Current Task\nnew\n1. step\n"],
  ["a comment", "## Current Task\n<!-- hint -->\nold\n", "## Current Task\n<!-- hint -->\nnew\n"],
  ["no section", "- [ ] a", "- [ ] a\n\n## Current Task\nnew\n"],
  ["a fenced heading", "```\n## Current Task\nx\n```\n", "```\n## Current Task\nx\n```\n\n## Current Task\nnew\n"],
])("setting the task where there is %s", (_, before, after) => {
  const { dir, read } = scratch({ "tasks.md": before });
  setCurrentTask(dir, "new");
  expect(read("tasks.md")).toBe(after);
});

test.each(["$& and $1", "## Backlog", "- [ ] box", "1. one", "```", "<!-- x", "---", "a\n\n## b"])(
  "the task %j stays text",
  (text) => {
    const before = "## Current Task\nold\n\n## Backlog\n```\n-->\n```\n";
    const { dir, read } = scratch({ "tasks.md": before });
    setCurrentTask(dir, text);
    expect(currentTask(dir).replaceAll("\\", "")).toBe(text.replace(/\s+/g, " "));
    setCurrentTask(dir, "old");
    expect(read("tasks.md")).toBe(before);
  },
);

test.each(ENCODINGS)("an idea in %s changes in one section only", (_, save) => {
  const idea = (user: string) => `# Idée\n\n## Problem\nslow  \n\n## User\n${user}\n\n## Outcome\nfast`;
  const { dir, bytes } = scratch({ "IDEA.md": save(idea("one\n\ntwo")) });
  expect(setIdea(dir, "user", "cafés\n## Outcome")).toBe("one\n\ntwo");
  expect(bytes("IDEA.md")).toEqual(save(idea("cafés\n\\## Outcome")));
});
