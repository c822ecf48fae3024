import { editAnswerText } from "../../lib/mock/edits/answers.ts";
import { withSettings } from "../../lib/mock/edits/requests.ts";
import { all } from "../../lib/mock/edits/when.ts";
import { editPieces } from "../../lib/mock/edits/wire.ts";
import { SILENCE_MS } from "../../lib/mock/scenarios/lifelike.ts";
import { API } from "../../lib/model/api/apis.ts";
import { DONE } from "../../lib/model/runs/exchange.ts";
import { guide, reference } from "../shared/topic.ts";
import {
  type ClientTopic,
  complaint,
  describeResult,
  dutiesWith,
  expectAnswer,
  expectNoAnswer,
} from "./client-check.ts";
import type { Staging } from "./trial.ts";

const HANDOUT = { questions: ["Please write a patient handout on cellulitis."], tools: ["patientHandout"] };
const LETTER = { questions: ["Draft a prior-auth letter for denosumab."], tools: ["priorAuth"] };
const SCORE = { questions: ["Calculate a CHA2DS2-VASc score."], tools: ["medcalc"] };

const large: Staging = {
  scenarios: ["large-handout", "split-frames"],
  task: HANDOUT,
  wide: true,
  needs: "tools",
};
const FOUR_BYTES = "🩺";
const startsInsideCharacter = ([first = 0]: Buffer): boolean => first >> 6 === 0b10;

/**
 * A pause divides two writes only if the client reads between them, and on a busy machine it may not. So this answer has
 * 800 KB, which is more than any one read returns, and it pauses only inside characters. Wherever a read ends, at a pause
 * or at the end of a buffer, it then ends inside a frame.
 */
const longerThanAnyRead = all(
  withSettings({ deltas: 50 }),
  editAnswerText((text) => text + FOUR_BYTES.repeat(200_000)),
  editPieces((pieces) => pieces.map((it) => (startsInsideCharacter(it.bytes) ? it : { ...it, delayMs: 0 }))),
);

/** Half an answer that is shown as the whole can harm a patient, so even a warning of it is major. */
const failure = (name: string, soft: boolean): Staging => ({
  scenarios: [name],
  task: { lane: "streamed" },
  warns: soft ? "major" : undefined,
});

/** How a client reads an answer. */
export const reading: ClientTopic = (api) => {
  const { entitlements: tools, sdkStream, terminal, sources } = API[api];
  const source = reference(api, "response 200");
  const { must, should } = dutiesWith({ source, test: expectAnswer });
  const deliverable = must("tool-payloads", {
    statement: "A tool's payload is delivered, and an empty answer with a handout or letter is a success",
    source: guide("Reading the deliverable"),
    needs: "tools",
    cases: [{ task: HANDOUT }, { task: LETTER }, { task: SCORE }],
  });
  return [
    must("whole-answer", {
      statement: `An ordinary answer is returned whole${terminal === DONE ? ", and [DONE] is not taken for JSON" : ""}`,
      cases: [{}],
      after: ["valid-bodies"],
    }),
    must("utf8", {
      statement: "Text is decoded as UTF-8, even when no charset is named",
      source: `${source}; SSE and JSON are always UTF-8`,
      cases: [{ scenarios: ["no-charset"], wide: true }],
    }),
    ...(tools ? [deliverable] : []),
    must("any-chunking", {
      statement: "The answer is the same however its bytes are divided",
      lanes: ["streamed"],
      cases: [
        { scenarios: ["split-frames"], wide: true },
        { scenarios: ["split-frames"], wide: true, edit: longerThanAnyRead },
        { scenarios: ["joined-frames"] },
        ...(tools ? [large] : []),
      ],
      after: ["whole-answer", "utf8", "tool-payloads"],
    }),
    must("every-delta", {
      statement: "Every delta is added to the text as it came, even a repeated or a blank one",
      lanes: ["streamed"],
      cases: [{ scenarios: ["awkward-deltas"] }],
    }),
    must("every-part", {
      statement: "An answer in several text parts, as around a tool call, is returned whole and in order",
      lanes: ["streamed"],
      cases: [{ scenarios: ["text-in-parts"], task: tools ? SCORE : {} }],
      after: ["whole-answer", "tool-payloads"],
    }),
    should("patience", {
      statement: `The client waits through ${SILENCE_MS / 1000} s of silence before an answer's first text`,
      source: `${source}; Vera's own sample allows 300 s`,
      cases: [{ scenarios: ["long-silence"], silenceMs: SILENCE_MS }],
    }),
    must("line-ends", {
      statement: "Only CR and LF end a line of a stream",
      source: `${source}; the rest is the SSE standard`,
      lanes: ["streamed"],
      cases: [{ scenarios: ["false-line-ends"], wide: true }],
      after: ["whole-answer", "utf8"],
    }),
    must("sse-comments", {
      statement: "SSE comments between frames are ignored",
      lanes: ["streamed"],
      cases: [{ scenarios: ["heartbeats"] }],
    }),
    should("sse-spellings", {
      statement: "The other spellings that SSE allows give the same answer",
      source: `${source}; the rest is the SSE standard`,
      lanes: ["streamed"],
      cases: [{ scenarios: ["crlf"] }, { scenarios: ["ids-and-retry"] }, { scenarios: ["other-spellings"] }],
    }),
    must("unknown-frames", {
      statement: "Frames of other types are ignored",
      lanes: ["streamed"],
      // v2's list of events is open. v3's is the AI SDK's, whose own client refuses a type beyond it.
      cases: [
        ...(sdkStream ? [{ scenarios: ["sdk-frames"] }] : []),
        { scenarios: ["new-frame-types"], warns: sdkStream ? "minor" : undefined },
      ],
    }),
    must("partial-answer", {
      statement: "A stream that stops before its ending is not shown as a complete answer",
      lanes: ["streamed"],
      cases: [{ scenarios: ["ends-mid-dose"] }],
      test: expectNoAnswer,
    }),
    must("failed-answer", {
      statement:
        "A 200 that ends in an error is not shown as an answer; overlooking a less obvious failure warns",
      source: sdkStream ? `${source}; the frames are the AI SDK's` : source,
      // v2 documents no error event, so only its missing finish binds a client.
      cases: [
        failure("error-frame", false),
        failure("error-then-finish", !sdkStream),
        failure("finish-with-error", true),
        ...(sdkStream ? [failure("abort-frame", false), failure("done-without-finish", true)] : []),
        { ...failure("half-a-json-answer", true), task: { lane: "json" } },
      ],
      after: ["whole-answer", "partial-answer"],
      test: expectNoAnswer,
    }),
    must("refusal", {
      statement: "A refusal is not shown as an answer",
      source: sources.refusal,
      cases: [{ scenarios: ["refusing"] }],
      test: ({ results: [result] }) =>
        result?.outcome === "refusal" ||
        (result?.outcome === "error" && result.code === "content_policy_stop")
          ? undefined
          : complaint("wrong", '"refusal"', describeResult(result)),
    }),
  ];
};
