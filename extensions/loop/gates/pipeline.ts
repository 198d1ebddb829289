import type { Evidence } from "../../core/journal/iteration.ts";
import type { Lane } from "../lane.ts";
import type { Candidate, Gate, Unanswered } from "./gate.ts";

/** What the gates made of one state of the files. */
export interface Ruling extends Unanswered {
  readonly evidence: Evidence;
  readonly findings: readonly string[];
  /** The reason of the first gate that failed. */
  readonly refusal?: string;
  /** The loop was told to end, or a model did not answer, so nothing counts as judged. */
  readonly interrupted: boolean;
}

/** Judges every baseline, iteration and claim: the gates run in their order, so list the cheapest first. */
export async function passGates(lane: Lane, gates: readonly Gate[], candidate: Candidate): Promise<Ruling> {
  const interrupted = () => lane.control.interruption !== undefined || candidate.work?.cutShort === "interrupted";
  let evidence: Evidence = { checks: [], objections: [], objectors: [] };
  let refusal: string | undefined;
  const findings: string[] = [];
  for (const gate of gates) {
    const isDue = gate.when === "always" || (!refusal && (gate.when === "green" || candidate.work?.claimed));
    if (!isDue || gate.onlyIf?.(evidence) === false || interrupted()) continue;
    const judge = () => gate.judge(candidate, evidence);
    const verdict = await (gate.name === "review" ? judge() : lane.checking(judge));
    if (verdict.unanswered) return { evidence, findings, refusal, interrupted: true, ...verdict.unanswered };
    evidence = withEvidence(evidence, gate, verdict.evidence);
    findings.push(...(verdict.findings ?? []));
    if (verdict.status === "failed") refusal ??= verdict.reason;
    if (verdict.isLast) break;
  }
  return { evidence, findings, refusal, interrupted: interrupted() };
}

function withEvidence(soFar: Evidence, gate: Gate, { checks = [], objections = [], ...rest }: Partial<Evidence> = {}) {
  return {
    ...soFar,
    ...rest,
    checks: [...soFar.checks, ...checks],
    objections: [...soFar.objections, ...objections],
    objectors: objections.length > 0 ? [...(soFar.objectors ?? []), gate.name] : soFar.objectors,
  };
}

/** For work that no gate has seen. */
export function unjudged(rest: Partial<Ruling> = {}): Ruling {
  return { evidence: { checks: [], objections: [] }, findings: [], interrupted: false, ...rest };
}
