/** One word of a typed line. */
export interface Word {
  /** Without the quotes around it, or around the value of --flag="value". */
  text: string;
  start: number;
  end: number;
  quoted: boolean;
}

// Curly quotes come from phones and word processors.
const CLOSERS: Record<string, string> = { '"': '"', "'": "'", "“": "”", "‘": "’" };

export function startsWithQuote(text: string): boolean {
  return text.charAt(0) in CLOSERS;
}

/** The quoted text at `start`, when its first closing quote also ends a word. Only `\"` is an escape. */
function quotedAt(line: string, start: number): { text: string; end: number } | undefined {
  const closer = CLOSERS[line.charAt(start)];
  if (!closer) return undefined;
  let close = line.indexOf(closer, start + 1);
  while (closer === '"' && line[close - 1] === "\\" && line.includes(closer, close + 1))
    close = line.indexOf(closer, close + 1);
  if (close < 0 || /\S/.test(line.charAt(close + 1))) return undefined;
  const text = line.slice(start + 1, close);
  return { text: closer === '"' ? text.replaceAll('\\"', '"') : text, end: close + 1 };
}

/** Splits at white space. Quotes group words; one that does not open and close a word is an ordinary character. */
export function splitWords(line: string): Word[] {
  const words: Word[] = [];
  const nextWord = /\S+/g;
  for (let match = nextWord.exec(line); match; match = nextWord.exec(line)) {
    const lead = /^(--[\w-]+=|@)?/.exec(match[0])![0];
    const quoted = quotedAt(line, match.index + lead.length);
    if (quoted) nextWord.lastIndex = quoted.end;
    words.push({
      text: quoted ? lead + quoted.text : match[0],
      start: match.index,
      end: nextWord.lastIndex,
      quoted: Boolean(quoted),
    });
  }
  return words;
}

/** The words as they were typed, less any quotes around the whole. */
export function typedText(line: string, words: readonly Word[]): string {
  const [first] = words;
  if (!first) return "";
  return words.length === 1 ? first.text : line.slice(first.start, words.at(-1)!.end);
}
