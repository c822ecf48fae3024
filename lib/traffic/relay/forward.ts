// Passes one request to the target and its response back, as they come and unchanged.

import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Dispatcher } from "undici";
import { messageOf } from "../../basics/setup-error.ts";
import type { Ending } from "../../model/runs/exchange.ts";
import { explainUnreachable } from "../../wire/connection/network.ts";

export type HeaderList = [name: string, value: string][];

export interface Upstream {
  dispatcher: Dispatcher;
  baseUrl: string;
  /** To set on every request. */
  headers: Record<string, string>;
}

/** Told of each part as it passes. */
export interface Tap {
  requestPart(bytes: Buffer): void;
  requestEnd(): void;
  head(status: number, headers: HeaderList): void;
  responsePart(bytes: Buffer): void;
  /** Called once. */
  end(kind: Ending["kind"], detail?: string): void;
}

/** These describe one connection, and not the message. Node itself answers `Expect`. */
const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-(connection|authorization)|te|transfer-encoding|upgrade|expect)$/;

/** The most bytes of headers in a request or a response. Node's own limit of 16 KiB is less than some gateways send. */
export const MOST_HEADER_BYTES = 256 * 1024;

export function pairs(raw: readonly (string | Buffer)[]): HeaderList {
  const texts = raw.map((it) => it.toString("latin1"));
  return texts.flatMap((name, at): HeaderList => (at % 2 === 0 ? [[name, texts[at + 1] ?? ""]] : []));
}

function endToEnd(headers: HeaderList, replaced: string[] = []): HeaderList {
  const named = headers.flatMap(([name, value]) =>
    /^connection$/i.test(name) ? value.toLowerCase().split(/\s*,\s*/) : [],
  );
  const dropped = [...named, ...replaced];
  return headers.filter(
    ([name]) => !HOP_BY_HOP.test(name.toLowerCase()) && !dropped.includes(name.toLowerCase()),
  );
}

/** The proxy's own reply, which must not look like one of Vera's. */
export function refuse(response: ServerResponse, status: number, why: string): void {
  response
    .writeHead(status, STATUS_CODES[status], { "content-type": "text/plain; charset=utf-8" })
    .end(`vera-conform proxy: ${why}\n`);
}

export function forward(
  request: IncomingMessage,
  response: ServerResponse,
  upstream: Upstream,
  tap?: Tap,
): void {
  // By the next turn of the loop, a body that came with its head has been read too.
  setImmediate(() => {
    if (response.destroyed) tap?.end("hung-up", "the caller hung up");
    else relay(request, response, upstream, tap);
  });
}

function relay(request: IncomingMessage, response: ServerResponse, upstream: Upstream, tap?: Tap): void {
  const { origin, pathname } = new URL(upstream.baseUrl);
  let controller: Dispatcher.DispatchController | undefined;
  let [isOver, hasNoBody] = [false, false];
  const end = (kind: Ending["kind"], detail?: string): void => {
    if (!isOver) tap?.end(kind, detail);
    isOver = true;
  };
  const hangUp = (): void => controller?.abort(new Error("the caller hung up"));
  response.sendDate = false;
  response.on("drain", () => controller?.resume());
  response.on("close", () => {
    if (isOver) return;
    end("hung-up", "the caller hung up");
    hangUp();
  });

  async function* body(): AsyncGenerator<Buffer> {
    // The caller's connection must outlive a target that is away, to be given its 502.
    for await (const bytes of request.iterator({ destroyOnReturn: false })) {
      tap?.requestPart(bytes);
      yield bytes;
    }
    tap?.requestEnd();
  }
  // Most bodies are whole by now, and sending one as it is costs much less than streaming it.
  const isWhole = request.complete && !("transfer-encoding" in request.headers);
  // Without a size, Node 26 reads only the first chunk.
  const whole: Buffer | null = isWhole ? request.read(request.readableLength) : null;
  if (whole) tap?.requestPart(whole);
  if (isWhole) tap?.requestEnd();

  async function answer502(kind: Ending["kind"], why: string): Promise<void> {
    // The body is still read, so that the caller's side can be judged.
    if (!isWhole) for await (const _ of body());
    end(kind, why);
    refuse(
      response,
      502,
      `${kind === "unreachable" ? "cannot reach" : "cannot pass on the reply of"} ${origin}: ${why}.`,
    );
  }

  const kept = endToEnd(pairs(request.rawHeaders), ["host", ...Object.keys(upstream.headers)]);
  const options = {
    origin,
    path: pathname.replace(/\/$/, "") + request.url,
    method: request.method ?? "GET",
    headers: [...kept, ...Object.entries(upstream.headers)].flat(),
    // undici takes any async iterable, though its types name only streams.
    body: isWhole ? whole : (body() as unknown as IncomingMessage),
  };
  upstream.dispatcher.dispatch(options, {
    onRequestStart(started) {
      controller = started;
      if (isOver) hangUp();
    },
    onResponseStart({ rawHeaders }, status, _, statusText) {
      if (status < 200) return;
      const headers = pairs(rawHeaders as Buffer[]);
      hasNoBody = request.method === "HEAD" || status === 204 || status === 304;
      // Trailers need chunks, and Node refuses to announce them without.
      const isChunked =
        !hasNoBody &&
        request.httpVersion !== "1.0" &&
        !headers.some(([name]) => /^content-length$/i.test(name));
      // undici reads the reason as UTF-8, and Node writes it as Latin-1.
      response.writeHead(
        status,
        Buffer.from(statusText ?? "").toString("latin1"),
        endToEnd(headers, isChunked ? [] : ["trailer"]).flat(),
      );
      tap?.head(status, headers);
      // An empty write sends the head now, yet in one packet with any bytes that came with it.
      response.write(Buffer.of());
    },
    onResponseData(flow, bytes) {
      if (!response.write(bytes)) flow.pause();
      tap?.responsePart(bytes);
    },
    onResponseEnd({ rawTrailers }) {
      response.addTrailers(pairs((rawTrailers ?? []) as Buffer[]));
      response.end();
      end("complete");
    },
    onResponseError(_, error) {
      if (isOver) return;
      // undici takes a 304's Content-Length for the promise of a body.
      if (hasNoBody && response.headersSent) {
        response.end();
        return end("complete");
      }
      const unreachable = explainUnreachable(error);
      if (response.headersSent || (!unreachable && isBrokenConnection(error))) {
        end("cut", messageOf(error));
        // Node 26 holds what was written in this tick, and would lose it with the socket.
        return void setImmediate(cutOff, response);
      }
      const invalid = `it is not valid HTTP (${(error as NodeJS.ErrnoException).code ?? error.name})`;
      answer502(unreachable ? "unreachable" : "cut", unreachable ?? invalid).catch(() => response.destroy());
    },
  });
}

/**
 * Tells a broken connection from an invalid reply. undici reports an unrequested 101 as a socket error, but it is an
 * invalid reply.
 */
function isBrokenConnection({ code = "", message }: NodeJS.ErrnoException): boolean {
  return /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_SOCKET)$/.test(code) && message !== "bad upgrade";
}

/** Lets what was written arrive, and then breaks the connection, so that the caller sees the cut where it was. */
function cutOff(response: ServerResponse): void {
  const { socket, req } = response;
  // In HTTP/1.0 a body ends by closing, so only a reset tells the two apart.
  if (req.httpVersion === "1.0") socket?.write("", () => socket.resetAndDestroy());
  else if (socket) socket.destroySoon();
  else response.destroy();
}
