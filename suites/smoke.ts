// The smoke profile: five answers, one to spare, and the free requests that catch the most.

import { type Json, type JsonObject, type Path, setAt } from "../lib/basics/json.ts";
import { violations } from "../lib/contract/validate.ts";
import { APIS, type Api, type KeyRole, type Lane } from "../lib/model/api/terms.ts";
import type { Rule } from "../lib/model/runs/exchange.ts";
import { type ApiProbe, type Context, type Outgoing, sending } from "../lib/run/probe.ts";
import { keyRequest } from "./access/index.ts";
import { refusedRequest } from "./error-envelopes/refusal.ts";
import { LOCAL_ORIGIN, preflight } from "./http/headers.ts";
import { overLongRequest } from "./limits/index.ts";
import {
  contexts,
  freeBody,
  plainBody,
  richMetadata,
  withFragileMetadata,
} from "./shared/requests/bodies.ts";
import { delivered, ESCAPED, IN_CHUNKS } from "./shared/requests/delivery.ts";
import { invalidRequest } from "./shared/requests/invalid-bodies.ts";
import { rejections } from "./shared/walks/seeded.ts";
import { CLIENT_HEADERS, GZIP } from "./shared/walks/settings.ts";
import { ask, reconnect, type Step } from "./shared/walks/steps.ts";
import { walking } from "./shared/walks/walking.ts";
import { freeVariations, validRequest } from "./strict-bodies/accepted.ts";
import { NO_BODY, SPOILERS } from "./strict-bodies/index.ts";

/** A mistake with the lane to send it in, and any other fields that it needs around it. */
type Mistaken = [rule: Rule, path: Path, value: Json, lane: Lane, around?: JsonObject];

/** A value that a newer spec allows is no mistake any more, and is not sent. */
function mistakes(api: Api, { contract }: Context, base: JsonObject, list: Mistaken[]): Outgoing[] {
  return list.flatMap(([rule, path, value, lane, around]) => {
    const twin = { ...base, ...(lane === "json" && { stream: false }) };
    const body = setAt({ ...twin, ...around }, path, value) ?? null;
    if (violations(contract[api].request, body).length === 0) return [];
    return invalidRequest(api, { body, mistake: { rule, path, value } }, twin);
  });
}

function withBraceAfter(body: JsonObject): Outgoing {
  const label = "JSON with a brace after its end";
  return delivered({ purpose: "unparsable", label, body, spoil: SPOILERS[label] });
}

/** `npm run bench:smoke` chooses them from the fault matrix. */
export const SMOKE_REQUESTS: Record<Api, (context: Context) => Outgoing[]> = {
  v3(context) {
    const body = freeBody(context);
    const twice = context.contract.v3.tools.slice(0, 1).flatMap(({ id }) => [id, id]);
    const country = context.contract.v3.request.properties?.country?.enum?.at(-1);
    return [
      ...mistakes("v3", context, body, [
        ["value", ["tools", 2], "retrieve", "streamed", { tools: twice }],
        ["value", ["country"], "US", "json"],
        ["value", ["thread_id"], "", "streamed"],
        ["type", ["question"], 1, "json"],
        ["type", [], [plainBody(context, "v3")], "streamed"],
        ["type", ["suggestions"], 1, "streamed"],
        ["value", ["tools", 0], "DRUG", "json", { tools: [] }],
        ["value", ["tools", 0], "constructor", "json", { tools: [] }],
        ["value", ["tools", 0], " drug", "streamed", { tools: [] }],
      ]),
      ...mistakes("v3", context, body, [["unknown-field", ["metadata"], null, "json"]]).map((it) =>
        delivered(it, { ...ESCAPED, ...IN_CHUNKS }),
      ),
      NO_BODY,
      withBraceAfter(body),
      {
        ...validRequest({ ...body, question: "?", stream: false, suggestions: false, tools: twice, country }),
        headers: { ...CLIENT_HEADERS[1], ...IN_CHUNKS.headers },
      },
      preflight(LOCAL_ORIGIN),
      keyRequest("none", body),
      keyRequest("recased", body),
    ];
  },
  v2(context) {
    const body = plainBody(context, "v2");
    return [
      ...mistakes("v2", context, body, [
        ["type", ["question"], 1, "json"],
        ["type", [], [body], "streamed"],
        ["value", ["metadata", "type"], "", "json"],
        ["type", ["metadata"], null, "json"],
        ["type", ["stream"], 0, "streamed"],
        ["type", ["context"], 1, "streamed"],
      ]),
      withBraceAfter(body),
      overLongRequest(context, "json"),
      { ...freeVariations(context).longValues, headers: { ...CLIENT_HEADERS[2], ...IN_CHUNKS.headers } },
      keyRequest("none", body),
      keyRequest("recased", body),
    ];
  },
};

const reconnects = (["the owner", "nobody", "another partner"] as const).map(reconnect);

function walks(context: Context): ApiProbe[] {
  const { tools } = context.contract.v3;
  const ids = tools.map(({ id }) => id);
  const textual = tools.filter((tool) => !tool.mayReplaceText).map(({ id }) => id);
  const written = tools.filter(({ carrier }) => carrier === "input").map(({ id }) => id);
  const v3: Step[] = [
    ask("streamed", {
      invites: [...new Set([...textual, ...ids])],
      fields: { tools: [...textual, ...textual], suggestions: true, country: "fr" },
      headers: { ...GZIP, ...CLIENT_HEADERS[1] },
      during: [{ do: "interrupt", lane: "streamed" }, ...reconnects],
    }),
    { do: "stranger", lane: "streamed" },
    ...rejections(context).filter(({ lane, purpose }) => lane === "streamed" && purpose !== "too-long"),
    ask("json", { invites: ids, recalls: true, pasted: true, headers: CLIENT_HEADERS[2] }),
    ask("streamed", {
      invites: written.slice(0, 1),
      fields: { tools: written.slice(0, 1), suggestions: false },
    }),
  ];
  const { turns, summary } = contexts(context, "smoke");
  const v2: Step[] = [
    ask("streamed", {
      about: "context as a string",
      recalls: true,
      fields: { context: summary },
      headers: { ...GZIP, ...CLIENT_HEADERS[1] },
      during: reconnects,
    }),
    ask("json", {
      about: "context as turns",
      recalls: true,
      pasted: true,
      fields: { context: turns },
      headers: CLIENT_HEADERS[2],
    }),
  ];
  const base = { metadata: richMetadata(context, context.scope.seed) };
  return [
    { api: "v3", ...walking(context, "v3.smoke.walk", { steps: v3 }) },
    { api: "v2", ...walking(context, "v2.smoke.walk", { steps: v2, base, spell: withFragileMetadata }) },
  ];
}

/** The APIs take turns, by the seed, at the one answer to spare. */
function refusals(context: Context): ApiProbe[] {
  return (context.scope.seed % 2 ? APIS : APIS.toReversed()).map((api) => ({
    id: `${api}.smoke.refusal`,
    api,
    needs: ["refusedQuestion"],
    optional: true,
    cost: { requests: 1, answers: 1 },
    run: async (session) => void (await session.send(refusedRequest(context, session, "json"))),
  }));
}

export function smokeProbes(context: Context): ApiProbe[] {
  const isSendable = ({ key = "main" }: Outgoing): boolean => key === "main" || !context.scope.keyless;
  const chosen = APIS.map((api) => ({
    api,
    ...sending(`${api}.smoke.requests`, SMOKE_REQUESTS[api](context).filter(isSendable)),
  }));
  const tools = context.contract.v3.tools.map(({ id }) => id);
  const body = plainBody(context, "v3");
  const withKey = (
    purpose: "no-access" | "lacking-tool",
    key: KeyRole,
    label: string,
    fields?: JsonObject,
  ): ApiProbe => ({
    api: "v3",
    ...sending(`v3.smoke.${purpose}`, [{ purpose, label, key, body: { ...body, ...fields } }]),
    needs: [key],
  });
  const keys = [
    withKey("no-access", "noAccess", "a key without v3"),
    withKey("lacking-tool", "noTools", "a key that lacks a tool", { tools }),
  ];
  // After the walks have begun, so that a lax server cannot spend their answers.
  const free = [...chosen, ...keys, ...refusals(context)].map(
    (probe): ApiProbe => ({ ...probe, round: "variations" }),
  );
  return [...walks(context), ...free].map((probe) => ({ ...probe, profile: "smoke" }));
}
