// Passes one request to the target and its response back, as they come and unchanged.

import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import { finished } from "node:stream";
import { messageOf } from "../../basics/setup-error.ts";
import type { Ending } from "../../model/runs/exchange.ts";
import { explainUnreachable } from "../../wire/connection/network.ts";
import type { HeaderList, Upstream } from "./upstream.ts";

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
const BROKEN_CONNECTION = /^(ECONNRESET|EPIPE|ETIMEDOUT)$/;

export function pairs(raw: string[]): HeaderList {
  return raw.flatMap((name, at): HeaderList => (at % 2 === 0 ? [[name, raw[at + 1] ?? ""]] : []));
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
  const own = [...upstream.headers, ...framingOf(request)];
  const kept = endToEnd(
    pairs(request.rawHeaders),
    own.map(([name]) => name),
  );
  const sent = upstream.open(request.method ?? "GET", request.url ?? "", [...own, ...kept]);
  let reply: IncomingMessage | undefined;
  let isOver = false;
  const end = (kind: Ending["kind"], detail?: string): void => {
    if (!isOver) tap?.end(kind, detail);
    isOver = true;
  };
  const pass = (bytes: Buffer): void => {
    if (!response.write(bytes)) reply?.pause();
    tap?.responsePart(bytes);
  };

  function fail(error: NodeJS.ErrnoException): void {
    if (isOver || reply?.complete) return;
    const unreachable = explainUnreachable(error);
    if (response.headersSent || (!unreachable && BROKEN_CONNECTION.test(error.code ?? ""))) {
      // What came before the cut may still be waiting for a slow caller.
      reply?.off("data", pass);
      for (let bytes = reply?.read(); bytes; bytes = reply?.read()) pass(bytes);
      end("cut", messageOf(error));
      // Node 26 holds what was written in this tick, and would lose it with the socket.
      return void setImmediate(cutOff, response);
    }
    const why = unreachable ?? `it is not valid HTTP (${error.code ?? error.message})`;
    // The body is still read, so that the caller's side can be judged.
    finished(request.unpipe().resume(), () => {
      if (isOver) return;
      end(unreachable ? "unreachable" : "cut", why);
      refuse(
        response,
        502,
        `cannot ${unreachable ? "reach" : "pass on the reply of"} ${upstream.origin}: ${why}.`,
      );
    });
  }

  sent.on("error", fail).on("upgrade", (_, socket) => {
    socket.destroy();
    fail(new Error("an upgrade that was not asked for"));
  });
  sent.on("response", (incoming) => {
    try {
      passHead(incoming, response);
    } catch (error) {
      return fail(error as Error);
    }
    tap?.head(response.statusCode, pairs(incoming.rawHeaders));
    reply = incoming;
    incoming.on("error", fail).on("data", pass);
    incoming.on("end", () => {
      if (isOver) return;
      response.addTrailers(pairs(incoming.rawTrailers));
      response.end();
      end("complete");
    });
  });
  response.on("drain", () => reply?.resume());
  response.on("close", () => {
    end("hung-up", "the caller hung up");
    // A connection whose exchange is whole has gone back to the agent, and this leaves it open.
    sent.destroy();
  });
  if (tap) request.on("data", tap.requestPart).on("end", tap.requestEnd);
  request.pipe(sent);
}

/** The header that says where a request's body ends. It is set anew, since `Connection` could name the caller's. */
function framingOf({ method, headers }: IncomingMessage): HeaderList {
  if (headers["transfer-encoding"]) return [["transfer-encoding", "chunked"]];
  // Given neither header, Node would send an empty POST in chunks.
  const length = headers["content-length"] ?? (/^(POST|PUT|PATCH)$/.test(method ?? "") ? "0" : undefined);
  return length === undefined ? [] : [["content-length", length]];
}

/** Throws at a head that Node reads, but will not write. */
function passHead(
  { statusCode = 0, statusMessage, headers, rawHeaders }: IncomingMessage,
  response: ServerResponse,
): void {
  if (statusCode < 200) throw new Error(`status ${statusCode}`);
  const { method, httpVersion } = response.req;
  const hasBody = method !== "HEAD" && statusCode !== 204 && statusCode !== 304;
  // Trailers need chunks, and Node refuses to announce them without.
  const isChunked = hasBody && httpVersion !== "1.0" && headers["content-length"] === undefined;
  response.sendDate = false;
  response.writeHead(
    statusCode,
    statusMessage,
    endToEnd(pairs(rawHeaders), isChunked ? [] : ["trailer"]).flat(),
  );
  // An empty write sends the head now, yet in one packet with any bytes that came with it.
  response.write(Buffer.of());
}

/** Lets what was written arrive, and then breaks the connection, so that the caller sees the cut where it was. */
function cutOff(response: ServerResponse): void {
  const { socket, req } = response;
  // In HTTP/1.0 a body ends by closing, so only a reset tells the two apart.
  if (req.httpVersion === "1.0") socket?.write("", () => socket.resetAndDestroy());
  else if (socket) socket.destroySoon();
  else response.destroy();
}
