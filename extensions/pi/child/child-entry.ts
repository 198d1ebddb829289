// What a child Pi loads: one run, followed as in the user's own session, with the parent as its guard and its budget.
import type { ExtensionAPI, ExtensionCommandContext } from "@mariozechner/pi-coding-agent";
import { messageOf } from "../../core/input/refusal.ts";
import { routeEvents } from "../agent/hooks.ts";
import { followOtherTools } from "../agent/other-tools.ts";
import { PiAgent } from "../agent/pi-agent.ts";
import { CHILD_COMMAND, type ChildJob, type ChildResult, connectToParent } from "./child-channel.ts";
import { prepareModel } from "./prepare-model.ts";

export default function childEntry(pi: ExtensionAPI): void {
  const stop = new AbortController();
  let agent: PiAgent | undefined;
  let running: Promise<void> | undefined;

  async function runJob(ctx: ExtensionCommandContext): Promise<void> {
    const { ask, close } = connectToParent(() => stop.abort());
    const run = async (job: ChildJob): Promise<ChildResult> => {
      await prepareModel(ctx, job);
      if (stop.signal.aborted) return { reply: { kind: "aborted" } };
      agent = new PiAgent(pi, ctx, () => {});
      const reply = await agent.run(job.message, {
        env: job.shellEnv,
        signal: stop.signal,
        note: () => {},
        show: (act) => void ask("show", act).catch(() => {}),
        spend: (usage, inFull) => ask("spend", usage, inFull).catch(() => false),
        guard: (call) => ask("guard", call).catch(messageOf),
      });
      return { reply };
    };
    try {
      await ask("end", await run(await ask("job")).catch((error) => ({ unsent: messageOf(error) })));
    } finally {
      close();
    }
  }

  routeEvents(pi, () => agent);
  followOtherTools(pi, () => agent);
  // The parent stops a run with SIGTERM. A reply that is broken off may still be billed, so let it be reported.
  pi.on("session_shutdown", async () => {
    stop.abort();
    await running?.catch(() => {});
  });
  pi.registerCommand(CHILD_COMMAND, {
    description: "Does one run for the Pi that started this one",
    handler: (_line, ctx) => (running = runJob(ctx)),
  });
}
