import { join } from "node:path";
import { Refusal, messageOf } from "../../core/input/refusal.ts";
import { AGENT_FILES } from "../../core/project/qa.ts";
import { readText } from "../../system/files.ts";
import { renderTemplate } from "../../system/templates.ts";
import { clip, fenced, oneLine, plain } from "../../text/text.ts";
import { type InspectRequest, type LayerOutcome, byFindings, couldNotRun } from "../request.ts";
import type { Screenshot } from "./tab.ts";

/** Providers limit the images of one request. */
const MAX_IMAGES = 16;
const VERDICT = /^[\s#>*_`]*verdict[\s*_`]*:[\s*_`]*(pass|fail)(?:ed)?[\s*_`.]*$/gim;

/** Shows the screenshots to the model, in one call at most. Never throws. */
export async function askJudge(shots: Screenshot[], request: InspectRequest) {
  const { judge, signal } = request;
  let modelCalls = 0;
  let interrupt = () => {};
  try {
    if (!judge) throw new Error("there is no model here. Run /ralph qa inside Pi, or set `judge = false` under [qa].");
    const shown = shots.slice(0, MAX_IMAGES);
    const prompt = judgePrompt(shown, request);
    const interrupted = new Promise<never>((_, reject) => (interrupt = () => reject(new Error("it was interrupted."))));
    signal?.throwIfAborted();
    signal?.addEventListener("abort", interrupt);
    modelCalls++;
    const images = shown.map(({ png }) => ({ data: png.toString("base64"), mimeType: "image/png" }));
    return { ...readOpinion(await Promise.race([judge(prompt, images), interrupted])), modelCalls };
  } catch (error) {
    const failure = couldNotRun(`The rules passed, but the judge failed: ${oneLine(messageOf(error), 400)}`);
    return { ...failure, modelCalls: error instanceof Refusal ? 0 : modelCalls };
  } finally {
    signal?.removeEventListener("abort", interrupt);
  }
}

function judgePrompt(shots: readonly Screenshot[], { project, task }: InspectRequest): string {
  const quote = (text: string | undefined) => (text?.trim() ? fenced(clip(text, 6000)) : "None.");
  return renderTemplate("qa/judge.md", {
    images: shots.map(({ page, screen }, index) => `${index + 1}. ${page} at ${screen} width`).join("\n"),
    task: quote(task && `${task.title}\n\n${task.details}`),
    uiSpec: quote(readText(join(project, AGENT_FILES.uiSpec))),
    brandBook: quote(readText(join(project, AGENT_FILES.brandBook))),
  });
}

/** An answer with no verdict line, or with both, is no verdict. */
export function readOpinion(answer: string): LayerOutcome {
  const text = plain(answer);
  const verdicts = new Set([...text.matchAll(VERDICT)].map(([, word]) => word!.toLowerCase()));
  if (verdicts.size !== 1)
    return couldNotRun(`The rules passed, but the judge gave no verdict. It said: "${oneLine(text, 300)}"`);
  if (verdicts.has("pass")) return byFindings([]);
  const reasons = clip(text.replace(VERDICT, "").trim(), 2000) || "It gave no reason.";
  return byFindings([`The model that looked at the screenshots rejected them:\n${reasons}`]);
}
