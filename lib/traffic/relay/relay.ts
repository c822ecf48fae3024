// Starts the thread that carries the proxy's traffic, and takes its copies.

import { once } from "node:events";
import { SetupError } from "../../basics/setup-error.ts";
import type { Target } from "../../run/recorder.ts";
import type { ListenOptions } from "../../system/listen.ts";
import { startThread } from "../../system/thread.ts";
import type { Copy } from "./copier.ts";

export interface RelaySettings
  extends Pick<Target, "baseUrl" | "headers" | "direct" | "certificate">,
    ListenOptions {
  /** The Unix time, in milliseconds, from which the copies' times count. */
  clockStart: number;
}

export type RelayOrder = "stop" | { release: number };
export type RelayNews = { url: string } | { copy: Copy } | { missed: number };

export interface Relay {
  url: string;
  /** Gives back the memory of copies that have been judged. */
  release(bytes: number): void;
  /** Rejects if the thread breaks. Otherwise it resolves after `stop`, with the count of exchanges not copied. */
  ended: Promise<number>;
  stop(): void;
}

export async function startRelay(settings: RelaySettings, onCopy: (copy: Copy) => void): Promise<Relay> {
  const thread = startThread("lib/traffic/relay/thread", settings);
  const order = (it: RelayOrder): void => thread.postMessage(it);
  thread.on("message", (news: RelayNews) => {
    if (!("copy" in news)) return;
    const { response } = news.copy.exchange;
    // A Buffer crosses threads as a plain Uint8Array.
    if (response)
      response.body = Buffer.from(response.body.buffer, response.body.byteOffset, response.body.length);
    onCopy(news.copy);
  });
  const [{ url }] = await once(thread, "message").catch((error: Error) => {
    // An error crosses threads without its class.
    throw error.name === SetupError.name ? new SetupError(error.message) : error;
  });
  const ended = new Promise<number>((resolve, reject) => {
    thread.on("error", reject).on("message", (news: RelayNews) => "missed" in news && resolve(news.missed));
  });
  return {
    url,
    release: (release) => order({ release }),
    ended: ended.finally(() => thread.terminate()),
    stop: () => order("stop"),
  };
}
