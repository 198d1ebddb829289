import { plain, signFor } from "../../text/text.ts";
import type { Worded } from "../account/verdicts.ts";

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

/** For code and file names, where a reader must see a control character rather than be spared it. */
export function revealed(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, signFor);
}

/** Says that something is missing from the page. */
export function gap(...words: Content[]): Markup {
  return html`<p class="gap">${words}</p>`;
}

/** The first `most` of the items, and a word on how many that leaves out. */
export function atMost<T>(most: number, items: readonly T[], show: (shown: T[]) => Content): Content {
  return [show(items.slice(0, most)), items.length > most && gap(`And ${items.length - most} more.`)];
}

export function code(text: string): Markup {
  return html`<code>${text}</code>`;
}

export function badge({ text, tone }: Worded): Markup {
  return html`<span class="badge ${tone}">${text}</span>`;
}

/** The id of the inside of an iteration's card: a browser unfolds the card to show it. */
export const anchorOf = (number: number) => `details-${number}`;

export function bulletList(items: readonly Content[]): Content {
  if (items.length === 0) return false;
  return html`<ul class="bullets">
    ${items.map((item) => html`<li>${item}</li>`)}
  </ul>`;
}

/** Terms and what each stands for. One that stands for nothing is left out. */
export function definitions(kind: string, rows: readonly [term: Content, meaning: Content][]): Markup {
  const pairs = rows.map(([term, meaning]) => meaning && [html`<dt>${term}</dt>`, html`<dd>${meaning}</dd>`]);
  return html`<dl class="${kind}">${pairs}</dl>`;
}

export function pageSection(id: string, title: string, ...body: Content[]): Markup {
  return html`<section aria-labelledby="${id}">
    <h2 id="${id}">${title}</h2>
    ${body}
  </section>`;
}

const MB = 1_000_000;

/** Each kind has its own share, so that large diffs cannot crowd out the agent's words. The rows add under 4 MB. */
const SHARES = { text: 4 * MB, events: 1 * MB, diffs: 4 * MB, logs: 2 * MB, screenshots: 5 * MB };

type Share = keyof typeof SHARES;

/** Keeps the page under 20 MB. First come, first served, so ask for what matters most first. */
export class Room {
  private readonly left = { ...SHARES };

  /** Asked before reading something that there may be no room for. */
  has(share: Share): boolean {
    return this.left[share] > 0;
  }

  /** Undefined when it does not fit, and from then on. */
  fit(share: Share, markup: Markup): Markup | undefined {
    this.left[share] -= markup.uncountedBytes;
    return this.has(share) ? new Markup(markup.source, 0) : undefined;
  }
}
