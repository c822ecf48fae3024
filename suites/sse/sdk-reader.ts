// Finds what the AI SDK 6 stream reader would throw on, beyond what other checks report. A property test compares this
// with the real reader.

import type { Operation } from "../../lib/contract/contract.ts";
import type { Schema } from "../../lib/contract/schema.ts";
import type { Breach } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import { DONE, type Frame } from "../../lib/model/runs/exchange.ts";
import { isDelta } from "../../lib/wire/deltas.ts";
import { breachesOf } from "../shared/subjects/reply.ts";
import { frameSchema } from "./framing.ts";

const NEWER_TYPES = ["reset-step", "tool-approval-response", "reasoning-file", "custom", "steering-message"];

/** The fields that Vera's documents leave open and the reader does not. */
const FIELDS: Schema = {
  additionalProperties: true,
  properties: {
    finishReason: { enum: ["stop", "length", "content-filter", "tool-calls", "error", "other"] },
    inputEncoding: { enum: ["json", "text"] },
    providerMetadata: { type: "object", additionalProperties: { type: "object" } },
    toolMetadata: { type: "object" },
    toolCallId: { type: "string" },
    approvalId: { type: "string" },
    signature: { type: "string" },
  },
};

/** Its JSON parser refuses these keys at any depth. */
const POISON = /"__proto__"\s*:|"constructor"\s*:\s*\{[^}]*"prototype"\s*:/;

function badField(frame: Frame, operation: Operation): string | undefined {
  const { type = "", data } = frame;
  if (NEWER_TYPES.includes(type)) return "AI SDK 5 and 6 do not know this type";
  if (POISON.test(data)) return "it has a key that changes prototypes";
  if (isDelta(frame) && !data.includes("providerMetadata")) return undefined;
  const own = frameSchema(operation, type)?.properties;
  return breachesOf(
    FIELDS,
    frame.json,
    ["invalid"],
    "",
    ({ path }) => !own || (path.split("/")[1] ?? "") in own,
  )[0]?.message;
}

/** The first frame that the reader throws on. */
export function sdkObjection(frames: Frame[], operation: Operation): Breach | undefined {
  // Vera's own example has no text-start at all, which the check on text blocks reports.
  const startsText = frames.some(({ type }) => type === "text-start");
  const [open, drafts, calls] = [new Set<string>(), new Set<unknown>(), new Set<unknown>()];
  const badOrder = ({ type = "", json = {} }: Frame): string | undefined => {
    const [, part, stage] = /^(text|reasoning)-(start|delta|end)$/.exec(type) ?? [];
    const id = `${part} ${JSON.stringify(json.id)}`;
    if (stage === "start") open.add(id);
    else if (part && !open.has(id) && (startsText || type !== "text-delta"))
      return `no ${part} part of its id is open; finish-step closes them all`;
    if (stage === "end") open.delete(id);
    if (type === "finish-step") open.clear();
    if (type === "tool-input-start") drafts.add(json.toolCallId);
    if (type === "tool-input-delta" && !drafts.has(json.toolCallId))
      return "no tool-input-start has its toolCallId";
    if (type.startsWith("tool-input")) calls.add(json.toolCallId);
    return type === "tool-approval-request" && !calls.has(json.toolCallId)
      ? "no earlier call has its toolCallId"
      : undefined;
  };
  for (const frame of frames) {
    const why = frame.type === DONE ? undefined : (badField(frame, operation) ?? badOrder(frame));
    if (!why) continue;
    const type = named(frame.type ?? "");
    return { frame: frame.number, path: type, message: `the AI SDK's reader throws on ${type}: ${why}` };
  }
  return undefined;
}
