// The mock under a user's spec or overlay.

import { isObject, type Json, type JsonObject } from "../../lib/basics/json.ts";
import { escapeRegExp } from "../../lib/basics/text.ts";
import type { Contract, Tool } from "../../lib/contract/contract.ts";
import type { Schema } from "../../lib/contract/schema.ts";
import { violations } from "../../lib/contract/validate.ts";
import { sample } from "../../lib/generate/valid.ts";
import { CANNED_TOOLS, type CannedTool } from "../../lib/mock/content/v3.ts";
import { editAnswer } from "../../lib/mock/edits/answers.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { editJson } from "../../lib/mock/edits/replies.ts";
import { withSettings } from "../../lib/mock/edits/requests.ts";
import { TOOL_IDS } from "../../lib/mock/route/accounts.ts";
import { DEFAULT_SETTINGS } from "../../lib/mock/route/settings.ts";
import { serving } from "./routes.ts";

/** The caller's own data, which comes back as it was sent, even if it is invalid. */
const ECHO = "metadata";

/** A value with each required field that it lacks, at any depth. One that lacks none stays the same object. */
function completed<T extends Json>(schema: Schema | undefined, value: T): T {
  if (!schema || violations(schema, value).length === 0) return value;
  if (Array.isArray(value)) return value.map((it) => completed(schema.items, it)) as T;
  if (!isObject(value)) return value;
  const { required = [], properties = {} } = schema;
  const filled: JsonObject = { ...value };
  for (const name of required) if (filled[name] === undefined) filled[name] = sample(properties[name] ?? {});
  return Object.fromEntries(
    Object.entries(filled).map(([name, it]) => [
      name,
      it && name !== ECHO ? completed(properties[name], it) : it,
    ]),
  ) as T;
}

/**
 * A tool for which the mock has no canned content. A question invites it by containing its id, or the question that an
 * overlay gives it.
 */
function fromSchema(
  { id, question, reported, payload, reference, carrier = "output" }: Tool,
  at: number,
): CannedTool {
  const words = [id, question].map(escapeRegExp);
  return {
    invitedBy: new RegExp(words.join("|"), "i"),
    reference: reference === undefined ? undefined : { sourceId: 100 + at, kind: reference, title: id },
    call: reported ? { carrier, payload: payload ? sample(payload) : {} } : undefined,
  };
}

export function questionLimits({ v3, v2 }: Contract): typeof DEFAULT_SETTINGS.questionLimit {
  return {
    v3: v3.request.properties?.question?.["x-length-limit"] ?? DEFAULT_SETTINGS.questionLimit.v3,
    v2: v2.questionLimit,
  };
}

/** Edits that make the mock take the contract's requests, have its tools and routes, and send the fields that it requires. */
export function following(contract: Contract): Edit[] {
  // With the built-in contract, the mock keeps its own validation, as an independent check on the suite's validators.
  if (!contract.builtIn) return [];
  const { tools } = contract.v3;
  return [
    withSettings({
      isValidBody: (api, body) => violations(contract[api].request, body).length === 0,
      tools: Object.fromEntries(
        tools.map((tool, at) => [tool.id, CANNED_TOOLS[tool.id] ?? fromSchema(tool, at)]),
      ),
      questionLimit: questionLimits(contract),
    }),
    serving(contract.routes),
    { account: (it) => (it?.tools === TOOL_IDS ? { ...it, tools: tools.map(({ id }) => id) } : it) },
    editAnswer(({ references, toolCalls }, { api }) => ({
      references: references.map((it) => completed(api && contract[api].reference, it)),
      toolCalls: toolCalls.map((call) => ({
        ...call,
        payload: completed(tools.find(({ id }) => id === call.tool)?.payload, call.payload),
      })),
    })),
    editJson((json, { api, route, reply }) =>
      route === "other"
        ? json
        : completed(api && contract[api].responses.get(reply?.status ?? 0)?.body, json),
    ),
  ];
}
