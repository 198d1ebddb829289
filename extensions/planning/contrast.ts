import { type RgbaColor, colord, extend } from "colord";
import a11y from "colord/plugins/a11y";

extend([a11y]);

/** The least contrast that WCAG 2 level AA allows. "large" also covers icons and the edges of controls. */
export const MIN_CONTRAST = { normal: 4.5, large: 3 } as const;

const COLOUR = /(?<![\w&/])#(?:[\da-f]{8}|[\da-f]{6}|[\da-f]{3,4})(?![\w-])|\b(?:rgb|hsl)a?\([^()]*\)/gi;

/** Every colour in the text that `parseColour` reads, as written. */
export function findColours(text: string): string[] {
  return (text.match(COLOUR) ?? []).filter((colour) => parseColour(colour));
}

/** One spelling for each colour. Reads CSS hex, rgb() and hsl(), and of the names only black and white: "blue" is a brand's own. */
export function parseColour(text: string): string | undefined {
  const colour = colord(text.replace(/^\s*white\s*$/i, "#fff").replace(/^\s*black\s*$/i, "#000"));
  return colour.isValid() ? colour.toRgbString() : undefined;
}

/** The WCAG 2 ratio, cut to two decimals: 4.499 fails, so it must not read as 4.50. A see-through background lies on white. */
export function contrastRatio(text: string, background: string): number {
  const behind = over(background, colord("#fff").rgba);
  return colord(over(text, behind)).contrast(behind);
}

/** colord's contrast takes no account of opacity. */
function over(colour: string, bottom: RgbaColor): RgbaColor {
  const top = colord(colour).rgba;
  const mix = (channel: "r" | "g" | "b") => top[channel] * top.a + bottom[channel] * (1 - top.a);
  return { r: mix("r"), g: mix("g"), b: mix("b"), a: 1 };
}
