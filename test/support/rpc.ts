import { oneLine } from "../../extensions/text/text.ts";
import type { Running } from "./running.ts";
import { matches, watcher } from "./waiting.ts";

/** One line of Pi's RPC output. Its fields depend on its type and on the Pi line. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- the host's boundary: tests pick the fields they know
export type RpcEvent = { type: string } & Record<string, any>;

/** A boolean for `confirm`, a string for `select`, `input` and `editor`; `null` dismisses the dialog. */
export type DialogAnswer = boolean | string | null;

/** Returning `undefined` leaves the dialog open for `answer`. */
export type DialogHandler = (dialog: RpcEvent) => DialogAnswer | undefined;

export type Rpc = ReturnType<typeof rpcClient>;

const DIALOGS = ["confirm", "select", "input", "editor"];
const agreeToConfirm: DialogHandler = ({ method }) => (method === "confirm" ? true : undefined);

/** Talks to a running `pi --mode rpc`. By default `confirm` dialogs get a yes, and others stay open. */
export function rpcClient(pi: Running, onDialog: DialogHandler = agreeToConfirm) {
  const events: RpcEvent[] = [];
  const describe = () => {
    const telling = events.filter(({ type }) => !/^(message|turn|tool_execution)_/.test(type));
    const lines = telling.slice(-30).map((event) => `  ${oneLine(JSON.stringify({ ...event, id: undefined }), 400)}`);
    return ["Pi's last events:", ...lines, `stderr: ${pi.output.stderr}`].join("\n");
  };
  const watch = watcher(describe);
  const post = (message: object) => void pi.child.stdin.write(`${JSON.stringify(message)}\n`);
  const ofType = (type: string) => events.filter((event) => event.type === type);
  const ui = (method: string) => ofType("extension_ui_request").filter((event) => event.method === method);
  const notices = () => ui("notify").map((event) => event.message as string);
  let sent = 0;

  function answer({ id }: RpcEvent, value: DialogAnswer): void {
    const fields = value === null ? { cancelled: true } : typeof value === "boolean" ? { confirmed: value } : { value };
    post({ type: "extension_ui_response", id, ...fields });
  }

  let taken = 0;
  /** The next `select` or `input` dialog that no call has had yet. */
  function nextDialog(): Promise<RpcEvent> {
    const at = taken++;
    const asked = () =>
      ofType("extension_ui_request").filter(({ method }) => method === "select" || method === "input");
    return watch.until(() => asked()[at], undefined, `dialog ${at + 1}`);
  }

  /** Sends a command and waits for its response. */
  function send(command: { type: string } & Record<string, unknown>): Promise<RpcEvent> {
    const id = `command-${++sent}`;
    post({ id, ...command });
    const response = () => ofType("response").find((event) => event.id === id);
    return watch.until(response, undefined, `the response to ${JSON.stringify(command)}`);
  }

  // Not readline, which also splits at U+2028 inside a JSON string.
  let unfinished = "";
  pi.child.stdout.on("data", (text: string) => {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines.filter((candidate) => candidate.startsWith("{"))) {
      const event = JSON.parse(line) as RpcEvent;
      events.push(event);
      const value =
        event.type === "extension_ui_request" && DIALOGS.includes(event.method) ? onDialog(event) : undefined;
      if (value !== undefined) answer(event, value);
      watch.changed();
    }
  });
  pi.child.stderr.on("data", watch.changed);
  void pi.closed.then(({ code, signal }) => watch.end(`Pi ended (${signal ?? code})`));

  return {
    ...pi,
    describe,
    events,
    ofType,
    /** The extension's UI calls of one kind: notify, setStatus, setWidget, set_editor_text, confirm... */
    ui,
    notices,
    send,
    answer,
    prompt: (message: string, extra?: object) => send({ type: "prompt", message, ...extra }),
    /** Resolves with the condition's first truthy value. It is looked at again after each of Pi's events, and only then. */
    until: watch.until,
    /** Waits for the `nth` notice that holds the text, counting those already shown. */
    notice: (pattern: string | RegExp, nth = 1, timeoutMs?: number) =>
      watch.until(
        () => notices().filter((notice) => matches(notice, pattern))[nth - 1],
        timeoutMs,
        `notice ${nth} with ${pattern}`,
      ),
    /** Waits for the `nth` dialog of a kind, to be given to `answer`. */
    dialog: (method: string, nth = 1) => watch.until(() => ui(method)[nth - 1], undefined, `${method} dialog ${nth}`),
    nextDialog,
    /** Takes the first option that holds the text, in the next dialog, which it returns. */
    async choose(text: string) {
      const dialog = await nextDialog();
      const option = (dialog.options as string[] | undefined)?.find((candidate) => candidate.includes(text));
      if (option === undefined) throw new Error(`No option holds "${text}".\n${JSON.stringify(dialog, null, 2)}`);
      answer(dialog, option);
      return dialog;
    },
    /** Answers the next dialog, which it returns. */
    async reply(value: DialogAnswer) {
      const dialog = await nextDialog();
      answer(dialog, value);
      return dialog;
    },
    /** The status line's texts right now, joined. Empty when all are cleared. */
    status: () =>
      [...new Map(ui("setStatus").map((event) => [event.statusKey, event.statusText])).values()]
        .filter(Boolean)
        .join(" "),
    /** Closes stdin, on which Pi shuts down, and waits for the end. */
    quit() {
      pi.child.stdin.end();
      return pi.finished();
    },
  };
}
