import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { serve } from "../../test/helpers/servers.ts";
import { realClock } from "../system/clock.ts";
import { isListed } from "./connection/network.ts";
import { emptyRoom } from "./room.ts";
import { send } from "./send.ts";
import { socketTransport } from "./transport.ts";

const BODY = '{"answer":"Take 1 g."}';

async function sendTo(context, reply, room = emptyRoom()) {
  const url = await serve(context, (_, response) => reply(response));
  const channel = {
    transport: socketTransport({ baseUrl: url, direct: true }),
    clock: realClock,
    timeoutMs: 240_000,
    signal: context.signal,
    now: () => 0,
    room,
  };
  return send(channel, "v3", { url, method: "GET", headers: {} }, {});
}

const coded = (codings, bytes) => (response) =>
  response.writeHead(200, { "content-encoding": codings }).end(bytes);

test.for([
  ["gzip, br", brotliCompressSync(gzipSync(BODY))],
  ["deflate,GZIP", gzipSync(deflateSync(BODY))],
  [["gzip", "gzip"], gzipSync(gzipSync(BODY))],
  ["identity, gzip", gzipSync(BODY)],
  ["none", BODY],
])("the content codings %j are undone", async ([codings, bytes], context) => {
  const { response, ending } = await sendTo(context, coded(codings, bytes));
  expect([ending.kind, response.body.toString()]).toEqual(["complete", BODY]);
});

test.for([
  ["compress", coded("compress", "x"), "garbled", /does not read compress/],
  ["bad zstd", coded("zstd", "plain\0text, and long enough to have a header"), "garbled", /invalid zstd/],
  ["four codings", coded("gzip, gzip, gzip, gzip", "x"), "garbled", /more than 3 content codings/],
  ["100 Continue", (it) => it.writeContinue(() => it.end(BODY)), "limit", /100 Continue.*Turn it off/],
  [
    "large headers",
    (it) => it.setHeader("x-big", "a".repeat(17_000)).end(BODY),
    "limit",
    /16 KiB.*--max-http-header-size/,
  ],
])("what cannot be read is named, and is no cut: %s", async ([, reply, kind, detail], context) => {
  expect((await sendTo(context, reply)).ending).toMatchObject({
    kind,
    detail: expect.stringMatching(detail),
  });
});

test("early hints are passed over", async (context) => {
  const hinting = (it) => it.writeEarlyHints({ link: "</a.css>; rel=preload" }, () => it.end(BODY));
  expect((await sendTo(context, hinting)).response.status).toBe(200);
});

test("a delta takes room only for its text, and a full room names the way out", async (context) => {
  const room = { ...emptyRoom(), content: 300 };
  const stream = (it) => it.end('data: {"type":"text-delta","id":"a","delta":"ab"}\n\n'.repeat(100));
  expect([(await sendTo(context, stream, room)).ending.kind, room.content]).toEqual(["complete", 100]);
  expect((await sendTo(context, stream, room)).ending.detail).toMatch(/together passed.*--api or --only/);
});

test.for([
  ["https://10.1.2.3:8443", "localhost, 10.0.0.0/8", true],
  ["https://11.1.2.3", "10.0.0.0/8", false],
  ["http://[fd00::1]", "10.0.0.0/8 fd00::/8", true],
  ["https://staging.example", "0.0.0.0/0", false],
  ["https://10.1.2.3", "10.0.0.0/33,example/8", false],
  ["https://api.staging.example", "other.example, Staging.Example", true],
  ["https://staging.example", "*.staging.example", true],
  ["https://staging.example", ".staging.example:443", true],
  ["https://staging.example:8443", "staging.example:443", false],
  ["https://prestaging.example", "staging.example", false],
  ["https://staging.example", "*", true],
  ["https://staging.example.", " , ", false],
])("%s is listed in NO_PROXY=%s: %s", ([url, list, expected]) => {
  expect(isListed(url, list)).toBe(expected);
});
