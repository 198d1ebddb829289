import {
  type Command,
  type For,
  type If,
  type ParsedScript,
  type Redirection,
  type Select,
  type SyntaxNode,
  parse,
} from "unbash";
import { GLOB, expandGlob } from "../paths.ts";
import type { Places } from "../places.ts";
import { declare, folderAt, statesAfter } from "./builtins.ts";
import { type Call, DOWNLOADED, UNKNOWN, programOf } from "./call.ts";
import { type Effect, anyOf, either, unchanged } from "./effects.ts";
import { outputOf } from "./output.ts";
import { type Scope, argumentsOf, assign, childScope, startScope, union, withArguments } from "./scope.ts";
import { type Expansion, assignedValue, expandWord, followSubstitutions, readRedirects } from "./words.ts";
import { type Inner, innerCommands } from "./wrappers.ts";

/** What a command inherits from its place in the line. */
type Context = Pick<Call, "stdin" | "piped" | "substituted" | "packaged" | "repository">;

const MAX_STEPS = 100_000;
const MAX_OUTPUT_LENGTH = 1_000_000;

/** Every call that a line, or a program with its arguments, may make. Throws, with the cause, when the line cannot be followed. */
export function callsOf(command: string | string[], places: Places): Call[] {
  const { project } = places;
  const reader = new LineReader(places);
  if (typeof command === "string") reader.visit(parse(command), [startScope(project)], {});
  else reader.start(command, startScope(project), {});
  return reader.finish();
}

/** Follows a line as Bash would, down every branch, and runs nothing. */
class LineReader {
  private readonly calls: Call[] = [];
  private readonly madeFolders = new Set<string>();
  /** What each `<(...)` supplies, by its file name. */
  private readonly pipes = new Map<string, string>();
  /** Functions are followed where they are called, since only there are their arguments known. */
  private readonly uncalled = new Map<SyntaxNode, Scope>();
  private readonly running = new Set<SyntaxNode>();
  private steps = 0;

  constructor(private readonly places: Places) {}

  finish(): Call[] {
    for (const [body, scope] of this.uncalled) this.callFunction(body, [UNKNOWN], scope, {});
    return this.calls;
  }

  visit(node: SyntaxNode, scopes: Scope[], context: Context): Effect {
    this.step();
    switch (node.type) {
      case "Script":
        if (node.errors?.[0]) throw new Error(node.errors[0].message);
        return this.sequence(node.commands, scopes, context);
      case "CompoundList":
        return this.sequence(node.commands, scopes, context);
      case "Statement": {
        const effect = this.visit(node.command, scopes, context);
        if (node.background) return unchanged(scopes, effect.output);
        // `set -e` spares a failure in the middle of an `&&` list.
        if (node.command.type === "AndOr") return effect;
        return { ...effect, failed: effect.failed.filter((scope) => !scope.exitsOnError) };
      }
      case "AndOr":
        return node.commands.slice(1).reduce(
          (before, command, at) => {
            const isAnd = node.operators[at] === "&&";
            const next = this.branch(command, isAnd ? before.ok : before.failed, scopes, context);
            const skipped = isAnd ? { ...before, ok: [] } : { ...before, failed: [] };
            return anyOf([skipped, next]);
          },
          this.visit(node.commands[0]!, scopes, context),
        );
      case "Pipeline": {
        let last = unchanged(scopes);
        for (const [at, command] of node.commands.entries()) {
          last = this.visit(command, scopes, at === 0 ? context : { ...context, stdin: last.output, piped: true });
        }
        return unchanged(node.commands.length === 1 ? either(last) : scopes, last.output);
      }
      case "Subshell":
      case "Coproc":
        return unchanged(scopes, this.visit(node.body, scopes, context).output);
      case "BraceGroup":
        return this.visit(node.body, scopes, context);
      case "Redirected":
        return anyOf(
          scopes.map((scope) => this.visit(node.command, [scope], this.redirect(node.redirects, scope, context))),
        );
      case "If":
        return this.conditional(node, scopes, context);
      case "While": {
        const tested = either(this.visit(node.clause, scopes, context));
        return this.repeat(node.body, union(tested.length > 0 ? tested : scopes), context);
      }
      case "ArithmeticFor":
        for (const part of [node.initialize, node.test, node.update]) if (part) this.visit(part, scopes, context);
        return this.repeat(node.body, scopes, context);
      case "For":
      case "Select":
        return anyOf(scopes.map((scope) => this.forEach(node, scope, context)));
      case "Case":
        for (const word of [node.word, ...node.items.flatMap((item) => item.pattern)])
          this.visit(word, scopes, context);
        return anyOf([unchanged(scopes), ...node.items.map((item) => this.visit(item.body, scopes, context))]);
      case "Function": {
        const defined = scopes.map((scope) => ({
          ...scope,
          functions: new Map(scope.functions).set(node.name.value, node.body),
        }));
        this.uncalled.set(node.body, defined[0]!);
        return unchanged(defined);
      }
      case "Command":
        return anyOf(scopes.map((scope) => this.command(node, scope, context)));
      default:
        for (const scope of scopes) followSubstitutions(node, this.expansion(scope, context));
        return unchanged(scopes);
    }
  }

  /** Records a call and follows whatever it starts. `environment` is the scope with the call's own assignments. */
  start(words: string[], scope: Scope, context: Context, environment = scope): Effect {
    this.step();
    const [name, ...args] = words;
    if (name === undefined) return unchanged([scope]);
    const folderIn = (variable: string) => {
      const value = environment.variables.get(variable);
      return value ? folderAt(value, scope.cwd) : undefined;
    };
    const call: Call = { ...context, name, program: programOf(name), args, cwd: scope.cwd };
    call.repository ??= folderIn("GIT_DIR");
    call.workTree = folderIn("GIT_WORK_TREE");
    this.calls.push(call);
    const read = (file: string) => (file === "/dev/stdin" ? context.stdin : this.pipes.get(file));

    if (name === "eval") return this.visit(parse(args.join(" ")), [environment], context);
    const sourced = name === "source" || name === "." ? read(args[0] ?? "") : undefined;
    if (sourced !== undefined) return this.visit(parse(sourced), [environment], { ...context, stdin: undefined });
    if (name === "trap" && args.length > 1) this.visit(parse(args[args[0] === "--" ? 1 : 0]!), [scope], context);

    const inner = innerCommands(call, read).map((command) => this.startInner(command, environment, context));
    call.isWrapper = inner.length > 0;
    if (inner[0] && (name === "command" || name === "builtin")) return inner[0];
    const output = inner.length > 0 ? anyOf(inner).output : outputOf(call, this.places, read);
    return { ...statesAfter(call, scope, this.madeFolders), output };
  }

  private step(): void {
    if (++this.steps > MAX_STEPS) throw new Error("it holds too many commands");
  }

  private startInner(inner: Inner, outer: Scope, outerContext: Context): Effect {
    const follow = (folders: string[]) => folders.reduce((from, folder) => folderAt(folder, from), outer.cwd);
    const cwd = follow(inner.folders ?? []);
    const scope = (inner.environment ?? []).reduce((next, word) => declare(next, word, true), { ...outer, cwd });
    const context = {
      ...outerContext,
      packaged: inner.packaged,
      ...(inner.repository && { repository: follow(inner.repository) }),
      ...(inner.consumesStdin && { stdin: undefined, piped: false }),
    };
    if (inner.words) return this.start(inner.words, scope, context);
    return this.visit(parse(inner.script ?? ""), [withArguments(childScope(scope), inner.args ?? [])], context);
  }

  private command(node: Command, scope: Scope, outer: Context): Effect {
    const words = (node.name ? [node.name, ...node.args] : []).flatMap((word) =>
      expandWord(word, this.expansion(scope, outer)),
    );
    const context = this.redirect(node.redirects, scope, outer);
    let assigned = scope;
    for (const prefix of node.prefix) {
      if (prefix.type !== "Assignment") continue;
      assigned = assign(assigned, prefix.name, assignedValue(prefix, this.expansion(assigned, outer)), {
        exported: words.length > 0,
      });
    }
    if (words.length === 0)
      return unchanged([assigned], node.prefix.every(({ type }) => type === "Assignment") ? "" : UNKNOWN);
    const body = scope.functions.get(words[0]!);
    return body
      ? this.callFunction(body, words.slice(1), assigned, context)
      : this.start(words, scope, context, assigned);
  }

  private callFunction(body: SyntaxNode, args: string[], scope: Scope, context: Context): Effect {
    this.uncalled.delete(body);
    if (this.running.has(body)) return unchanged([scope], UNKNOWN);
    this.running.add(body);
    const effect = this.visit(body, [withArguments(scope, args)], context);
    this.running.delete(body);
    // A `return` may leave at any point, so the state from before the call stays possible.
    const returned = either(effect).map((after) => withArguments(after, argumentsOf(scope)));
    return unchanged(union([scope], returned), effect.output);
  }

  private sequence(statements: readonly SyntaxNode[], scopes: Scope[], context: Context): Effect {
    let last = unchanged(scopes);
    let output = "";
    for (const statement of statements) {
      last = this.branch(statement, either(last), scopes, context);
      output += last.output;
      if (output.length > MAX_OUTPUT_LENGTH) output = output.includes(DOWNLOADED) ? DOWNLOADED : UNKNOWN;
    }
    return { ...last, output };
  }

  /** Code that seems out of reach is still judged, in the `fallback` states, but leaves no state behind. */
  private branch(node: SyntaxNode, scopes: Scope[], fallback: Scope[], context: Context): Effect {
    return scopes.length > 0
      ? this.visit(node, scopes, context)
      : unchanged([], this.visit(node, fallback, context).output);
  }

  private conditional(node: If, scopes: Scope[], context: Context): Effect {
    const effects: Effect[] = [];
    let remaining = scopes;
    for (const { clause, then } of [node, ...node.elif]) {
      const tested = this.branch(clause, remaining, scopes, context);
      effects.push(this.branch(then, tested.ok, scopes, context));
      // `set -e` does not apply to a condition, so its failure stays possible.
      remaining = union(
        tested.failed,
        remaining.filter((scope) => scope.exitsOnError),
      );
    }
    return anyOf([...effects, node.else ? this.branch(node.else, remaining, scopes, context) : unchanged(remaining)]);
  }

  private repeat(body: SyntaxNode, scopes: Scope[], context: Context): Effect {
    const effect = this.visit(body, scopes, context);
    return unchanged(union(scopes, either(effect)), effect.output);
  }

  private forEach(node: For | Select, scope: Scope, context: Context): Effect {
    const words =
      node.wordlist?.flatMap((word) => expandWord(word, this.expansion(scope, context))) ?? argumentsOf(scope);
    const rounds = roundsOf(words, scope.cwd, this.steps).map((value) => assign(scope, node.name.value, value));
    const { output, ...states } = anyOf(rounds.map((round) => this.visit(node.body, [round], context)));
    return unchanged(either(states), output);
  }

  /** Records the redirects that write, and returns the context with the stdin that the others give. */
  private redirect(redirects: readonly Redirection[], scope: Scope, outer: Context): Context {
    const { written, stdin } = readRedirects(redirects, this.expansion(scope, outer), this.pipes);
    const { substituted } = outer;
    for (const file of written)
      this.calls.push({ name: "", program: "", args: [], cwd: scope.cwd, redirect: file, substituted });
    return stdin === undefined ? outer : { ...outer, stdin, piped: false };
  }

  private expansion(scope: Scope, context: Context): Expansion {
    const substitute = (script: ParsedScript | undefined, kind: string) => {
      if (!script) throw new Error("it is nested too deeply");
      const { output } = this.visit(script, [scope], {
        ...context,
        substituted: context.substituted || kind === "command",
      });
      if (kind === "command") return output.trimEnd();
      const file = `/dev/fd/${this.pipes.size + 10}`;
      this.pipes.set(file, output);
      return file;
    };
    return { scope, substitute };
  }
}

/** Past this many steps, or this many rounds, a loop is followed once for all of its values. */
const MAX_STEPS_FOR_ROUNDS = 20_000;
const MAX_ROUNDS = 100;

/** The values with which a `for` over `words` is followed, when the line has taken `steps` so far. */
function roundsOf(words: string[], cwd: string, steps: number): string[] {
  const expand = (word: string) => (GLOB.test(word) && !word.includes("**") ? expandGlob(word, cwd) : [word]);
  // A match keeps a star, so that `for f in src/*; do rm -rf $f` is judged as the sweep that it is.
  const matches = words.flatMap((word) => (word.endsWith("*") ? [word] : expand(word)));
  const values = matches.length > MAX_ROUNDS ? words : matches;
  const isAffordable = values.length > 0 && values.length <= MAX_ROUNDS && steps < MAX_STEPS_FOR_ROUNDS;
  return isAffordable ? values : [UNKNOWN];
}
