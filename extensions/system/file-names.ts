import { isUtf8 } from "node:buffer";
import { type Stats, lstatSync } from "node:fs";
import { tolerating } from "./errors.ts";

// A name that is not UTF-8 travels as a string too: each of its high bytes becomes a lone surrogate, which JSON keeps.
const ESCAPE_BASE = 0xdc00;
export const ESCAPED_BYTE = /([\udc80-\udcff])/u;

export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  // Each part is decoded by itself, so that a folder is spelt the same in every path that holds it.
  return bytes.toString("latin1").replace(/[^\0\t/]+/g, (part) => {
    const partBytes = Buffer.from(part, "latin1");
    if (isUtf8(partBytes)) return partBytes.toString();
    return part.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(ESCAPE_BASE + byte.charCodeAt(0)));
  });
}

export function encodeName(name: string): Buffer {
  const parts = name.split(ESCAPED_BYTE);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

/** What `node:fs` needs to reach `path` under `root`. */
export function onDisk(root: string, path: string): string | Buffer {
  return ESCAPED_BYTE.test(path) ? encodeName(`${root}/${path}`) : `${root}/${path}`;
}

export function lstatIfThere(file: string | Buffer): Stats | undefined {
  return tolerating(["ENOTDIR", "ELOOP"], () => lstatSync(file, { throwIfNoEntry: false }));
}
