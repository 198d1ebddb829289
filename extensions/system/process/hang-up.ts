import type { EventEmitter } from "node:events";

/**
 * Keeps a closed terminal from all other listeners, which may exit at once, and calls `onHangUp` once instead.
 * Returns the function that puts them back, and hands them the SIGHUP if the terminal did close.
 */
export function holdHangUp(onHangUp: () => void): () => void {
  let closed = false;
  const hangUp = () => {
    if (!closed) onHangUp();
    closed = true;
  };
  const takeOver = (emitter: EventEmitter, event: string) => {
    const others = emitter.rawListeners(event) as (() => void)[];
    // Ours comes first, since a signal with no listener is deadly.
    emitter.on(event, hangUp);
    for (const other of others) emitter.off(event, other);
    return () => {
      for (const other of others) emitter.on(event, other);
      if (!closed) emitter.off(event, hangUp);
    };
  };
  // A read or a write can fail before the signal arrives.
  const terminals = [process.stdin, process.stdout, process.stderr].filter((stream) => stream.isTTY);
  const taken = [takeOver(process, "SIGHUP"), ...terminals.map((stream) => takeOver(stream, "error"))];
  return () => {
    for (const giveBack of taken) giveBack();
    if (closed) process.emit("SIGHUP", "SIGHUP");
  };
}
