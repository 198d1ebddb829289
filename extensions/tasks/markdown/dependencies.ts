// "(depends on T001, T002)", and the other ways in which a Markdown task names those that it waits for.
import { withoutComments } from "../../text/markdown.ts";
import type { Item } from "./items.ts";

const WORDS = /depends?(?: up)? ?on|dependent on|depending on|dependenc(?:y|ies)|deps|depends|blocked by/.source;
/** "Which depends on", "no longer depends on" and "T5 depends on" are about something else. */
const IN_TITLE = new RegExp(
  `(?<!\\b(?:which|that|not|longer|no|nothing|[a-z]+-?\\d+) )\\b(?:${WORDS})\\b|(?<=[([])(?:after|requires|needs)\\b`,
  "gi",
);
/** Below the title, it begins a line of its own. */
const IN_DETAILS = new RegExp(`^[ \\t>+([-]{0,20}(?:${WORDS})\\b`, "gim");
const FIRST = /[ :]*(?:(?:both|all|all of|completion of|tasks?) )*\[?#?/iy;
const ID = /[\p{L}\d]+(?:[-._]\d+[a-z]?)*(?![\p{L}\d])/iuy;
const RANGE = / ?(?:[-–—]|\.{2,3}|…) ?| (?:to|through|thru) /iy;
/** A remark in brackets may follow an id. */
const NEXT = /\]?(?: ?\([^()\n]{0,80}\))?(?: ?[,;&+/] ?(?:and )?| and | )(?:tasks? )?\[?#?/iy;
const LONGEST_RANGE = 1000;

/** T1, t001 and T-001 are one id. */
const loose = (id: string) => id.toLowerCase().replace(/(?<![\d.])[-_]?0*(?=\d)/g, "");
const partsOf = (id: string) => /^(\D*)(\d+)/.exec(loose(id))?.slice(1) ?? [];

/** For one list: the ids that a task depends on. A word counts only if it is shaped like the ids of that list. */
export function dependenciesIn(items: readonly Item[]): (item: Item) => string[] {
  const ids = items.flatMap(({ id }) => id ?? []);
  const exact = new Set(ids);
  const known = new Map(ids.map((id) => [loose(id), id]));
  const prefixes = new Set(ids.map((id) => partsOf(id)[0]));
  const resolve = (word: string) => (exact.has(word) ? word : (known.get(loose(word)) ?? word));
  const isId = (word: string) => known.has(loose(word)) || (/\d/.test(word) && prefixes.has(partsOf(word)[0]));

  /** A gap in the numbers is no fault, but both ends must exist. */
  function range(from: string, to: string): string[] {
    const [prefix = "", first] = partsOf(from);
    const length = Math.min(Number(partsOf(to)[1]) - Number(first), LONGEST_RANGE);
    const inside = Array.from({ length }, (_, step) => known.get(prefix + (Number(first) + step)) ?? []);
    return [from, ...inside.flat(), /^\d+$/.test(to) ? prefix + to : to];
  }

  function idsAt(text: string, start: number): string[] {
    let at = start;
    const take = (pattern: RegExp) => {
      pattern.lastIndex = at;
      const match = pattern.exec(text)?.[0];
      at += match?.length ?? 0;
      return match;
    };
    const found: string[] = [];
    take(FIRST);
    do {
      const word = take(ID);
      if (!word || !isId(word)) break;
      // In "T001-003" the range is part of the word.
      const [, from, end] = known.has(loose(word)) ? [] : (/^(.*\d)-(\d+)$/.exec(word) ?? []);
      const before = at;
      const to = end ?? (take(RANGE) && take(ID));
      if (to && (end || isId(to))) found.push(...range(from ?? word, to));
      else {
        found.push(word);
        at = before;
      }
    } while (take(NEXT) !== undefined);
    return found;
  }

  const after = (words: RegExp, source: string) => {
    const text = withoutComments(source).replace(/[*`]|\b_+|_+\b/g, "");
    return [...text.matchAll(words)].flatMap((match) => idsAt(text, match.index + match[0].length));
  };
  return ({ title, details }) => [...new Set([...after(IN_TITLE, title), ...after(IN_DETAILS, details)].map(resolve))];
}
