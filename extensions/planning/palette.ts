import { oneLine } from "../text/text.ts";
import { type ColourPair, pairsByName, readBrandBook, valuesOf } from "./brand-book.ts";
import { contrastRatio, parseColour } from "./contrast.ts";
import { pairsInSpec } from "./disagreements.ts";

/** One pair in one theme. A side with no known value gives no ratio, and is named as `unknown`. */
export type Contrast = ColourPair & { ratio?: number; unknown?: string };

/** The contrast of every pair of colours that the brand book and the UI spec put together. */
export function contrasts(book: string, uiSpec: unknown): Contrast[] {
  const { palette, pairs } = readBrandBook(book);
  const label = (side: string, value: string) => (side.includes(value) ? side : `${side} (${value})`);
  return [...(pairs.length > 0 ? pairs : pairsByName(palette)), ...pairsInSpec(uiSpec)].flatMap((pair): Contrast[] => {
    const { text, background } = pair;
    const [texts, backgrounds] = [valuesOf(text, palette), valuesOf(background, palette)];
    const unknown = texts.length === 0 ? text : backgrounds.length === 0 ? background : undefined;
    if (unknown !== undefined) return [{ ...pair, unknown }];
    // The n-th value of a name belongs to the n-th theme.
    return Array.from({ length: Math.max(texts.length, backgrounds.length) }, (_, theme) => {
      const [front, back] = [texts[theme] ?? texts[0]!, backgrounds[theme] ?? backgrounds[0]!];
      const ratio = contrastRatio(parseColour(front)!, parseColour(back)!);
      return { ...pair, text: label(text, front), background: label(background, back), ratio };
    });
  });
}

/** A sentence for each pair that is too faint. */
export function tooFaint(all: Contrast[]): string[] {
  const sentences = all.flatMap(({ text, background, ratio, needs }) =>
    ratio !== undefined && ratio < needs
      ? [oneLine(`${text} on ${background} has a contrast of ${ratio.toFixed(2)}:1, and needs ${needs}:1.`)]
      : [],
  );
  return [...new Set(sentences)];
}

/** QA's rule looks only at text, and not at that of a disabled control. A pair that the book forbids is never used. */
export function isHeldToContrast({ text, use = "" }: ColourPair): boolean {
  const isNoText =
    /\b(icons?|non-text|borders?|decorative)\b/i.test(use) && !/\b(normal|body|small|large)\b/i.test(use);
  return (
    !isNoText && !/\b(disabled|inactive)\b/i.test(`${text} ${use}`) && !/\b(never|avoid|do not|don't)\b/i.test(use)
  );
}
