/** The files of planning and QA, relative to the project. */
export const AGENT_FILES = {
  contract: ".agent/CONTEXT.json",
  tasks: ".agent/TASKS.json",
  scoreboard: ".agent/task.md",
  uiSpec: ".agent/UI_SPEC.json",
  brandBook: ".agent/BRAND_BOOK.md",
  uxReport: ".agent/UX_VALIDATION_REPORT.md",
  qaConfig: ".agent/qa_config.json",
  qaReport: ".agent/qa_report.json",
  errors: ".agent/errors.log",
} as const;

/** What QA judges by. An agent that could edit these could switch its own gate off. */
export const QA_INPUTS: readonly string[] = [AGENT_FILES.qaConfig, AGENT_FILES.uiSpec];

/** What every QA run writes: a change to these is not the agent's progress. */
export const QA_OUTPUTS: readonly string[] = [AGENT_FILES.qaReport, AGENT_FILES.errors];

export interface QaLayer {
  name: "test_existence" | "test_execution" | "visual_semantic";
  /** "skipped": it does not apply, is switched off, or an earlier layer failed. */
  status: "passed" | "failed" | "could-not-run" | "skipped";
  /** Words that the agent can act on. For "could-not-run", how to get what is missing; for "skipped", why. Empty on a pass. */
  findings: string[];
  /** How far the browser went: which flows it played, or that it only loaded pages. */
  note?: string;
  /** The flows that the browser played, by name. */
  flows?: { passed: string[]; failed: string[] };
}

export interface QaResult {
  verdict: "passed" | "failed" | "could-not-run";
  layers: QaLayer[];
  /** Relative to the project. */
  screenshots: string[];
  modelCalls: number;
}

/** One call to the user's model, with images in base64. Throws on failure: a Refusal when no call was made. */
export type Judge = (prompt: string, images: { data: string; mimeType: string }[]) => Promise<string>;

/** Why a command from project files may not run, or undefined when it may. */
export type MayRun = (command: string) => string | undefined;

export const LAYER_TITLES: Record<QaLayer["name"], string> = {
  test_existence: "Tests exist",
  test_execution: "Tests pass",
  visual_semantic: "Browser",
};

export function qaVerdict(layers: readonly QaLayer[]): QaResult["verdict"] {
  return (
    (["failed", "could-not-run"] as const).find((status) => layers.some((layer) => layer.status === status)) ?? "passed"
  );
}

/** What the agent is told of a layer. */
export function feedbackOn({ name, status, findings }: QaLayer): string[] {
  const layer = `QA layer "${LAYER_TITLES[name]}"`;
  if (status === "failed") return findings.map((finding) => `${layer} failed: ${finding}`);
  return status === "could-not-run" ? [`${layer} could not run: ${findings.join(" ")}`] : [];
}

/** A layer's status, then its findings as a Markdown list. */
export function describeLayer({ name, status, findings, note }: QaLayer): string {
  const items = [...findings, ...(note ? [note] : [])].map((finding) => `- ${finding.replaceAll("\n", "\n  ")}`);
  return [`${LAYER_TITLES[name]}: ${status.replaceAll("-", " ")}`, ...items].join("\n");
}
