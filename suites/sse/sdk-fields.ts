// What the reader of AI SDK 6 or 7 throws on within one frame, beyond what other checks report. A property test compares this
// with the real readers.

import type { Operation } from "../../lib/contract/contract.ts";
import type { Schema } from "../../lib/contract/schema.ts";
import type { Problem } from "../../lib/contract/validate.ts";
import type { Breach } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import { DONE, type Frame } from "../../lib/model/runs/exchange.ts";
import { isDelta } from "../../lib/wire/deltas.ts";
import { breachesOf } from "../shared/subjects/fields.ts";
import { frameSchema } from "./framing.ts";

/** `reset-step` is newer too, but a server on the SDK's workflows cannot avoid it. */
const NEWER_TYPES = ["tool-approval-response", "reasoning-file", "custom", "steering-message"];

const [TEXT, INDEX]: [Schema, Schema] = [{ type: "string" }, { type: "integer", minimum: 0 }];

function source(sourceType: string, ...fields: string[]): Schema {
  const texts = Object.fromEntries(["id", "title", ...fields].map((name) => [name, TEXT]));
  return {
    type: "object",
    additionalProperties: true,
    required: ["type", "sourceType", "id", ...fields],
    properties: { ...texts, type: { enum: ["source"] }, sourceType: { enum: [sourceType] } },
  };
}

const CITATION: Schema = {
  type: "object",
  required: ["source"],
  properties: {
    source: { anyOf: [source("url", "url"), source("document", "mediaType", "title")] },
    startIndex: INDEX,
    endIndex: INDEX,
    citedText: TEXT,
  },
};

/** The fields that Vera's documents leave open and the reader does not. */
const FIELDS: Schema = {
  additionalProperties: true,
  properties: {
    finishReason: { enum: ["stop", "length", "content-filter", "tool-calls", "error", "other"] },
    inputEncoding: { enum: ["json", "text"] },
    providerMetadata: { type: "object", additionalProperties: { type: "object" } },
    toolMetadata: { type: "object" },
    toolCallId: TEXT,
    approvalId: TEXT,
    signature: TEXT,
    citations: { type: "array", items: CITATION },
    runningToolResults: {
      type: "array",
      items: { type: "object", required: ["type", "toolCallId", "toolName", "output"] },
    },
    lateToolCallIds: { type: "array", items: TEXT },
  },
};

/** Its JSON parser refuses these keys at any depth. */
const POISON = /"__proto__"\s*:|"constructor"\s*:\s*\{[^}]*"prototype"\s*:/;

function badField(frame: Frame, operation: Operation): string | undefined {
  const { type = "", data } = frame;
  if (NEWER_TYPES.includes(type)) return "AI SDK 5 and 6 do not know this type";
  if (POISON.test(data)) return "it has a key that changes prototypes";
  if (isDelta(frame) && !data.includes("providerMetadata")) return undefined;
  // The reader ignores a field that is not of the frame's type.
  const { properties = {}, required = [] } = frameSchema(operation, type) ?? {};
  const own = [
    ...Object.keys(properties),
    ...required,
    ...(required.includes("approvalId") ? ["signature"] : []),
  ];
  const isOwn = ({ path }: Problem): boolean => own.includes(path.split("/")[1] ?? "");
  return breachesOf(FIELDS, frame.json, ["invalid"], "", isOwn)[0]?.message;
}

/** The first frame whose fields the reader throws on, if any. */
export function sdkObjections(frames: Frame[], operation: Operation): Breach[] {
  const [first, second] = frames.filter((it) => !isDelta(it) && it.json?.messageMetadata != null);
  const cannotMerge =
    typeof first?.json?.messageMetadata !== "object" &&
    Object.keys(second?.json?.messageMetadata ?? {}).length > 0;
  for (const frame of frames) {
    const merging = frame === second && cannotMerge ? "the earlier messageMetadata is no object" : undefined;
    const why = frame.type === DONE ? undefined : (badField(frame, operation) ?? merging);
    if (!why) continue;
    const type = named(frame.type ?? "");
    return [
      { frame: frame.number, path: type, message: `the AI SDK's reader throws on the ${type} frame: ${why}` },
    ];
  }
  return [];
}
