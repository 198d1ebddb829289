import { plain } from "../../core/text/text.ts";

/** HTML that is safe to insert. A string never is: `html` escapes every one. */
export class Markup {
  constructor(
    readonly source: string,
    /** How much of it has not yet been counted against the page's size. */
    readonly uncountedBytes = Buffer.byteLength(source),
  ) {}
}

/** `false` and `undefined` leave nothing, so that a part can be written as `condition && part`. */
export type Content = Markup | string | number | false | undefined | readonly Content[];

export function html(strings: TemplateStringsArray, ...values: Content[]): Markup {
  return joined(strings.flatMap((text, at) => [new Markup(text.replace(/\n\s+/g, "\n")), toMarkup(values[at])]));
}

function toMarkup(content: Content): Markup {
  if (content instanceof Markup) return content;
  if (Array.isArray(content)) return joined(content.map(toMarkup));
  return new Markup(content === false || content === undefined ? "" : escaped(String(content)));
}

function joined(parts: readonly Markup[]): Markup {
  const uncountedBytes = parts.reduce((sum, part) => sum + part.uncountedBytes, 0);
  return new Markup(parts.map((part) => part.source).join(""), uncountedBytes);
}

function escaped(text: string): string {
  return plain(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

const CONTROL_PICTURES = 0x2400;

/** For code and file names, where a reader must see a control character rather than be spared it. */
export function revealed(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) => {
    const code = character.charCodeAt(0);
    if (code < 0x20) return String.fromCharCode(CONTROL_PICTURES + code);
    return `⟨U+${code.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  });
}

/** Says that something is missing from the page. */
export function gap(...words: Content[]): Markup {
  return html`<p class="gap">${words}</p>`;
}

export function code(text: string): Markup {
  return html`<code>${text}</code>`;
}

export type Tone = "good" | "bad" | "warn" | "plain";

export function badge(text: string, tone: Tone): Markup {
  return html`<span class="badge ${tone}">${text}</span>`;
}

export function bullets(items: readonly Content[]): Content {
  const rows = items.map((item) => html`<li>${item}</li>`);
  return (
    rows.length > 0 &&
    html`<ul class="bullets">
      ${rows}
    </ul>`
  );
}
