import { apiOf } from "../lib/model/apis.ts";
import type { Api } from "../lib/model/terms.ts";
import { APIS } from "../lib/model/terms.ts";
import type { Context, Probe } from "../lib/run/probe.ts";
import { sending } from "../lib/run/probe.ts";
import { Slots } from "../lib/run/slots.ts";
import { contexts } from "./v2/answers/ask.ts";
import { richMetadata, withFragileMetadata } from "./v2/bodies.ts";
import { plainBody } from "./v3/bodies.ts";
import { rejections } from "./v3/threads/seeded.ts";
import { CLIENT_HEADERS, GZIP } from "./walks/settings.ts";
import type { Reconnect, Step } from "./walks/steps.ts";
import { walking } from "./walks/walking.ts";

// The smoke profile: five answers, one to spare, and the free requests that catch the most.

/** By their labels. `npm run bench:smoke` chooses them from the fault matrix, and prints this table. */
export const SMOKE_CASES: Record<Api, string[]> = {
  v3: [
    '/tools/2 as "retrieve"',
    "no body",
    '/country as "US"',
    '/thread_id as ""',
    'a valid body with question "?", stream false, suggestions false, tools ["drug","drug"]',
    "no key header",
    "a preflight from http://localhost:3000",
    "the unknown field /user",
    "/question as 1",
    "the body as an array",
    "/suggestions as 1",
    "the key in the other letter case",
    '/tools/0 as "DRUG"',
    '/tools/0 as "constructor"',
    '/tools/0 as " drug"',
  ],
  v2: [
    "the key in the other letter case",
    "a question of 200001 characters, JSON lane",
    "no body",
    "no key header",
    "/question as 1",
    "the body as an array",
    '/metadata/type as ""',
    "/metadata as null",
    "/stream as 0",
    "/context as 1",
    "long values in metadata, with an over-long question",
  ],
};

const reconnects = (["the owner", "nobody", "another partner"] as const).map(
  (as): Reconnect => ({ do: "reconnect", as }),
);

function walks(context: Context): Probe[] {
  const { tools } = context.contract.v3;
  const ids = tools.map(({ id }) => id);
  const textual = tools.filter((tool) => !tool.mayReplaceText).map(({ id }) => id);
  const written = tools.filter(({ carrier }) => carrier === "input").map(({ id }) => id);
  const v3: Step[] = [
    {
      do: "ask",
      lane: "streamed",
      invites: [...new Set([...textual, ...ids])],
      fields: { tools: textual, suggestions: true, country: "fr" },
      headers: { ...GZIP, ...CLIENT_HEADERS[1] },
      during: [{ do: "interrupt", lane: "streamed" }, ...reconnects],
    },
    { do: "stranger", lane: "streamed" },
    ...rejections(context).filter(({ lane, purpose }) => lane === "streamed" && purpose !== "too-long"),
    { do: "ask", lane: "json", invites: ids, recalls: true, pasted: true, headers: CLIENT_HEADERS[2] },
    {
      do: "ask",
      lane: "streamed",
      invites: written.slice(0, 1),
      fields: { tools: written.slice(0, 1), suggestions: false },
    },
  ];
  const { turns, summary } = contexts(context, "smoke");
  const v2: Step[] = [
    {
      do: "ask",
      lane: "streamed",
      about: "context as a string",
      recalls: true,
      fields: { context: summary },
      headers: CLIENT_HEADERS[1],
      during: reconnects,
    },
    {
      do: "ask",
      lane: "json",
      about: "context as turns",
      recalls: true,
      pasted: true,
      fields: { context: turns },
      headers: CLIENT_HEADERS[2],
    },
  ];
  const base = { metadata: richMetadata(context, context.scope.seed) };
  return [
    walking(context, "v3.smoke.walk", { steps: v3, base: plainBody(context) }),
    walking(context, "v2.smoke.walk", { steps: v2, base, spell: withFragileMetadata }),
  ];
}

/** A 422 is free, but the model may answer after all. So the APIs take turns at the one answer to spare. */
function refusals(context: Context): Probe[] {
  const turns = new Slots(1);
  const bodies = { v3: plainBody(context), v2: { metadata: richMetadata(context, context.scope.seed) } };
  return APIS.map((api) => ({
    id: `${api}.smoke.refusal`,
    needs: ["refusedQuestion"],
    cost: { requests: 1, answers: 0 },
    run: (session) =>
      turns.use(async () => {
        if (session.spareAnswers() < 1) return;
        const body = { ...bodies[api], question: session.credentials.refusedQuestion, stream: false };
        await session.send({
          purpose: "refused",
          label: "the refused question, JSON lane",
          body,
          paid: true,
        });
      }),
  }));
}

/** `others` are the probes whose cases it chooses from. */
export function smokeProbes(context: Context, others: Probe[]): Probe[] {
  const chosen = APIS.map((api) => {
    const cases = others.filter(({ id }) => apiOf(id) === api).flatMap(({ cases = [] }) => cases);
    const sendable = cases.filter(({ key = "main" }) => key === "main" || !context.scope.keyless);
    return sending(
      `${api}.smoke.requests`,
      SMOKE_CASES[api].flatMap((label) => sendable.find((it) => it.label === label) ?? []),
    );
  });
  const tools = context.contract.v3.tools.map(({ id }) => id);
  const body = plainBody(context);
  const keys = [
    sending(
      "v3.smoke.no-access",
      [{ purpose: "no-access", label: "a key without v3", key: "noAccess", body }],
      { needs: ["noAccess"] },
    ),
    sending(
      "v3.smoke.lacking-tool",
      [
        {
          purpose: "lacking-tool",
          label: "a key that lacks a tool",
          key: "noTools",
          body: { ...body, tools },
        },
      ],
      { needs: ["noTools"] },
    ),
  ];
  // After the walks have begun, so that a lax server cannot spend their answers.
  const free = [...chosen, ...keys, ...refusals(context)].map(
    (probe): Probe => ({ ...probe, round: "variations" }),
  );
  return [...walks(context), ...free].map((probe) => ({ ...probe, profile: "smoke" }));
}
