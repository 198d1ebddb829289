// Pi loads this file at every start, so the view is imported only once the project has a loop in a worktree.
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { load } from "../../system/load.ts";
import type { WorktreeView } from "./worktree-view.ts";

const LOOK_EVERY_MS = 500;

export function watchWorktrees(pi: ExtensionAPI): void {
  let timer: NodeJS.Timeout | undefined;
  let session = 0;
  const stop = () => (clearTimeout(timer), ++session);
  pi.on("session_shutdown", () => void stop());
  pi.on("session_start", (_event, ctx) => {
    const own = stop();
    if (!ctx.hasUI) return;
    let view: WorktreeView | undefined;
    let state: typeof import("../../state/worktrees.ts") | undefined;
    const look = async () => {
      state ??= await load(() => import("../../state/worktrees.ts"));
      if (!view && state.worktreesOf(ctx.cwd).length > 0)
        view = new (await load(() => import("./worktree-view.ts"))).WorktreeView(pi, ctx);
      if (own === session) await view?.refresh();
    };
    // A worktree can be removed in the middle of a look. The next one mends that, and `status` names a lasting fault.
    const later = () => {
      if (own === session) timer = setTimeout(() => void look().then(later, later), LOOK_EVERY_MS).unref();
    };
    later();
  });
}
