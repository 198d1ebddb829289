// An extension that asks before a tool runs holds the run until it has an answer, and Pi's abort does not close its
// dialog. All extensions share one `ui` object, so its dialogs are given an end here.
import type { ExtensionUIContext, ExtensionUIDialogOptions } from "@mariozechner/pi-coding-agent";

const ANSWER_WITHIN_MS = 10 * 60_000;

/** Until the returned function is called, a new dialog closes as on Esc: on `signal`, or when nobody answers it. */
export function closeUnansweredDialogs(ui: ExtensionUIContext, signal: AbortSignal): () => void {
  const { select, confirm, input } = ui;
  // One with a signal of its own, as all of ours have, is looked after already.
  const limited = (given: ExtensionUIDialogOptions = {}) =>
    given.signal ? given : { ...given, signal, timeout: given.timeout ?? ANSWER_WITHIN_MS };
  ui.select = (title, options, given) => select.call(ui, title, options, limited(given));
  ui.confirm = (title, message, given) => confirm.call(ui, title, message, limited(given));
  ui.input = (title, placeholder, given) => input.call(ui, title, placeholder, limited(given));
  return () => void Object.assign(ui, { select, confirm, input });
}
