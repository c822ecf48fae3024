import { DefaultChatTransport, readUIMessageStream } from "ai";
import fc from "fast-check";
import { expect, test } from "vitest";
import { loadContract } from "../../lib/contract/load.ts";
import { madeUp, SCOPE } from "../../test/helpers/made-up.ts";
import { catalogue } from "../catalogue.ts";

const context = { contract: await loadContract(), scope: SCOPE };
const checks = catalogue(context).checks.filter(({ id }) => /^v3\.(stream|http\.no-server-error)/.test(id));

const id = fc.constantFrom("a", "b");
const frame = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields });
const call = { toolCallId: id };
const named = { ...call, toolName: fc.constant("medcalc") };
const [words, object] = [fc.constant("Rest."), fc.constant({})];

const sound = fc.oneof(
  ...["text", "reasoning"].flatMap((part) => [
    frame(`${part}-start`, { id }),
    frame(`${part}-delta`, { id, delta: words }),
    frame(`${part}-end`, { id }),
  ]),
  ...["start-step", "finish-step", "reset-step"].map((type) => frame(type)),
  frame("tool-input-start", named),
  frame("tool-input-delta", { ...call, inputTextDelta: fc.constant("{") }),
  frame("tool-input-available", { ...named, input: object }),
  frame("tool-input-error", { ...named, input: object, errorText: words }),
  frame("tool-output-available", { ...call, output: object }),
  frame("tool-output-error", { ...call, errorText: words }),
  frame("tool-output-denied", call),
  frame("tool-approval-request", { ...call, approvalId: id }),
  frame("source-url", { sourceId: id, url: words }),
  frame("file", { url: words, mediaType: words }),
  frame("data-note", { data: object }),
  frame("message-metadata", { messageMetadata: object }),
);
const FIELDS =
  "id toolCallId approvalId signature title dynamic transient finishReason inputEncoding providerMetadata toolMetadata messageId __proto__";
const oddField = fc.tuple(
  fc.nat(),
  fc.constantFrom(...FIELDS.split(" ")),
  fc.constantFrom(null, 1, "odd", [], { a: 1 }, { a: {} }, undefined),
);

/** Most begin with their parts open, so that a fault far into a stream is not hidden behind an early one. */
const streams = fc
  .tuple(fc.array(sound, { maxLength: 5 }), fc.option(oddField, { freq: 2 }))
  .map(([middle, odd]) => {
    const opening = [
      { type: "start" },
      { type: "text-start", id: "a" },
      { type: "reasoning-start", id: "a" },
      { type: "tool-input-start", toolCallId: "a", toolName: "medcalc" },
    ];
    const frames = [...opening, ...middle, { type: "finish" }];
    const texts = frames.map((it, at) =>
      JSON.stringify(odd && at === odd[0] % frames.length ? { ...it, [odd[1]]: odd[2] } : it),
    );
    return [...texts, "[DONE]"].map((text) => `data: ${text}\n\n`).join("");
  });

async function readerThrows(text) {
  const transport = new DefaultChatTransport({ fetch: async () => new Response(text) });
  try {
    const stream = await transport.sendMessages({ messages: [] });
    for await (const _ of readUIMessageStream({ stream, terminateOnError: true }));
    return false;
  } catch {
    return true;
  }
}

test("whatever the AI SDK's reader throws on draws a finding, and sdk-readable objects to nothing else", async () => {
  const seen = { true: 0, false: 0 };
  const agrees = async (text) => {
    const evidence = [madeUp({ status: 200, text, bodyOnly: true })];
    const objecting = checks.filter((it) => it.judge(evidence).some(({ breaches }) => breaches.length > 0));
    const throws = await readerThrows(text);
    seen[throws]++;
    if (throws) expect(objecting).not.toEqual([]);
    else expect(objecting.map((it) => it.id)).not.toContain("v3.stream.sdk-readable");
  };
  await fc.assert(fc.asyncProperty(streams, agrees), { seed: 1, numRuns: 400 });
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(60);
});
