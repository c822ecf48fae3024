import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { buffer, text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { eventually } from "../../../test/helpers/eventually.ts";
import { closedUrl, serve } from "../../../test/helpers/servers.ts";
import { forward, pairs } from "./forward.ts";
import { upstreamOf } from "./upstream.ts";

async function inFrontOf(context, target, prefix = "") {
  const baseUrl = (typeof target === "string" ? target : await serve(context, target)) + prefix;
  const upstream = upstreamOf({ baseUrl, direct: true });
  return serve(context, (incoming, outgoing) => forward(incoming, outgoing, upstream));
}

const ask = async (url, options, body) => (await once(request(url, options).end(body), "response"))[0];
const without = (raw, names) => pairs(raw).filter(([name]) => !names.test(name));

describe.concurrent("the proxy", () => {
  test("passes on all of a body that has already arrived in several pieces", async (context) => {
    const baseUrl = await serve(context, async (incoming, outgoing) => outgoing.end(await buffer(incoming)));
    const upstream = upstreamOf({ baseUrl, direct: true });
    const url = await serve(context, async (incoming, outgoing) => {
      await eventually(() => expect(incoming.readableLength).toBeGreaterThan(0));
      sent.end("two");
      await eventually(() => expect(incoming.complete).toBe(true));
      forward(incoming, outgoing, upstream);
    });
    const sent = request(url, { method: "POST", headers: { "content-length": 7 } });
    sent.write("one ");
    expect(await text((await once(sent, "response"))[0])).toBe("one two");
  });

  test("changes no status, header or byte, in either direction", async (context) => {
    const [sent, answer] = [Buffer.of(0xff, 0, 0x7b), gzipSync("fièvre")];
    const headers = [
      "X-Odd-CASE",
      "caf\xe9",
      "Set-Cookie",
      "a=1",
      "Content-Encoding",
      "gzip",
      "set-cookie",
      "b=2",
    ];
    let seen = {};
    const target = async (incoming, outgoing) => {
      seen = {
        url: incoming.url,
        method: incoming.method,
        raw: incoming.rawHeaders,
        body: await buffer(incoming),
      };
      outgoing.sendDate = false;
      outgoing.writeHead(307, "Over There", headers).write(answer);
      outgoing.addTrailers({ "x-sum": "1" });
      outgoing.end();
    };
    const url = await inFrontOf(context, target, "/base");
    const response = await ask(
      url,
      { method: "PUT", path: "//elsewhere.example/a%2f?b=1", headers: { "X-Key": ["1", "2"] } },
      sent,
    );
    expect([response.statusCode, response.statusMessage, await buffer(response)]).toEqual([
      307,
      "Over There",
      answer,
    ]);
    expect(without(response.rawHeaders, /^(connection|keep-alive|transfer-encoding)$/i).flat()).toEqual(
      headers,
    );
    expect(response.trailers).toEqual({ "x-sum": "1" });
    expect(seen).toMatchObject({ url: "/base//elsewhere.example/a%2f?b=1", method: "PUT", body: sent });
    expect(without(seen.raw, /^(host|connection|content-length)$/i).flat()).toEqual([
      "X-Key",
      "1",
      "X-Key",
      "2",
    ]);
  });

  test("passes on the head and each chunk as it comes", async (context) => {
    let source = {};
    const url = await inFrontOf(context, (_, outgoing) => {
      source = outgoing;
      outgoing.flushHeaders();
    });
    const chunks = (await ask(url))[Symbol.asyncIterator]();
    for (const part of ["da", "ta: 1\n\n"]) {
      source.write(part);
      expect(String((await chunks.next()).value)).toBe(part);
    }
  });

  test("passes on a request's body as it comes", async (context) => {
    const url = await inFrontOf(context, (incoming, outgoing) => incoming.pipe(outgoing));
    const call = request(url, { method: "POST" });
    call.write("first");
    const chunks = (await once(call, "response"))[0][Symbol.asyncIterator]();
    expect(String((await chunks.next()).value)).toBe("first");
    call.end("last");
    expect(String((await chunks.next()).value)).toBe("last");
  });

  test("reads no faster than its caller does, and loses nothing by waiting", async (context) => {
    const [block, BLOCKS] = [Buffer.alloc(2 ** 20), 64];
    let written = 0;
    const url = await inFrontOf(context, async (_, outgoing) => {
      for (; written < BLOCKS; written++) if (!outgoing.write(block)) await once(outgoing, "drain");
      outgoing.end();
    });
    const response = await ask(url);
    await setTimeout(500);
    expect(written).toBeLessThan(BLOCKS / 2);
    expect((await buffer(response)).length).toBe(BLOCKS * block.length);
  });

  test.for([false, true])(
    "hangs up on the target when the caller does (answering: %s)",
    async (answering, context) => {
      let source = {};
      const url = await inFrontOf(context, (_, outgoing) => {
        source = outgoing;
        if (answering) outgoing.write("a");
      });
      const call = request(url)
        .on("error", () => {})
        .end();
      await (answering ? once(call, "response") : eventually(() => expect(source.socket).toBeDefined()));
      call.destroy();
      await once(source, "close");
      expect(source.writableEnded).toBe(false);
    },
  );

  test("passes on a cut as a cut, after the bytes that came before it", async (context) => {
    const url = await inFrontOf(context, ({ url, socket }, outgoing) => {
      if (url !== "/early") outgoing.write("half a dose");
      setImmediate(() => socket.end());
    });
    let got = "";
    const response = (await ask(url)).on("data", (part) => {
      got += part;
    });
    await expect(once(response, "end")).rejects.toThrow("aborted");
    expect(got).toBe("half a dose");
    await expect(ask(`${url}/early`)).rejects.toThrow("socket hang up");
  });

  test("passes on all that came before a cut, to a caller that reads slowly", async (context) => {
    const url = await inFrontOf(context, ({ socket }, outgoing) => {
      for (let at = 0; at < 2 ** 13; at++) outgoing.write(Buffer.alloc(2 ** 10));
      setImmediate(() => socket.end());
    });
    const response = await ask(url);
    await setTimeout(300);
    let size = 0;
    response.on("data", (part) => {
      size += part.length;
    });
    await expect(once(response, "end")).rejects.toThrow("aborted");
    expect(size).toBe(2 ** 23);
  });

  test.for([
    ["GET", "Connection: close, content-length\r\nContent-Length: 2\r\n\r\nab", "2 undefined ab"],
    [
      "GET",
      "Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n",
      "undefined chunked ab",
    ],
    ["POST", "Connection: close\r\n\r\n", "0 undefined "],
  ])("says where the body ends, in a %s with %j", async ([method, rest, due], context) => {
    const url = await inFrontOf(context, async (incoming, outgoing) => {
      const { "content-length": length, "transfer-encoding": coding } = incoming.headers;
      outgoing.end(`${length} ${coding} ${await text(incoming)}`);
    });
    const socket = connect(Number(new URL(url).port), "127.0.0.1");
    socket.write(`${method} / HTTP/1.1\r\nHost: a\r\n${rest}`);
    expect((await text(socket)).split("\r\n\r\n")[1]).toBe(due);
  });

  test("keeps its connection to the target for the next request", async (context) => {
    const url = await inFrontOf(context, ({ socket }, outgoing) => outgoing.end(String(socket.remotePort)));
    const first = await text(await ask(url));
    await setTimeout(20);
    expect(await text(await ask(url))).toBe(first);
  });

  test("passes on a body that ends by closing, to a caller that speaks HTTP/1.0", async (context) => {
    const url = await inFrontOf(context, ({ socket }) =>
      socket.end(`HTTP/1.1 200 OK\r\n\r\n${"a".repeat(2 ** 22)}`),
    );
    const socket = connect(Number(new URL(url).port), "127.0.0.1");
    socket.write("GET / HTTP/1.0\r\n\r\n");
    await setTimeout(200);
    expect((await text(socket)).split("\r\n\r\n")[1]).toHaveLength(2 ** 22);
  });

  const OK = "HTTP/1.1 200 OK\r\nContent-Length: 12\r\n\r\nHTTP/1.1 100";
  const CONTINUE = "HTTP/1.1 100 Continue\r\n\r\n";
  const TRAILER = "HTTP/1.1 200 OK\r\nTrailer: X-Sum\r\nTransfer-Encoding: chunked\r\n\r\n";
  const BAD_GATEWAY = /^HTTP\/1.1 502 Bad Gateway.*not valid HTTP/s;
  test.for([
    [
      "an unasked 100",
      "GET / HTTP/1.1",
      [CONTINUE + CONTINUE + OK],
      /^HTTP\/1.1 200 .*\r\n\r\nHTTP\/1.1 100$/s,
    ],
    ["one in pieces", "GET / HTTP/1.1", ["HTTP/1.1 1", CONTINUE.slice(10), OK], /^HTTP\/1.1 200 .*100$/s],
    [
      "a 304 with a length",
      "GET / HTTP/1.1",
      ["HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n"],
      /^HTTP\/1.1 304 .*Content-Length: 9/s,
    ],
    [
      "20 kB of headers",
      "GET / HTTP/1.1",
      [`HTTP/1.1 204 OK\r\nX-A: ${"a".repeat(20_000)}\r\n\r\n`],
      /^HTTP\/1.1 204 .*X-A: a{20000}\r/s,
    ],
    ["a reason outside ASCII", "GET / HTTP/1.1", [OK.replace("OK", "Réussi ✓")], /^HTTP\/1.1 200 Réussi ✓\r/],
    ["Trailer with HEAD", "HEAD / HTTP/1.1", [TRAILER], /^HTTP\/1.1 200 OK/],
    [
      "Trailer to HTTP/1.0",
      "GET / HTTP/1.0",
      [`${TRAILER}1\r\na\r\n0\r\nX-Sum: 1\r\n\r\n`],
      /^HTTP\/1.1 200 .*\r\n\r\na$/s,
    ],
    ["what is not HTTP", "GET / HTTP/1.1", ["SSH-2.0\r\n\r\n"], BAD_GATEWAY],
    [
      "an unasked 101",
      "GET / HTTP/1.1",
      ["HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: a\r\n\r\n"],
      BAD_GATEWAY,
    ],
    ["a bare 101", "GET / HTTP/1.1", ["HTTP/1.1 101 OK\r\n\r\n"], BAD_GATEWAY],
    ["two lengths", "GET / HTTP/1.1", [OK.replace("OK", "OK\r\nContent-Length: 3")], BAD_GATEWAY],
    ["a control character in the reason", "GET / HTTP/1.1", [OK.replace("OK", "O\x01K")], BAD_GATEWAY],
  ])("answers as RFC 9110 asks, given %s", async ([, line, parts, due], context) => {
    const url = await inFrontOf(context, async ({ socket }) => {
      for (const part of parts) await setTimeout(20, socket.write(part));
    });
    const socket = connect(Number(new URL(url).port), "127.0.0.1");
    socket.write(`${line}\r\nHost: a\r\nConnection: close\r\n\r\n`);
    expect(await text(socket)).toMatch(due);
  });

  test("answers 502 when the target is away", async (context) => {
    const response = await ask(await inFrontOf(context, await closedUrl()), { method: "POST" }, "{}");
    expect([response.statusCode, await text(response)]).toEqual([
      502,
      expect.stringMatching(/cannot reach.*ECONNREFUSED/),
    ]);
  });
});
