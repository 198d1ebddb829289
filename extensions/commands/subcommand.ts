import { readConfig } from "../config/config-file.ts";
import type { LoopRequest } from "../core/journal/job.ts";
import type { Settings } from "../core/journal/settings.ts";
import type { Judge } from "../core/project/qa.ts";
import type { Worktree } from "../state/worktrees.ts";
import type { Shell } from "../system/process/process.ts";
import type { Caller } from "../worktree/commands.ts";
import type { Apart, Launch } from "./starting/hand-over.ts";

/** Questions for a person. Each gives undefined when it is dismissed. */
export interface Dialogs {
  /** The index of the chosen option. `body` are lines below the title. */
  select(title: string, options: readonly string[], more?: { body?: readonly string[] }): Promise<number | undefined>;
  /** Also undefined when nothing was typed. */
  input(title: string): Promise<string | undefined>;
}

/** What Pi and the terminal each give a subcommand. */
export interface Host {
  /** The folder that holds `.ralph/`. */
  project: string;
  /** Where the command was typed, if that is another folder. A path that the user gives starts there. */
  typedIn?: string;
  /** How the user types a subcommand here: "ralph" or "/ralph". */
  prefix: string;
  /** One or more lines of the answer. The host makes the text safe for a terminal. */
  print(text: string): void;
  warn(text: string): void;
  /** Shows what was printed so far, where the host would gather it into one answer. */
  flush?(): void;
  /** Unset where nobody can answer. */
  dialogs?: Dialogs;
  /** A program's output, as it arrives. */
  stream(chunk: Buffer, stream: "stdout" | "stderr"): void;
  /** Ctrl+C, or the end of the session. */
  signal: AbortSignal;
  /** Resolves with the exit code: at the loop's end, or in Pi's UI as soon as it has started. `model` is for a new Pi. */
  startLoop(request: LoopRequest, model?: string): Promise<number>;
  /** Pi only: resolves once the loop that `startLoop` began has ended. */
  loopEnded?(): Promise<unknown>;
  /** Set when `project` is in a loop's worktree: the user's own project, and that worktree. */
  away?: { checkout: string; worktree: Worktree };
  /** What `--loop` must be given to reach the chosen loop. Empty when subcommands mean it anyway. */
  loopName?: string;
  /** Runs a worktree's loop in this process. Without it, each gets a process of its own. */
  runApart?(apart: Apart): Promise<number>;
  /** Pi only: how to start a Pi like this one. Throws a Refusal when it has no model. */
  likeThisPi?(): Promise<Launch>;
  /** Pi's UI only, which shows a worktree's loop in its widget. It keeps the id of one that ends with this Pi. */
  attached?: { id?: string };
  /** Pi's UI only: throws a Refusal unless the user accepts the commands from project files. */
  confirm?(fromFiles: string[], typed: string[]): Promise<void>;
  /** Pi's UI only: goes through a loop's tasks in dialogs. False when there is no loop. `loop` is what follows `--loop`. */
  triage?(loop?: string): Promise<boolean>;
  /** Pi only: one call to the user's model. */
  judge?: Judge;
  /** Pi only: how its shell tool runs a command. */
  shell?(): Shell;
  /** Pi only: fills in a prompt template or a skill. */
  expand?(text: string, literal: boolean): string;
  /** Pi only: moves the session to a context that holds nothing but `text`. */
  blankContext?(text: string): Promise<void>;
}

export const isInPi = ({ prefix }: Pick<Host, "prefix">) => prefix.startsWith("/");

/** Says what is about to take a while. */
export function announce(host: Host, text: string): void {
  host.print(text);
  host.flush?.();
}

/** Defaults and `.ralph/config.toml`. Throws a Refusal for a broken file. */
export function settingsIn(host: Host, project = host.project): Settings {
  const { settings, warnings } = readConfig(project);
  for (const warning of warnings) host.warn(warning);
  return settings;
}

/** Ctrl+C is taken over only once a command is run. */
export const callerOf = (host: Host, checkout = host.project): Caller => ({
  checkout,
  shell: host.shell?.(),
  say: (text) => host.print(text),
  get signal() {
    return host.signal;
  },
});

export interface Input {
  /** The words after the subcommand, less its options. */
  args: string[];
  /** The same as one text: as typed in Pi, joined by spaces in the terminal. */
  text: string;
  /** The line as it was typed in Pi, quotes and all. Unset in the terminal, where a shell has split it. */
  line?: string;
  /** By camel-cased name. */
  options: Record<string, string | boolean | undefined>;
}

export interface Subcommand {
  name: string;
  summary: string;
  /** In commander's notation, such as "[iteration]" or "<command...>". */
  args?: string;
  /** Commander's notation to description, such as { "--name <name>": "The project's name" }. */
  options?: Record<string, string>;
  /** Options end at the first other word: the rest belongs to another program. */
  passThrough?: boolean;
  /** It reads its own flags, so every word is an argument. */
  ownFlags?: boolean;
  /** Returns the exit code, 0 by default. Throws a Refusal for bad input. */
  run(input: Input, host: Host): Promise<number | void> | number | void;
}
