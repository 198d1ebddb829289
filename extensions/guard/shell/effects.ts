import { type Scope, union } from "./scope.ts";

/** The states that the shell may be in after a command succeeds, and after it fails. */
export interface States {
  ok: Scope[];
  failed: Scope[];
}

/** What a part of a line leaves behind: the states that the shell may be in, and what it printed. */
export interface Effect extends States {
  output: string;
}

export const either = ({ ok, failed }: States) => union(ok, failed);

export const unchanged = (scopes: Scope[], output = ""): Effect => ({ ok: scopes, failed: scopes, output });

export const anyOf = (effects: Effect[]): Effect => ({
  ok: union(...effects.map(({ ok }) => ok)),
  failed: union(...effects.map(({ failed }) => failed)),
  output: [...new Set(effects.map(({ output }) => output))].join(""),
});
