/** Red, green and blue from 0 to 255, then opacity from 0 to 1. */
export type Colour = readonly [number, number, number, number];

/** The least contrast that WCAG 2 level AA allows. "large" also covers icons and the edges of controls. */
export const MIN_CONTRAST = { normal: 4.5, large: 3 } as const;

const WHITE: Colour = [255, 255, 255, 1];
const COLOUR = /(?<![\w&/])#(?:[\da-f]{8}|[\da-f]{6}|[\da-f]{3,4})(?![\w-])|\b(?:rgb|hsl)a?\([^()]*\)/gi;

/** Every colour in the text that `parseColour` reads, as written. */
export function findColours(text: string): string[] {
  return (text.match(COLOUR) ?? []).filter((colour) => parseColour(colour));
}

/** Reads CSS hex, rgb() and hsl(), and the words black and white. */
export function parseColour(text: string): Colour | undefined {
  const written = text.trim().toLowerCase();
  if (written === "white") return WHITE;
  if (written === "black") return [0, 0, 0, 1];
  if (/^#([\da-f]{3,4}|[\da-f]{6}|[\da-f]{8})$/.test(written)) {
    const digits = written.length <= 5 ? written.replace(/\w/g, "$&$&") : written;
    const [red = 0, green = 0, blue = 0, alpha = 255] = digits.match(/\w\w/g)!.map((pair) => parseInt(pair, 16));
    return [red, green, blue, alpha / 255];
  }
  const [, model, inside = ""] = /^(rgb|hsl)a?\((.*)\)$/.exec(written) ?? [];
  const parts = inside.trim().split(/[\s,/]+/);
  if (parts.length < 3 || parts.length > 4 || !parts.every((part) => /^-?\d*\.?\d+(%|deg)?$/.test(part)))
    return undefined;
  const [first = "", second = "", third = "", alpha = "1"] = parts;
  if (model === "rgb") return [scaled(first, 255), scaled(second, 255), scaled(third, 255), scaled(alpha, 1)];
  return fromHsl(parseFloat(first), scaled(second, 100) / 100, scaled(third, 100) / 100, scaled(alpha, 1));
}

function scaled(part: string, max: number): number {
  const value = part.endsWith("%") ? (parseFloat(part) / 100) * max : parseFloat(part);
  return Math.min(max, Math.max(0, value));
}

function fromHsl(hue: number, saturation: number, lightness: number, alpha: number): Colour {
  const reach = saturation * Math.min(lightness, 1 - lightness);
  const channel = (offset: number) => {
    const turn = (((offset + hue / 30) % 12) + 12) % 12;
    return Math.round(255 * (lightness - reach * Math.max(-1, Math.min(turn - 3, 9 - turn, 1))));
  };
  return [channel(0), channel(8), channel(4), alpha];
}

function over(top: Colour, bottom: Colour): Colour {
  const mix = (channel: 0 | 1 | 2) => top[channel] * top[3] + bottom[channel] * (1 - top[3]);
  return [mix(0), mix(1), mix(2), 1];
}

function luminance([red, green, blue]: Colour): number {
  const linear = (channel: number) =>
    channel / 255 <= 0.04045 ? channel / 255 / 12.92 : ((channel / 255 + 0.055) / 1.055) ** 2.4;
  return 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue);
}

/** The WCAG 2 ratio, from 1 to 21. A see-through background is taken to lie on white. */
export function contrastRatio(text: Colour, background: Colour): number {
  const behind = over(background, WHITE);
  const both = [luminance(over(text, behind)), luminance(behind)];
  return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
}

/** Cut, not rounded: 4.499 fails, so it must not read as 4.50. */
export function formatRatio(ratio: number): string {
  return `${(Math.floor(ratio * 100 + 1e-9) / 100).toFixed(2)}:1`;
}
