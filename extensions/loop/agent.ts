import type { Act } from "../core/journal/act.ts";
import type { Spending, Usage } from "../core/journal/iteration.ts";
import type { Settings } from "../core/journal/settings.ts";
import type { Judge } from "../core/project/qa.ts";

/** A provider's trouble that may pass by itself. `detail` may say when, and so may the header `retryAfter`. */
export type Outage = { kind: "outage"; detail: string; retryAfter?: string; text?: string };

/** A failure has `text` where an agent program may have done its job before it: the closing words, if any. */
export type Reply =
  /** `stderr`: the last lines of an agent program's. */
  | { kind: "replied"; text: string; stderr?: string }
  | { kind: "aborted" }
  /** The context outgrew the model. `atOnce`: the first request was already too big. */
  | { kind: "overflow"; detail: string; atOnce: boolean }
  /** An agent program stopped at a cap of its own, on turns or on cost. */
  | { kind: "capped"; detail: string }
  | Outage
  /** A failed reply of no known kind, such as a malformed tool call. Another try may go through. */
  | { kind: "faulty"; detail: string }
  /** `crashed`: its process died or gave up, for no reason that would stop the next one too. */
  | { kind: "failed"; detail: string; text?: string; crashed?: boolean };

/** `shell` is a Bash line. `write` is the path that the tool will open, with nothing left to expand. */
export type ToolCall = { shell: string } | { powershell: string } | { write: string };

/** What the loop gives the agent for one run. None of its functions throws. */
export interface Turn {
  signal: AbortSignal;
  /** For this run alone, in place of the agent's own. */
  model?: string;
  /** Where a program's whole output may be kept, relative to the project. */
  log: string;
  /** Call it for all that the agent does and says, as it happens. */
  show(act: Act): void;
  /** Add it to the environment of every process of the run. By it the loop finds what the run leaves behind. */
  env: Record<string, string>;
  /** Set in a copy of the checkout. Pass a command line of the user's through it. */
  redirect?: { command(line: string): string };
  /** Set where another run may follow in this folder, until it aborts. The agent may get ready for that. */
  moreRuns?: AbortSignal;
  /** As the run begins. Unset in a loop with neither budget. */
  budgetLeft?: Partial<Usage>;
  /** Call it after every model reply. False means that a budget has run out, and no further request may be made. */
  spend(usage: Spending): boolean;
  /** The user typed this during the run. */
  note(text: string): void;
  /** Why this call must not run, if so. */
  guard(call: ToolCall): Promise<string | undefined>;
}

/** Until it ends, the user may use the agent without stopping the loop. */
export interface UserChat {
  isBusy(): boolean;
  end(): void;
}

/** Whatever does the work: a Pi session, or another program. */
export interface Agent {
  /** Leaves a context with nothing of earlier iterations, and with `blank` nothing from before the loop. Throws on failure. */
  reset(blank: boolean): Promise<void>;
  /** Resolves once the run has settled, retries included. Throws only when the message could not be sent. */
  run(message: string, turn: Turn): Promise<Reply>;
  /** Asked before every run, since the model may have changed. */
  warnings?(settings: Settings, model?: string): string[];
  /** The full name of the model that `name` means, or of its own. Throws a Refusal for a name that it cannot use. */
  modelName?(name?: string): string | undefined;
  /** Why a reset now would lose something of the user's, if so. */
  takenOver?(): string | undefined;
  allowChat?(): UserChat;
  /**
   * Another agent of this kind, each of whose runs starts from a blank context. It has `model` and works in `folder`, or
   * else this one's. Throws a Refusal for a model that it cannot use. Nothing is started before its first run.
   */
  fresh(model?: string, folder?: string): Agent;
  /** While others do the work, what the user types here goes to `note`. */
  takeNotes?(note: (text: string) => void): void;
  /** Names the run that has just ended. */
  label?(text: string): void;
  /** One call to `model`, or its own, outside any run. It throws on failure: a ProviderError, if the request was made. */
  judge?(signal: AbortSignal, spend: (usage: Usage) => void, model?: string): Judge;
}
