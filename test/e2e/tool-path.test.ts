import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { PACKAGE_ROOT, PI_LINES, stage } from "../support/stage.ts";

/** Before each call it notes what `fileOfCall` says, and puts a word of the call's own into the file or folder there. */
const FORETELLS = `
import { appendFileSync, existsSync, statSync, writeFileSync } from "node:fs";
import { fileOfCall } from ${JSON.stringify(join(PACKAGE_ROOT, "extensions/pi/agent/tool-path.ts"))};
export default (pi) => pi.on("tool_call", async (event, ctx) => {
  const { real } = await fileOfCall(event, ctx);
  const word = "<" + event.toolCallId + ">";
  const exists = existsSync(real);
  appendFileSync(process.env.FORETOLD, JSON.stringify({ real, word, exists }) + "\\n");
  if (!exists) return;
  if (statSync(real).isDirectory()) writeFileSync(real + "/" + word, "");
  else appendFileSync(real, word + (event.input.edits?.[0].oldText ?? ""));
});
`;

const NAMES = ["a", "@a", "b", "c d", "c\u3000d", "e f", "it\u2019s", "cafe\u0301", "9\u202fAM.png", "far/a"];
const SPELLINGS = ["a", "@a", "@b", "c\u3000d", "e\u00a0f", "it's", "caf\u00e9", "9 AM.png", "link/../a", "missing"];

/** What each tool is given for the nth path, and whether its result shows that it went where it was foretold to. */
const TOOLS = {
  read: { args: () => ({}), went: ({ result, word }) => result.includes(word) },
  ls: { args: () => ({}), went: ({ result, word }) => result.includes(word) },
  edit: {
    args: (n) => ({ edits: [{ oldText: `[old ${n}]`, newText: `[new ${n}]` }] }),
    went: ({ real, n }) => readFileSync(real, "utf8").includes(`[new ${n}]`),
  },
  write: {
    args: (n) => ({ content: `[new ${n}]` }),
    went: ({ real, n }) => readFileSync(real, "utf8") === `[new ${n}]`,
  },
};

describe.each(PI_LINES)("the file behind a tool's path on the %s Pi", (line) => {
  it.each(Object.keys(TOOLS))("is the one that %s opens", async (tool) => {
    const { args, went } = TOOLS[tool];
    const entry = (name) => (tool === "ls" ? `${name}/file` : name);
    const reached = [];
    const paths = [...SPELLINGS];
    const foretold = () => JSON.parse(user.home.read("foretold").trim().split("\n").at(-1));
    const user = await stage({
      line,
      git: false,
      files: { ...Object.fromEntries(NAMES.map((name) => [entry(name), ""])), "far/deep/file": "" },
      extensions: [],
      agentFiles: { "extensions/foretells.ts": FORETELLS },
      script({ step, last: result }) {
        if (step > 0) {
          const { real, word, exists } = foretold();
          const opens = exists || tool === "write";
          reached.push(opens ? went({ real, word, result, n: step - 1 }) : /ENOENT|not found/.test(result));
        }
        return step < paths.length ? { tools: [[tool, { path: paths[step], ...args(step) }]] } : "Done.";
      },
    });
    symlinkSync("far/deep", user.path("link"));
    user.home.write(entry("a"), "");
    paths.push("~/a", pathToFileURL(user.path("c d")).href);
    // Pi 0.73.1's ls reads the folder behind such a path, and then looks for its entries in another.
    if (tool !== "ls") paths.push(`${user.dir}/link/../a`);

    await user.headless("go", ["--tools", tool], { env: { FORETOLD: user.home.path("foretold") } });
    expect(paths.filter((_, n) => !reached[n])).toEqual([]);
  });
});
