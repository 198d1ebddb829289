const crlf = (text: string) => text.replaceAll("\n", "\r\n");

/** The ways in which people's editors save a text. */
export const ENCODINGS: [name: string, save: (text: string) => Buffer][] = [
  ["UTF-8", (text) => Buffer.from(text)],
  ["UTF-8 with a BOM and CRLF", (text) => Buffer.from(`\ufeff${crlf(text)}`)],
  ["UTF-16LE with CRLF", (text) => Buffer.from(`\ufeff${crlf(text)}`, "utf16le")],
  ["UTF-16BE without a BOM", (text) => Buffer.from(text, "utf16le").swap16()],
  ["Windows-1252", (text) => Buffer.from(crlf(text), "latin1")],
];
