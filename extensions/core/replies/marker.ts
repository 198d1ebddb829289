import { oneLine, plain } from "../../text/text.ts";
import { SHOWN, maskShownText, withoutThinking } from "./own-words.ts";

type Marker = { kind: "claim" } | { kind: "blocked"; reason: string } | { kind: "none" };

const TAG = /<promise>((?:(?!<\/?promise>)[^]){0,4000})<\/promise>/gi;
/** The reason that follows is left as it is, since it may name code. */
const BLOCKED = /^[*_`]*(?:<\w+>)?blocked(?:<\/\w+>)?[*_`]*(?:$|\s*[:.,–—-](?:[*_`]+(?!\S))?\s*|\s+)/i;
/** Bounds on how much is read, so that a huge reply costs linear time. */
const NEARBY = 400;
const MOST_TAGS = 100;
const REASON_LENGTH = 500;

const anyOf = (words: string) => `\\b(?:${words.trim().split(/\s+/).join("|").replaceAll("_", " ")})\\b`;
const SPEAKING = anyOf(`
  print(?:s|ing)? output(?:s|ting)? emit(?:s|ting)? say(?:s|ing)? said writ(?:e|ing) claim(?:ing)? declar(?:e|ing) us(?:e|ing)
  send(?:ing)? give signal return reply respond answer end finish with is be reads? marker tag promise this following`);
const CONDITION = anyOf("if when once until unless as_soon_as provided later eventually");
const REFUSAL = `${anyOf("not cannot never unable withh[eo]ld(?:ing)? refus(?:e|ing) premature too_early no_need avoid")}|n't\\b`;
const HEARSAY = anyOf(
  "says? said tells? (?<!as_)(?:told|asked|instructed) asks reads wants example looks_like format quot(?:e|ing)",
);
const NAMING = `${anyOf("marker tag signal")} (?:\\w+ ){0,4}(?:is|was)\\W*$`;
const FUTURE = `(?:${anyOf("will shall going_to")}|'ll\\b)(?! now)|${anyOf("would should must supposed_to need_to plan_to")}|'d\\b`;
const UNFINISHED = /\bstill (?:fail|red|open|broken|remain)/i;
const NOT_DONE =
  /^(?:I'm |I am |we're |it's |it is |this is )?(?:still )?not (?:yet )?(?:done|finished|complete|there yet)\b/i;

const SAYS_UNFINISHED = new RegExp(
  `^${anyOf("errors? not needs? help")}|${anyOf("blocked stuck fail(?:ed|ure)? abort(?:ed)? incomplete continue not_done")}`,
  "i",
);

const HEDGE = new RegExp([CONDITION, REFUSAL, HEARSAY, NAMING, FUTURE].join("|"), "i");
const ENDS_SPEAKING = new RegExp(`${SPEAKING}(?: yet)?\\W*$`, "i");
const POINTS_AHEAD =
  /\b(?:(?:the following|this)(?: marker| tag| line)|(?:the following|(?:print|output|emit|say) this)\W*$|(?:marker|tag) below)/i;
const OPENS_WITH_CONDITION = new RegExp(`^\\W*(?:only |but |not )*${CONDITION}`, "i");
const CARRIES_ON = new RegExp(
  `^(?:only |but )?(?:${CONDITION}|${anyOf("after is isn't was means will would should goes applies does doesn't marker tag or")})`,
);
const TAKES_BACK =
  /^\W*(?:(?:but )?not (?:yet|now|really)|just kidding|(?:that|this) (?:is|was) (?:what I|(?:just|only) an example))/i;
const SENTENCE_END = /(?:(?<!\be\.g|\bi\.e)[.!?。！]["')”*_`]*|\p{Extended_Pictographic}\ufe0f?|[✓✔])\s*$/u;
const ENDS_DONE = /\b(?:done|completed?|finished|pass(?:es|ed|ing)?|green|fixed)\s*$/i;

/** Emphasis in Markdown or HTML. An underscore inside a word, as in ALL_DONE, is none. */
const EMPHASIS = /[*`]|(?<![\p{L}\p{N}_])_+|(?<!_)_+(?![\p{L}\p{N}_])|<\/?(?:b|i|em|strong|code)>/giu;
const WHOLLY_EMPHASISED = /^(\*{1,3}|_{1,3}|`)((?:(?!\1)[^])+)\1$/;

const withoutEmphasis = (word: string) => word.replace(EMPHASIS, "").trim() || word.trim();
const normal = (word: string) => withoutEmphasis(word).replace(/\s+/g, " ").toLowerCase();
const occurrences = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;

function tagsIn(finalText: string) {
  const visible = withoutThinking(plain(finalText));
  const own = maskShownText(visible).replaceAll("’", "'");
  const tags = [...own.matchAll(TAG)].map((tag) => ({
    word: tag[1]!.trim().replace(WHOLLY_EMPHASISED, "$2"),
    start: tag.index,
    end: tag.index + tag[0].length,
  }));
  const stands = ({ start, end }: { start: number; end: number }, kind: "claim" | "blocked") =>
    opensStatement(own.slice(Math.max(0, start - NEARBY), start), kind) &&
    closesStatement(own.slice(end, end + NEARBY), kind);
  return { visible, tags, stands };
}

/** A reviewer's one answer, in capitals, and its words without any such tag. Answers that disagree are none. */
export function readVerdict(finalText: string): { answer?: string; words: string } {
  // The rules for a claim know a marker by its own name.
  const renamed = finalText.replace(/<(\/?)promise>/gi, "($1promise)").replace(/<(\/?)verdict>/gi, "<$1promise>");
  const { visible, tags, stands } = tagsIn(renamed);
  // A reason for refusing is full of words that would take a claim back.
  const standing = tags
    .slice(-MOST_TAGS)
    .map((tag) => ({ ...tag, word: withoutEmphasis(tag.word).replace(/[.!]$/, "").toUpperCase() }))
    .filter((tag) => stands(tag, tag.word === "FAIL" || tag.word === "UNSURE" ? "blocked" : "claim"));
  const [answer, other] = new Set(standing.map(({ word }) => word));
  const words = visible
    .replace(TAG, "")
    .replace(/<\/?promise>/gi, "")
    .replace(/^\W*verdict\W*$/gim, "")
    .trim();
  return { answer: other === undefined ? answer : undefined, words };
}

/** What the agent's final text declares. A marker counts only where it stands as a statement of its own. */
export function readMarker(finalText: string, promise: string): Marker {
  const { visible, tags, stands } = tagsIn(finalText);
  const wanted = normal(plain(promise)).replaceAll("’", "'");
  const isClaim = (word: string) => wanted !== "" && normal(word) === wanted;

  const blocks = tags.filter(({ word }) => BLOCKED.test(word) && !isClaim(word)).slice(-MOST_TAGS);
  const block = blocks.findLast((tag) => stands(tag, "blocked"));
  if (block) {
    const reason =
      block.word.replace(BLOCKED, "") || reasonAround(visible.slice(0, block.start), visible.slice(block.end));
    return { kind: "blocked", reason: oneLine(reason, REASON_LENGTH) };
  }
  const claims = tags.filter(({ word }) => isClaim(word)).slice(-MOST_TAGS);
  return claims.some((tag) => stands(tag, "claim")) ? { kind: "claim" } : { kind: "none" };
}

/** For a text that declares nothing: the marker that it holds all the same, quoted, in code or inside a sentence. */
export function ignoredMarker(finalText: string, promise: string): string | undefined {
  const visible = withoutThinking(plain(finalText));
  if (mentionsMarker(visible, promise)) return `<promise>${oneLine(promise, 100)}</promise>`;
  return [...visible.matchAll(TAG)].some((tag) => BLOCKED.test(tag[1]!.trim()))
    ? "<promise>BLOCKED</promise>"
    : undefined;
}

/** Whether a prompt holds the whole marker, in any position. */
export function mentionsMarker(prompt: string, promise: string): boolean {
  const wanted = normal(promise);
  return wanted !== "" && [...prompt.matchAll(TAG)].some((tag) => normal(tag[1]!) === wanted);
}

/** The different words in a prompt's markers, less placeholders and those that say that the job is not done. */
export function promisesIn(prompt: string): string[] {
  const words = [...prompt.matchAll(TAG)].map((tag) => oneLine(tag[1]!, 200));
  const claims = words.filter(
    (word) => /^[\p{L}\p{N}]/u.test(word) && !SAYS_UNFINISHED.test(word.replaceAll("_", " ")),
  );
  return [...new Map(claims.map((word) => [normal(word), word])).values()];
}

function opensStatement(textBefore: string, kind: "claim" | "blocked"): boolean {
  const before = textBefore.replace(/[*_`]+$/, "").replace(/<\/promise>[*_`]*/gi, ".");
  const lineStart = before.lastIndexOf("\n") + 1;
  const line = before.slice(lineStart).replace(/^\s*(?:#+|[-*+](?: \[x\])?)\s/i, "");
  const isInsideQuotes =
    occurrences(line, /["“”]/g) % 2 === 1 || occurrences(line, /`/g) % 2 === 1 || /<!--(?!.*-->)/.test(line);
  // A numbered item is a step of a plan.
  if (isInsideQuotes || /^\s*\d+[.)]\s*$/.test(line)) return false;

  const startsLine = !/[^\s*_\p{Extended_Pictographic}\p{Variation_Selector}]/u.test(line);
  // A list under "When done I will:" is introduced by that line, and so is a marker on the line below it.
  const intro = (startsLine ? before.slice(0, lineStart).trimEnd().split("\n").at(-1)! : line).replace(/[\s*_]+$/, "");
  const sentence = intro.split(/(?<!\be\.g|\bi\.e)[.!?;]\s+/).at(-1)!;
  const isHedged = HEDGE.test(sentence) || /\be\.g\./.test(sentence);
  if (kind === "claim" && NOT_DONE.test(sentence)) return false;
  if (SENTENCE_END.test(intro)) return !(isHedged && POINTS_AHEAD.test(sentence));
  if (/[:–—]$|\s-$|,$/.test(intro) || (!startsLine && ENDS_DONE.test(intro))) {
    if (kind === "claim") return !isHedged && !UNFINISHED.test(sentence) && (startsLine || !intro.endsWith(","));
    // "I cannot go on without the key:" is a reason, not a hedge.
    return !OPENS_WITH_CONDITION.test(sentence) && !(isHedged && ENDS_SPEAKING.test(sentence));
  }
  return startsLine && !(isHedged && ENDS_SPEAKING.test(sentence) && !/^\s*(?:[-*+]|\d+[.)])\s/.test(intro));
}

function closesStatement(textAfter: string, kind: "claim" | "blocked"): boolean {
  const after = textAfter.replace(/^[*_`]+/, "");
  const line = after.split("\n", 1)[0]!.trim();
  const next = after.replace(/^[\s.!…:,;(–—-]+/, "");
  if (CARRIES_ON.test(next) || TAKES_BACK.test(next) || /^[?"'”|~)\]]|^-->/.test(line)) return false;
  if (kind === "blocked" || line === "" || /^[.!]/.test(line)) return true;
  const sentence = next.split(/[.!\n]/, 1)[0]!;
  return !/^[a-z,;]/.test(line) && !OPENS_WITH_CONDITION.test(sentence) && !UNFINISHED.test(sentence);
}

function reasonAround(textBefore: string, textAfter: string): string {
  const words = (text: string) =>
    text
      .replace(TAG, "")
      .replaceAll(SHOWN, "")
      .replace(/^\s*(?:```|~~~).*/gm, "");
  const after = textAfter.slice(0, 2 * REASON_LENGTH).replace(/^[*_`]+/, "");
  const label = /^[\s.:,–—-]*(?:\**reason\**:\**)?\s*/i;
  const following = words(after).replace(label, "").trim();
  if (following && /^(?:[^\n]*\w|\s*\**reason\b)/i.test(after)) return following;

  const paragraphs = words(textBefore.slice(-4 * REASON_LENGTH).replace(/(?<=^|\s)[*_`]+$/, ""))
    .trim()
    .split(/\n\s*\n/);
  while (paragraphs.length > 1 && paragraphs.join(" ").length + following.length > REASON_LENGTH) paragraphs.shift();
  const preceding = paragraphs
    .join(" ")
    .replace(label, "")
    .replace(/[\s:–—-]+$/, "");
  return following && preceding.length + following.length > REASON_LENGTH ? following : `${preceding} ${following}`;
}
