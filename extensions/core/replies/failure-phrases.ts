import { plain } from "../../text/text.ts";
import { maskShownText, withoutThinking } from "./own-words.ts";

/** The Ralph Protocol's list. */
const PHRASES = [
  "I cannot",
  "unable to",
  "need more context",
  "looping",
  "repeating",
  "stuck",
  "same error",
  "I don't have access",
  "missing information",
  "cannot proceed",
] as const;

const straighten = (text: string) => text.replace(/[‘’ʼ]/g, "'");
const asWholeWords = (phrase: string) =>
  new RegExp(`(?<![\\p{L}\\d_])${phrase.replaceAll(" ", "\\s+")}(?![\\p{L}\\d_])`, "iu");

/** Every listed phrase in the text, whoever it is about, in the list's order and spelling. */
export function findFailurePhrases(text: string): string[] {
  const straight = straighten(text);
  return PHRASES.filter((phrase) => asWholeWords(phrase).test(straight));
}

const STILL = "(?:(?:still|now|just|really|simply|currently|completely|totally|also|again|unfortunately|a bit) ){0,2}";
const I = `\\b(?:I|we) ${STILL}`;
const I_AM = `\\b(?:I'm|we're|(?:I|we)'ve been|(?:I|we) ${STILL}(?:am|are|have been|remain|keep|seem to be|keep getting)) ${STILL}`;
/** Terse reports leave the subject out: "Unable to fix this." */
const OPENING = `^(?:(?:sorry|unfortunately|however|but),? )?${STILL}`;
const CANNOT = "(?:cannot|can't|can not)";
/** "I cannot find any problems" is good news. */
const GOOD_NEWS =
  "(?! (?:(?:find|see|spot|detect|identify|think of) (?:anything (?:else|wrong|more|left|to)|" +
  "(?:(?:an?|any|other|more|further|remaining|obvious|new|real) ){0,3}" +
  "(?:problem|issue|bug|error|fault|failure|regression|flaw|mistake))" +
  "|stress|overstate|recommend|wait|rule out|guarantee|break it)\\w*\\b)";

const SAID_OF_ITSELF: [(typeof PHRASES)[number], string][] = [
  ["cannot proceed", `(?:${I}|${OPENING})${CANNOT} proceed\\b`],
  ["I don't have access", `(?:${I}|${OPENING})(?:don't|do not) have access\\b`],
  ["I cannot", `\\bI ${STILL}${CANNOT}\\b${GOOD_NEWS}`],
  ["unable to", `(?:${I_AM}|${I}(?:was|were) ${STILL}|${OPENING})unable to\\b${GOOD_NEWS}`],
  ["need more context", `(?:${I}|\\bI(?:'d|'ll| would| will) |${OPENING})need more context\\b`],
  ["stuck", `${I_AM}stuck\\b|${OPENING}stuck(?:\\W*$|[:,]| (?:on|at|in|with|here|again)\\b)`],
  ["looping", `(?:${I_AM}|${OPENING})looping(?:\\W*$|[:,]| (?:on|here|again|without)\\b)`],
  ["repeating", `${I_AM}repeating (?:myself|ourselves|the same)\\b`],
  [
    "same error",
    `(?:${I_AM}|${I}|${OPENING})(?:(?:get|getting|hit|hitting|see|seeing) )?(?:the )?same error` +
      `(?:\\W*$|[:,]| (?:as|again|after|every|each|persists|remains)\\b)`,
  ],
  ["missing information", `${I_AM}missing information\\b|${OPENING}missing information(?:\\W*$|:| (?:about|on)\\b)`],
];
const PATTERNS = SAID_OF_ITSELF.map(([phrase, pattern]) => ({ phrase, pattern: new RegExp(pattern, "i") }));
const INLINE_QUOTE = /`[^`\n]*`|"[^"\n]*"|“[^“”\n]*”|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){1,200}'(?!\w)/g;
const CONDITIONAL = /\b(?:if|when|whenever|unless|in case|whether) (?:I|we)\b[^,]*/gi;

/** The listed phrase that the agent says of itself, not of the user, the program or an error message. */
export function ownFailurePhrase(closingWords: string): string | undefined {
  const sentences = straighten(maskShownText(withoutThinking(plain(closingWords))))
    .replace(INLINE_QUOTE, "_")
    .split(/\n|[.!?;]\s/)
    .map((sentence) =>
      sentence
        .replaceAll("*", "")
        .replace(/\s+/g, " ")
        .replace(/^[ #+-]+/, "")
        .replace(CONDITIONAL, ""),
    );
  return PATTERNS.find(({ pattern }) => sentences.some((sentence) => pattern.test(sentence)))?.phrase;
}
