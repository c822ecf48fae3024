// What a stub, a Prefer header or a recording says to reply, as edits to the mock.

import { dig, entries, isObject, items, type Json, type JsonObject, setAt } from "../../lib/basics/json.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import type { Call } from "../../lib/mock/call.ts";
import type { Content, MockToolCall } from "../../lib/mock/content/answer.ts";
import { editAnswer, setPrompt } from "../../lib/mock/edits/answers.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { errorReply, isErrorCode, rateLimited } from "../../lib/mock/render/errors.ts";
import { type MockReply, textReply } from "../../lib/mock/render/reply.ts";
import { readFields } from "../../lib/mock/route/fields.ts";
import { API } from "../../lib/model/api/apis.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import { citations } from "../../suites/shared/subjects/v3-answer.ts";

/** The status of each documented error, by its code. v3's 400 has a flat code, and also goes by v2's. */
export function errorsOf(contract: Contract, api: Api): Map<string, number> {
  const listed = [...contract[api].responses].flatMap(([status, { codes, body }]) =>
    [...codes, ...(body?.properties?.code?.enum ?? [])].map((code) => [String(code), status] as const),
  );
  return new Map([["invalid_request_body", 400], ["unauthorized", 401], ["rate_limited", 429], ...listed]);
}

/** Gives an error as the API does in the request's lane: a stream declines a question with a frame, and not a status. */
export function failing(code: string, status: number, api: Api): Edit {
  if (code === "content_policy_stop" || (code === "question_too_long" && API[api].stop.hasCode))
    return setPrompt({ refusal: code });
  const replyTo = (call: Call): MockReply => {
    if (code === "unauthorized") return textReply(401, "Unauthorized");
    if (code === "rate_limited") return rateLimited(1);
    if (isErrorCode(code)) return errorReply(code, call);
    const like = errorReply(status === 400 ? "invalid_request_body" : "internal_error", call);
    return { ...like, status, json: setAt(like.json, ["error", "code"], code) };
  };
  return { admitted: (_, call) => replyTo(call) };
}

const asObject = (value: Json | undefined): JsonObject | undefined => (isObject(value) ? value : undefined);

/** The content of a JSON answer of either API, less what comes from tools that are not enabled. */
function contentOf(reply: JsonObject, contract: Contract, enabled: readonly string[]): Content {
  const off = contract.v3.tools.filter(({ id }) => !enabled.includes(id));
  const vendor = asObject(reply.vendor_metadata) ?? {};
  const toolCalls = items(reply.tool_outputs)
    .map((entry, at): MockToolCall => {
      const tool = String(dig(entry, "tool"));
      const { carrier = "output" } = contract.v3.tools.find(({ id }) => id === tool) ?? {};
      return { id: `call-${at + 1}`, tool, payload: dig(entry, "output") ?? null, carrier };
    })
    .filter(({ tool }) => !off.some(({ id }) => id === tool));
  return {
    text: typeof reply.answer === "string" ? reply.answer : "",
    references: items(reply.references ?? vendor.references)
      .filter(isObject)
      .filter(({ kind }) => !off.some(({ reference }) => reference && reference === kind)),
    tools: toolCalls.map(({ tool }) => tool),
    toolCalls,
    suggestions: asObject(reply.suggestions),
    evidenceLevels: asObject(vendor.evidence_levels),
    referenceMap: asObject(dig(vendor, "doi_reference_map", "referenceMap")),
    usage: asObject(vendor.usage),
  };
}

/** The tools that a request lacks for this answer. None, if what is left without them is still a whole answer. */
export function toolsLacking(reply: JsonObject, contract: Contract, call: Call): string[] {
  const { tools: enabled } = readFields(call.api, call.body);
  const { tools } = contract.v3;
  const given = contentOf(reply, contract, enabled);
  const needed = tools.filter(({ id, reference, carrier }) => {
    if (enabled.includes(id)) return false;
    if (carrier === "input" && items(reply.tool_outputs).some((it) => dig(it, "tool") === id)) return true;
    const own = items(reply.references).filter((it) => reference && dig(it, "kind") === reference);
    // A handout must keep a reference, and a citation the one that it names.
    if (own.length > 0 && given.references.length === 0 && !given.text.trim()) return true;
    return own.some((it) =>
      citations(given.text).some(({ ids }) => ids.includes(String(dig(it, "sourceId")))),
    );
  });
  return needed.map(({ id }) => id);
}

/** What the mock makes anew for each answer, or takes from the request. */
const FRESH = /^(thread_id|message_id|workflow_run_id|metadata)$/;
const CONTENT = /^(answer|references|tool_outputs|suggestions|vendor_metadata)$/;

const fieldsBut = (value: Json | undefined, ...left: RegExp[]): JsonObject =>
  Object.fromEntries(entries(value).filter(([name]) => !left.some((it) => it.test(name))));

/** Gives a JSON answer's content in either lane. With `fills`, canned values stand in for those that the contract needs. */
export function answering(reply: JsonObject, contract: Contract, fills: boolean): Edit {
  return {
    // With no tools, the canned answer has only papers as references, and those are all that a stub may borrow.
    ...setPrompt({ tools: [] }),
    ...editAnswer((canned, { api, body }) => {
      const asked = readFields(api, body);
      const content = contentOf(reply, contract, asked.tools);
      const suggestions = content.suggestions ?? (fills ? canned.suggestions : undefined);
      const isBare =
        fills && !reply.references && content.toolCalls.some(({ carrier }) => carrier === "input");
      return {
        ...content,
        suggestions: asked.suggestions ? suggestions : undefined,
        references: isBare ? canned.references.filter(({ kind }) => kind === "paper") : content.references,
      };
    }),
    // The JSON lane also has the fields that no frame carries.
    reply(sent) {
      if (sent.status !== 200 || !isObject(sent.json)) return sent;
      const vendor = asObject(sent.json.vendor_metadata);
      const vendor_metadata = vendor && { ...vendor, ...fieldsBut(reply.vendor_metadata, FRESH) };
      return { ...sent, json: { ...sent.json, ...fieldsBut(reply, FRESH, CONTENT), vendor_metadata } };
    },
  };
}
