// Starts the thread that carries the proxy's traffic, and takes its copies.

import { isIPv6 } from "node:net";
import { SetupError } from "../../model/setup-error.ts";
import type { Target } from "../../run/recorder.ts";
import { startThread } from "../../system/thread.ts";
import type { Copy } from "./copier.ts";

export interface RelaySettings extends Pick<Target, "baseUrl" | "headers" | "direct" | "certificate"> {
  host: string;
  port: number;
  /** The Unix time, in milliseconds, from which the copies' times count. */
  clockStart: number;
}

export type RelayOrder = "stop" | { release: number };
export type RelayNews = { port: number } | { copy: Copy } | { missed: number };

export interface Relay {
  url: string;
  /** Gives back the memory of copies that have been judged. */
  release(bytes: number): void;
  /** Rejects if the thread breaks. Otherwise it resolves after `stop`, with the count of exchanges not copied. */
  ended: Promise<number>;
  stop(): void;
}

export async function startRelay(settings: RelaySettings, onCopy: (copy: Copy) => void): Promise<Relay> {
  const { host, port } = settings;
  const thread = startThread("lib/traffic/relay/thread", settings);
  const next = <T>(pick: (news: RelayNews) => T | false): Promise<T> =>
    new Promise((resolve, reject) => {
      thread.on("error", reject).on("message", (news: RelayNews) => {
        const picked = pick(news);
        if (picked !== false) resolve(picked);
      });
    });
  thread.on("message", (news: RelayNews) => "copy" in news && onCopy(news.copy));
  const order = (it: RelayOrder): void => thread.postMessage(it);
  const listening = await next((news) => "port" in news && news.port).catch((error: Error) => {
    if (error.name === SetupError.name) throw new SetupError(error.message);
    throw new SetupError(
      `Cannot serve the proxy on ${host}, port ${port} (${error.message}). Choose another port or host.`,
    );
  });
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${listening}`,
    release: (release) => order({ release }),
    ended: next((news) => "missed" in news && news.missed).finally(() => thread.terminate()),
    stop: () => order("stop"),
  };
}
