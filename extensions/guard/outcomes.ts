import type { States } from "./builtins.ts";
import { type Scope, union } from "./scope.ts";

/** What a part of a line leaves behind: the states that the shell may be in, and what it printed. */
export interface Outcome extends States {
  output: string;
}

export const either = ({ ok, failed }: States) => union(ok, failed);

export const unchanged = (scopes: Scope[], output = ""): Outcome => ({ ok: scopes, failed: scopes, output });

export const merge = (outcomes: Outcome[]): Outcome => ({
  ok: union(...outcomes.map(({ ok }) => ok)),
  failed: union(...outcomes.map(({ failed }) => failed)),
  output: [...new Set(outcomes.map(({ output }) => output))].join(""),
});
