// Pi's versions differ on `@`, `~`, `..`, file URLs, Unicode spaces and macOS's spellings. So the running Pi is asked:
// its own tool is run on operations that only note the paths which it tries.
import { lstat } from "node:fs/promises";
import {
  type ExtensionContext,
  type ToolCallEvent,
  createEditToolDefinition,
  createLsToolDefinition,
  createReadToolDefinition,
  createWriteToolDefinition,
} from "@mariozechner/pi-coding-agent";
import { fileBehind } from "../../system/given-path.ts";

interface ToolFile {
  /** Absolute, as Pi hands it to the system. */
  path: string;
  /** With every link followed. It need not exist. */
  real: string;
}

/** Notes the paths that a tool tries, and stops it at the one that it would open. */
class DryRun {
  private firstTried?: string;
  private opened?: string;

  readonly access = async (path: string): Promise<void> => {
    this.firstTried ??= path;
    await lstat(path).catch((error: NodeJS.ErrnoException) => {
      // Only a missing entry makes Pi try another spelling.
      if (error.code === "ENOENT") throw error;
    });
  };

  readonly open = (path: string): never => {
    this.opened = path;
    throw new Error("This was a dry run.");
  };

  readonly exists = (path: string) =>
    this.access(path).then(
      () => true,
      () => false,
    );

  get path(): string | undefined {
    return this.opened ?? this.firstTried;
  }
}

type Start = (path: string, run: DryRun, ctx: ExtensionContext) => Promise<unknown>;

const list: Start = (path, { exists, open }, ctx) => {
  const tool = createLsToolDefinition(ctx.cwd, { operations: { exists, stat: open, readdir: open } });
  return tool.execute("", { path }, undefined, undefined, ctx);
};

const FILE_TOOLS: Record<string, Start> = {
  read(path, { access, open }, ctx) {
    const tool = createReadToolDefinition(ctx.cwd, { operations: { access, readFile: open } });
    return tool.execute("", { path }, undefined, undefined, ctx);
  },
  write(path, { open }, ctx) {
    const tool = createWriteToolDefinition(ctx.cwd, { operations: { mkdir: async () => {}, writeFile: open } });
    return tool.execute("", { path, content: "" }, undefined, undefined, ctx);
  },
  edit(path, { access, open }, ctx) {
    const tool = createEditToolDefinition(ctx.cwd, { operations: { access, readFile: open, writeFile: open } });
    return tool.execute("", { path, edits: [{ oldText: "a", newText: "b" }] }, undefined, undefined, ctx);
  },
  ls: list,
  // These two find their start as `ls` does. Their own code might download ripgrep or fd first.
  grep: list,
  find: list,
};

/**
 * The file or folder that a call of read, write, edit, ls, grep or find will open, as the disk stands now. Undefined for
 * any other tool. Throws Pi's own error for a path that Pi cannot read, such as a malformed URL.
 */
export async function fileOfCall(
  { toolName, input }: Pick<ToolCallEvent, "toolName" | "input">,
  ctx: ExtensionContext,
): Promise<ToolFile | undefined> {
  if (!Object.hasOwn(FILE_TOOLS, toolName)) return undefined;
  const { path: given } = input as Record<string, unknown>;
  const run = new DryRun();
  const ending = await FILE_TOOLS[toolName]!(typeof given === "string" ? given : ".", run, ctx).catch((error) => error);
  if (run.path === undefined) throw ending;
  return { path: run.path, real: fileBehind("", run.path) };
}
