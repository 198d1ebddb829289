// No library tried reads all of these files. chardet misses UTF-16 that has no BOM. jschardet 4 garbles mixed files, takes
// UTF-8 with a stray zero byte for UTF-16, and costs 100 ms and 60 MB to load.
import { isUtf8 } from "node:buffer";

/** Replaces the characters from `start` up to `end` of the decoded text. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

/** A file as a person saved it: UTF-8 or UTF-16, with or without a BOM, or with Windows-1252 bytes. */
interface DecodedText {
  /** Without the BOM; line ends are as in the file. */
  text: string;
  /** The file's bytes with the edits made in its own encoding, and no other byte changed. Edits may not overlap. */
  edit(edits: readonly TextEdit[]): Buffer;
}

interface Decoding {
  text: string;
  byteOffset(index: number): number;
  encode(text: string): Buffer;
}

export function decodeText(content: Uint8Array): DecodedText {
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.byteLength);
  const { text, byteOffset, encode } = asUtf16(bytes) ?? asEightBit(bytes);
  return {
    text,
    edit(edits) {
      const parts: Buffer[] = [];
      let copied = 0;
      for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
        parts.push(bytes.subarray(copied, byteOffset(edit.start)), encode(edit.text));
        copied = byteOffset(edit.end);
      }
      return Buffer.concat([...parts, bytes.subarray(copied)]);
    },
  };
}

function asUtf16(bytes: Buffer): Decoding | undefined {
  if (bytes.length < 2) return undefined;
  const first = bytes.readUInt16BE(0);
  const skip = first === 0xfffe || first === 0xfeff ? 2 : 0;
  // With no BOM, a zero byte beside the first character gives UTF-16 away.
  if (!skip && (bytes[0] === 0) === (bytes[1] === 0)) return undefined;
  const ordered = (buffer: Buffer) => (first === 0xfeff || bytes[0] === 0 ? buffer.swap16() : buffer);
  return {
    text: ordered(Buffer.from(bytes.subarray(skip, bytes.length & ~1))).toString("utf16le"),
    byteOffset: (index) => skip + index * 2,
    encode: (text) => ordered(Buffer.from(text, "utf16le")),
  };
}

function asEightBit(bytes: Buffer): Decoding {
  const skip = bytes.subarray(0, 3).toString("hex") === "efbbbf" ? 3 : 0;
  if (!isUtf8(bytes)) return asWindows1252(bytes, skip);
  const text = bytes.toString("utf8", skip);
  // Edits come in order, so each offset is counted on from the last.
  let last = { index: 0, offset: skip };
  return {
    text,
    byteOffset(index) {
      const from = index < last.index ? { index: 0, offset: skip } : last;
      last = { index, offset: from.offset + Buffer.byteLength(text.slice(from.index, index)) };
      return last.offset;
    },
    encode: (added) => Buffer.from(added),
  };
}

// Bytes 0x80 to 0x9f; all others equal Latin-1. Some Node versions decode "windows-1252" as Latin-1 throughout.
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

/** Files that passed through two editors mix both encodings, so each valid UTF-8 sequence is still read as UTF-8. */
function asWindows1252(bytes: Buffer, skip: number): Decoding {
  const offsets: number[] = [];
  let text = "";
  let mixed = skip > 0;
  for (let at = skip; at < bytes.length;) {
    const byte = bytes[at]!;
    const length = byte < 0xc2 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
    const isSequence = length > 1 && isUtf8(bytes.subarray(at, at + length));
    const character = isSequence
      ? bytes.toString("utf8", at, at + length)
      : (WINDOWS_1252[byte - 0x80] ?? String.fromCharCode(byte));
    for (let unit = 0; unit < character.length; unit++) offsets.push(at);
    text += character;
    mixed ||= isSequence;
    at += isSequence ? length : 1;
  }
  return {
    text,
    byteOffset: (index) => offsets[index] ?? bytes.length,
    encode: (added) => (mixed ? Buffer.from(added) : Buffer.concat([...added].map(windows1252Bytes))),
  };
}

function windows1252Bytes(character: string): Buffer {
  if (WINDOWS_1252.includes(character)) return Buffer.of(0x80 + WINDOWS_1252.indexOf(character));
  return Buffer.from(character, character.charCodeAt(0) < 0x100 ? "latin1" : "utf8");
}
