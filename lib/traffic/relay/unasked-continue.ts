// A client must accept a 100 Continue that it did not ask for (RFC 9110, section 15.2). undici drops the connection
// instead, and has no option for it. It does pass over any other 1xx, so this shows it a 102 in place of each 100.

import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { Socket } from "node:net";

/** The 1xx heads at the start of a response, the last of which may be unfinished. */
const INTERIM_HEADS = /^(?:HTTP\/1\.[01] 1\d\d.*?(?:\n\r?\n|$))*/s;
const CONTINUE = /(?<=^|\n\r?\n)HTTP\/1\.[01] 100/g;
const STATUS_END = "HTTP/1.1 100".length;
const MOST_BYTES = 2 ** 20;
const CHANNEL = "undici:client:sendHeaders";

/** What each socket has received since its latest request, until the final status has come. */
const received = new WeakMap<Socket, string | undefined>();

function watch(socket: Socket): void {
  const read = socket.read.bind(socket);
  socket.read = (size?: number): Buffer | null => {
    const [bytes, before]: [Buffer | null, string | undefined] = [read(size), received.get(socket)];
    if (bytes === null || before === undefined) return bytes;
    const text = before + bytes.toString("latin1");
    const interim = INTERIM_HEADS.exec(text)?.[0] ?? "";
    for (const { index } of interim.matchAll(CONTINUE)) {
      const lastDigit = index + STATUS_END - 1 - before.length;
      if (lastDigit >= 0) bytes.write("2", lastDigit);
    }
    const isFinal = text.length >= interim.length + STATUS_END;
    received.set(socket, isFinal || text.length > MOST_BYTES ? undefined : text);
    return bytes;
  };
}

/** It holds for every request that undici sends from this thread, until the function that it returns is called. */
export function acceptUnaskedContinue(): () => void {
  const onRequest = (message: unknown): void => {
    const { socket } = message as { socket: Socket };
    if (!received.has(socket)) watch(socket);
    received.set(socket, "");
  };
  subscribe(CHANNEL, onRequest);
  return () => unsubscribe(CHANNEL, onRequest);
}
