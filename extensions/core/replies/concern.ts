import { oneLine } from "../../text/text.ts";

const CONCERN = /(?<!`)<concern>((?:(?!<concern>)[^]){0,4000}?)<\/concern>/gi;
const WITH_ITS_EMPHASIS = new RegExp(String.raw`([*_]{0,3})${CONCERN.source}\1`, "gi");
const NOTHING = /^\P{L}*(?:none|nothing|no concerns?|n\/a)?\P{L}*$/iu;

/** What the agent wants the user to know. An empty tag, or one that says "none", is no concern. */
export function concernIn(text: string): string | undefined {
  const said = [...text.matchAll(CONCERN)].map(([, words = ""]) => oneLine(words));
  return oneLine(said.filter((words) => !NOTHING.test(words)).join(" "), 600) || undefined;
}

export const withoutConcerns = (text: string) => text.replace(WITH_ITS_EMPHASIS, "");
