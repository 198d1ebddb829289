// In a confined copy, Pi's own tools do their work inside the sandbox. Judging a path beforehand would not do: Pi runs the
// calls of one reply side by side, so a link can appear between the judgement and the read.
import { extname } from "node:path";
import {
  createEditToolDefinition,
  createReadToolDefinition,
  createWriteToolDefinition,
} from "@mariozechner/pi-coding-agent";
import { runInside } from "./shell-tool.ts";

const IMAGES: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
};

export function fileTools(cwd: string) {
  const readFile = (path: string) => runInside(cwd, 'cat -- "$1"', [path]);
  const writeFile = async (path: string, content: string) =>
    void (await runInside(cwd, 'mkdir -p -- "${1%/*}/" && cat > "$1"', [path], content));
  // Each start takes time, and the step that follows fails with the same cause.
  const noStep = async () => {};
  const detectImageMimeType = async (path: string) => IMAGES[extname(path).toLowerCase()];
  return [
    createReadToolDefinition(cwd, { operations: { readFile, access: noStep, detectImageMimeType } }),
    createEditToolDefinition(cwd, { operations: { readFile, writeFile, access: noStep } }),
    createWriteToolDefinition(cwd, { operations: { writeFile, mkdir: noStep } }),
  ];
}
