// What a child Pi asks of its parent, over Node's IPC channel. The parent only ever answers.
import type { ChildProcess } from "node:child_process";
import type { Act } from "../../core/journal/act.ts";
import type { Usage } from "../../core/journal/iteration.ts";
import type { Reply, ToolCall } from "../../loop/agent.ts";
import type { Spending } from "../agent/book-usage.ts";

/** A name of its own, so that it does not clash with a copy of the extension that the child also loads. */
export const CHILD_COMMAND = "ralph-child-run";

export interface ChildJob {
  message: string;
  /** As `provider/id`. */
  model: string;
  /** It travels here because a command line or an environment is open to the agent's commands. */
  apiKey?: string;
  /** Variables for its shell that the process itself has not got. */
  shellEnv: Record<string, string>;
}

export type ChildResult = { reply: Reply } | { unsent: string };

interface Parent {
  job(): ChildJob;
  spend(usage: Usage, inFull: Spending): boolean;
  guard(call: ToolCall): string | undefined;
  show(act: Act): void;
  end(result: ChildResult): void;
}

type Name = keyof Parent;
type Answers = {
  [N in Name]: (...args: Parameters<Parent[N]>) => ReturnType<Parent[N]> | Promise<ReturnType<Parent[N]>>;
};
/** The user's other extensions may use the channel too, so ours are told apart by the key `ralph`. */
type Question = { ralph: number; name: Name; args: unknown[] };
type Answer = { ralph: number; value?: unknown };

const isOurs = (message: unknown) => typeof (message as Partial<Answer> | null)?.ralph === "number";

/** The parent's end. A question whose answer throws stays open, so `onError` must end the child. */
export function answerChild(child: ChildProcess, answers: Answers, onError: (error: unknown) => void): void {
  async function answer({ ralph, name, args }: Question): Promise<void> {
    const value = await (answers[name] as (...args: unknown[]) => unknown)(...args);
    // The child may have gone in the meantime.
    child.send({ ralph, value } satisfies Answer, () => {});
  }
  child.on("message", (message) => void (isOurs(message) && answer(message as Question).catch(onError)));
}

/** The child's end. It keeps the process alive until it is closed. */
export function connectToParent(onGone: () => void) {
  const open = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  let asked = 0;
  const onMessage = (message: unknown) => {
    if (!isOurs(message)) return;
    const { ralph, value } = message as Answer;
    open.get(ralph)?.resolve(value);
    open.delete(ralph);
  };
  const onDisconnect = () => {
    onGone();
    for (const { reject } of open.values()) reject(new Error("The Pi that started this one has gone."));
    open.clear();
  };
  process.on("message", onMessage).on("disconnect", onDisconnect);
  return {
    /** Rejects once the parent has gone. */
    ask: <N extends Name>(name: N, ...args: Parameters<Parent[N]>) =>
      new Promise<ReturnType<Parent[N]>>((resolve, reject) => {
        open.set(++asked, { resolve, reject });
        if (!process.connected) return onDisconnect();
        process.send?.(
          { ralph: asked, name, args } satisfies Question,
          (error: Error | null) => error && onDisconnect(),
        );
      }),
    close: () => void process.off("message", onMessage).off("disconnect", onDisconnect),
  };
}
