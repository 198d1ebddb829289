import { messageOf } from "../core/input/refusal.ts";
import type { GuardLevel } from "../core/journal/settings.ts";
import { shownPath } from "../system/given-path.ts";
import { oneLine, wholeCommand } from "../text/text.ts";
import { absolute, realPath } from "./paths.ts";
import { Places } from "./places.ts";
import { POWERSHELL_TOOL, refusesPowerShell } from "./powershell.ts";
import { lifts, matches } from "./rules/allow-deny.ts";
import { CHECKOUT_WRITE, useTheCopy } from "./rules/checkout-rule.ts";
import type { Rule } from "./rules/rule.ts";
import { COPY_RULES, DENIED, PROTECTED_FILE, RECORDS_RULE, RULES, UNREADABLE } from "./rules/rules.ts";
import { SHARED_SETUP } from "./rules/shared-git-rules.ts";
import { STRICT_RULES } from "./rules/strict-rules.ts";
import type { CopyOf } from "./sharing.ts";
import { type Call, readable } from "./shell/call.ts";
import { callsOf } from "./shell/shell.ts";

export interface GuardPolicy {
  level: GuardLevel;
  project: string;
  /** The top of the git work tree. */
  root?: string;
  copyOf?: CopyOf;
  /** Rule names, programs and command prefixes. docs/guard.md says what each kind does. */
  allow: string[];
  deny: string[];
  /** True for `--protect` files. */
  isProtected?: (absolutePath: string) => boolean;
}

export type GuardVerdict =
  | { allowed: true }
  | {
      allowed: false;
      /** A stable kebab-case name. */
      rule: string;
      reason: string;
      /** What to do instead. */
      instead: string;
    };

const ALLOWED: GuardVerdict = { allowed: true };

/** Judges a Bash line, or a program and arguments that no shell will read, from the project's folder. Never throws. */
export function judgeLine(line: string | string[], policy: GuardPolicy): GuardVerdict {
  return judge(policy, (places) => judgeCalls(callsOf(line, places), places, policy));
}

/** Judges the path that the agent's write or edit tool will open, taken letter for letter. Never throws. */
export function judgeFileWrite(path: string, policy: GuardPolicy): GuardVerdict {
  return judge(policy, (places) => {
    const subject = `Writing ${quote(shownPath(path, policy.project))}`;
    const spellings = places.spellings(absolute(path, policy.project));
    if (applies(RECORDS_RULE, policy) && spellings.some((file) => places.isObject(file))) {
      return blocked(RECORDS_RULE, subject);
    }
    const files = spellings.map((file) => realPath(file));
    const [twin] = files.flatMap((file) => places.sharing?.twinOf(file) ?? []);
    if (applies(CHECKOUT_WRITE, policy) && twin) {
      return blocked({ ...CHECKOUT_WRITE, instead: useTheCopy(twin) }, subject);
    }
    if (applies(SHARED_SETUP, policy) && files.some((file) => places.sharing?.isSharedGitFile(file))) {
      return blocked(SHARED_SETUP, subject);
    }
    if (applies(PROTECTED_FILE, policy) && spellings.some((file) => policy.isProtected?.(file))) {
      return blocked(PROTECTED_FILE, subject);
    }
    return ALLOWED;
  });
}

/** The guard reads Bash, so no line for Pi's `powershell` tool can be judged. */
export function judgePowerShell({ level, allow, deny }: GuardPolicy): GuardVerdict {
  return refusesPowerShell({ guard: level, allow, deny }) ? blocked(POWERSHELL_TOOL, "The powershell tool") : ALLOWED;
}

export function explain(verdict: Extract<GuardVerdict, { allowed: false }>): string {
  return `Blocked by the guard (rule ${verdict.rule}): ${verdict.reason}\n${verdict.instead}`;
}

function judge(policy: GuardPolicy, decide: (places: Places) => GuardVerdict): GuardVerdict {
  if (policy.level === "off") return ALLOWED;
  try {
    return decide(new Places(policy.project, policy.root, policy.copyOf));
  } catch (error) {
    return blocked(UNREADABLE, "The command", oneLine(readable(messageOf(error)), 200));
  }
}

function judgeCalls(calls: Call[], places: Places, policy: GuardPolicy): GuardVerdict {
  for (const entry of policy.deny) {
    const call = calls.find((candidate) => matches(entry, candidate));
    if (call) return blocked(DENIED, show(call), quote(entry));
  }
  // Rule by rule, so that the gravest fault in the line is the one that is named.
  const rules = [...(places.sharing ? COPY_RULES : []), ...RULES];
  for (const rule of rules.filter((candidate) => applies(candidate, policy))) {
    const allow = policy.deny.includes(rule.name) ? [] : policy.allow;
    for (const call of calls) {
      const found = rule.blocks(call, places);
      const targets = Array.isArray(found) ? found : found ? [undefined] : [];
      for (const target of targets) {
        if (allow.some((entry) => lifts(entry, rule, call, target))) continue;
        const instead = rule.insteadOf?.(call, places, target) ?? rule.instead;
        return blocked({ ...rule, instead }, show(call), target && quote(target));
      }
    }
  }
  return ALLOWED;
}

function applies(rule: Pick<Rule, "name">, { level, allow, deny }: GuardPolicy): boolean {
  const isInLevel = level === "strict" || !STRICT_RULES.some(({ name }) => name === rule.name);
  return deny.includes(rule.name) || (!allow.includes(rule.name) && isInLevel);
}

function blocked(rule: Omit<Rule, "blocks">, subject: string, detail?: string): GuardVerdict {
  const reason = `${subject} ${rule.reason}${detail ? ` (${detail})` : ""}.`;
  return { allowed: false, rule: rule.name, reason, instead: rule.instead };
}

function show(call: Call): string {
  return call.redirect === undefined ? quote([call.name, ...call.args].join(" ")) : "A redirect";
}

function quote(text: string): string {
  return `\`${oneLine(wholeCommand(readable(text)), 120)}\``;
}
