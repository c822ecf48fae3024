import { dig, items, type JsonObject, setAt } from "../../lib/basics/json.ts";
import {
  editAnswer,
  editPayload,
  mapReferences,
  setAnswer,
  setInPayload,
} from "../../lib/mock/edits/answers.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { dropFrames, mapFrames } from "../../lib/mock/edits/frames.ts";
import { JSON_LANE, STREAMED, when } from "../../lib/mock/edits/when.ts";
import { type Faults, setInFrames } from "../shared/fault-kit.ts";

const reportCall = (tool: string): Edit =>
  editAnswer(({ toolCalls }) => ({
    toolCalls: [{ id: `call-${tool}`, tool, payload: {}, carrier: "output" }, ...toolCalls],
  }));

const losePayload = setAnswer({ toolCalls: [] });

/** Edits the calculator's calls after the first of a turn. */
const inLaterCalls = (fields: JsonObject): Edit =>
  editPayload("medcalc", (it) => (it.sourceId === undefined ? { ...it, ...fields } : it));

/** Only the payloads of a turn's first tool are trimmed. */
const secondToolLeaks = editAnswer(({ toolCalls }) => ({
  toolCalls: toolCalls.map((call) =>
    call.tool === toolCalls[0]?.tool
      ? call
      : { ...call, payload: setAt(call.payload, ["notes"], "Internal") ?? null },
  ),
}));

export const v3: Faults["v3"] = {
  "v3.tools.unreported": {
    "retrieve-streamed": when(STREAMED, reportCall("retrieve")),
    "drug-in-tool-outputs": when({ ...JSON_LANE, uses: "drug" }, reportCall("drug")),
  },
  "v3.tools.delivers.drug": {
    "drug-without-title": mapReferences((it) => (it.kind === "drug" ? { ...it, title: undefined } : it)),
  },
  "v3.tools.delivers.medcalc": {
    "calculator-output-not-streamed": dropFrames("tool-output-available"),
    "second-calculator-output-lost": mapFrames("tool-output-available", (frame) =>
      dig(frame, "output", "calcId") === "has-bled" ? [] : frame,
    ),
    "calculator-lost-in-json-lane": when({ ...JSON_LANE, uses: "medcalc" }, losePayload),
  },
  "v3.tools.delivers.patientHandout": {
    "handout-lost-in-stream": when({ ...STREAMED, uses: "patientHandout" }, losePayload),
  },
  "v3.tools.delivers.priorAuth": {
    "letter-lost-in-json-lane": when({ ...JSON_LANE, uses: "priorAuth" }, losePayload),
  },
  "v3.payloads.trimmed": {
    "calculator-leaks-formula": setInPayload("medcalc", { formula: "C+H+A2" }),
    "calculator-input-leaks-unit": when(
      STREAMED,
      editPayload("medcalc", (it) => setAt(it, ["inputs", 1, "unit"], "years")),
    ),
    "second-tool-leaks-in-json": when(JSON_LANE, secondToolLeaks),
    "second-tool-leaks-in-stream": when(STREAMED, secondToolLeaks),
    "handout-leaks-in-json-lane": when(
      JSON_LANE,
      setInPayload("patientHandout", { prompt: "Write kindly." }),
    ),
    "letter-leaks-in-input-deltas": mapFrames("tool-input-available", (frame) => {
      const { toolCallId, toolName } = frame;
      const deltas = ['{"notes":"Internal', '"}'].map((inputTextDelta) => ({
        type: "tool-input-delta",
        toolCallId,
        inputTextDelta,
      }));
      return toolName === "priorAuth"
        ? [{ type: "tool-input-start", toolCallId, toolName }, ...deltas, frame]
        : frame;
    }),
    "second-calculator-call-untrimmed": inLaterCalls({ formula: "H+A+S" }),
    "letter-has-language": setInPayload("priorAuth", { language: "en" }),
    "leak-on-reconnect": when(
      { route: "resume" },
      setInFrames("tool-output-available", ["output", "formula"], "C+H"),
    ),
    "leak-on-follow-up": when({ followUp: true }, setInPayload("medcalc", { _trace: null })),
  },
  "v3.payloads.no-copy": {
    "untrimmed-copy-in-provider-metadata": mapFrames("tool-output-available", (frame) => ({
      ...frame,
      providerMetadata: { vera: { raw: setAt(frame.output, ["formula"], "C+H+A2") } },
    })),
  },
  "v3.payloads.schema": {
    "unknown-calculator-without-id": editPayload("medcalc", (it) => ({
      ...it,
      calcId: it.calcId ?? undefined,
    })),
    "calculator-without-id": setInPayload("medcalc", { calcId: undefined }),
    "calculator-input-is-number": editPayload("medcalc", (it) => setAt(it, ["inputs", 0, "value"], 78)),
    "letter-without-content": when(STREAMED, setInPayload("priorAuth", { content: undefined })),
    "handout-as-text": editPayload("patientHandout", (it) => JSON.stringify(it)),
  },
  "v3.payloads.not-blank": {
    "blank-handout": setInPayload("patientHandout", { content: " " }),
  },
  "v3.payloads.once": {
    "duplicate-ids-run-twice": editAnswer(({ toolCalls }, { body }) => ({
      toolCalls: items(dig(body, "tools")).flatMap((id, at) =>
        toolCalls.filter(({ tool }) => tool === id).map((call) => ({ ...call, id: `call-${at}` })),
      ),
    })),
  },
  "v3.payloads.source-id": {
    "calculator-points-at-paper": setInPayload("medcalc", { sourceId: 1 }),
  },
  "v3.payloads.no-text": {
    "text-beside-handout": when({ uses: "patientHandout" }, setAnswer({ text: "Here is the handout." })),
    "text-beside-json-letter": when({ ...JSON_LANE, uses: "priorAuth" }, setAnswer({ text: "Done." })),
  },
  "v3.payloads.references": {
    "letter-without-references": when({ uses: "priorAuth" }, setAnswer({ references: [] })),
  },
};
