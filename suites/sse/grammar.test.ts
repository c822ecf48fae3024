import { DefaultChatTransport, readUIMessageStream } from "ai";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { loadContract } from "../../lib/contract/load.ts";
import { allows, streamsFrom } from "../../test/helpers/grammar.ts";
import { madeUp, SCOPE } from "../../test/helpers/made-up.ts";
import { catalogue } from "../catalogue.ts";

const contract = await loadContract();
const { checks } = catalogue({ contract, scope: SCOPE });
// The streams here have random text, and no DOI map.
const onFrames = checks.filter(({ id, topic }) => topic === "sse" && !/deltas|doi-map/.test(id));
const RUNS = { seed: 1, numRuns: 250 };

const OTHERS = { v3: ["data-note", "source-url", "message-metadata", "start-step"], v2: ["data-references"] };
const textOf = (frame) => `data: ${frame.type === "[DONE]" ? frame.type : JSON.stringify(frame)}\n\n`;
const cuts = fc.array(fc.nat(), { maxLength: 8 });

/** The ids of the findings on a stream that arrives cut at these places. */
function findings(api, text, places) {
  const exchange = madeUp({
    api,
    status: 200,
    headers: { "content-type": "text/event-stream" },
    text,
    bodyOnly: true,
  });
  const size = exchange.response.body.length;
  const ends = [...new Set([...places.map((it) => it % size), size])].sort((a, b) => a - b);
  exchange.response.chunks = ends.map((end) => ({ at: 1, end }));
  return onFrames
    .filter((check) => check.api === api)
    .flatMap(({ id, judge }) =>
      judge([exchange]).flatMap(({ breaches }) =>
        breaches.map(({ mistake, path }) => `${id}:${mistake}:${path}`),
      ),
    );
}

const REORDERINGS = {
  dropped: (frames, at) => frames.toSpliced(at, 1),
  repeated: (frames, at, to) => frames.toSpliced(to, 0, frames[at]),
  moved: (frames, at, to) => frames.toSpliced(at, 1).toSpliced(to, 0, frames[at]),
};
const DAMAGE = {
  "cut short": (text) => `${text.slice(0, -3)}\n\n`,
  "without its blank line": (text) => text.slice(0, -1),
  "without its prefix": (text) => text.slice("data: ".length),
  "without its type": (text) => text.replace(/type|DONE/, "kind"),
};

/** A stream of the grammar with one frame changed, and whether the result is still allowed. */
function changed(api, ways) {
  const drawn = [streamsFrom(contract[api], OTHERS[api]), fc.constantFrom(...ways), fc.nat(), fc.nat()];
  return fc.tuple(...drawn.map(fc.noBias)).map(([frames, way, one, other]) => {
    const [at, to] = [one % frames.length, other % (frames.length + 1)];
    const texts = frames.map(textOf);
    if (DAMAGE[way]) return { way, text: texts.with(at, DAMAGE[way](texts[at])).join(""), allowed: false };
    const result = REORDERINGS[way](frames, at, to);
    return { way, text: result.map(textOf).join(""), allowed: allows(contract[api].order, result) };
  });
}

describe.for(["v3", "v2"])("%s", (api) => {
  test("every stream of the grammar passes, wherever it is cut", () => {
    const passes = (frames, places) => {
      expect(findings(api, frames.map(textOf).join(""), places)).toEqual([]);
    };
    fc.assert(fc.property(streamsFrom(contract[api], OTHERS[api]), cuts, passes), RUNS);
  });

  test.for([Object.keys(REORDERINGS), Object.keys(DAMAGE)])(
    "a frame that is %s, or the like, draws a finding unless the grammar allows the result",
    (ways) => {
      let refused = 0;
      const isJudged = ({ text, allowed }, places) => {
        refused += Number(!allowed);
        expect(findings(api, text, places).length === 0).toBe(allowed);
      };
      fc.assert(fc.property(changed(api, ways), cuts, isJudged), RUNS);
      expect(refused).toBeGreaterThan(80);
    },
  );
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

const IS_SEVEN = !(await readerThrows(textOf({ type: "reset-step" })));

test("the reader is that of AI SDK 7 just when one is named", () => {
  expect(IS_SEVEN).toBe(process.env.AI_SDK !== undefined);
});

/** The findings by which the suite says that a reader cannot go on. */
const FATAL =
  /sdk-readable|tool-order|frame-fields|text-blocks:missing:\w+-start|framing:(malformed|missing)/;
const FIELDS =
  "id toolCallId approvalId signature title dynamic transient finishReason inputEncoding providerMetadata toolMetadata messageId messageMetadata __proto__";
const withOddField = fc
  .tuple(
    streamsFrom(contract.v3, OTHERS.v3),
    fc.nat(),
    fc.constantFrom(...FIELDS.split(" ")),
    fc.constantFrom(null, 1, "odd", [], { a: 1 }, { a: {} }, undefined),
  )
  .map(([frames, one, name, value]) => {
    const at = one % frames.length;
    return {
      text: frames
        .with(at, { ...frames[at], [name]: value })
        .map(textOf)
        .join(""),
    };
  });

const withReset = fc.tuple(streamsFrom(contract.v3, OTHERS.v3), fc.noBias(fc.nat())).map(([frames, at]) => ({
  text: frames
    .toSpliced(1 + (at % (frames.length - 2)), 0, { type: "reset-step" })
    .map(textOf)
    .join(""),
}));

const SOURCE = { type: "source", sourceType: "url", id: "1", url: "u" };
const RUNNING = { type: "tool-result", toolCallId: "1", toolName: "t", output: { type: "text", value: "" } };
const withNewField = fc
  .tuple(
    fc.constantFrom(
      ["text-end", "citations"],
      ["finish-step", "runningToolResults"],
      ["finish-step", "lateToolCallIds"],
      ["file", "filename"],
    ),
    fc.constantFrom(
      null,
      "1",
      [],
      ["1"],
      [{}],
      [RUNNING],
      [{ source: SOURCE, startIndex: 0 }],
      [{ source: SOURCE, endIndex: -1 }],
      [{ source: { ...SOURCE, sourceType: "document" } }],
    ),
  )
  .map(([[type, name], value]) => ({
    text: [
      { type: "text-start", id: "1" },
      { type, id: "1", url: "u", mediaType: "m", [name]: value },
    ]
      .map(textOf)
      .join(""),
  }));

test("the suite and the AI SDK's reader agree on which streams it throws on", async () => {
  const seen = { true: 0, false: 0 };
  const whole = streamsFrom(contract.v3, OTHERS.v3).map((frames) => ({ text: frames.map(textOf).join("") }));
  const streams = fc.oneof(
    whole,
    withOddField,
    ...(IS_SEVEN ? [withReset, withNewField] : []),
    ...[REORDERINGS, DAMAGE].map((it) => changed("v3", Object.keys(it))),
  );
  const agrees = async ({ text: drawn, way }) => {
    // In 7 a part stays open after its step. The suite still warns of that, since 6 throws on it.
    const text = IS_SEVEN ? drawn.replaceAll(textOf({ type: "finish-step" }), "") : drawn;
    const [throws, found] = [await readerThrows(text), findings("v3", text, [])];
    seen[throws]++;
    // The reader never sees a line that SSE drops, and goes on to any frame that needed it.
    if (way === "without its prefix") expect(found.join()).toMatch(/framing:unexpected/);
    else
      expect(
        found.some((id) => FATAL.test(id)),
        found.join(),
      ).toBe(throws);
  };
  await fc.assert(fc.asyncProperty(streams, agrees), { ...RUNS, numRuns: IS_SEVEN ? 2000 : 600 });
  expect(Math.min(seen.true, seen.false)).toBeGreaterThan(100);
});
