import { deriveSeed, draw } from "../../lib/generate/seed.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import type { Outgoing } from "../../lib/run/probe.ts";
import type { Unwritten } from "../shared/requests/delivery.ts";
import {
  BODIES,
  expectRejection,
  firstAndVariations,
  type InvalidBodyRule,
  mistakenBodies,
  randomMistakes,
} from "../shared/requests/invalid-bodies.ts";
import { repliesTo } from "../shared/subjects/reply.ts";
import { guide, must, reference, type Section, type Topic } from "../shared/topic.ts";
import { v2Accepted, v3Accepted } from "./accepted.ts";
import { keyTwice } from "./key-twice.ts";

export const NO_BODY: Outgoing = { purpose: "unparsable", label: "no body" };

/** The rules that only one API has. */
const OWN_RULES: Record<Api, InvalidBodyRule[]> = {
  v3: [
    {
      id: "v3.body.unknown-field",
      statement: "Any unknown field gets 400, whatever its name or value",
      source: reference("v3", "response 400"),
      probes: ["v3.ask.plain"],
    },
    {
      id: "v3.body.thread-id",
      statement: "A thread_id that is not a UUID gets 400",
      source: reference("v3", "request field thread_id"),
    },
    {
      id: "v3.body.country",
      statement: "A country outside the documented ones gets 400",
      source: guide("Guideline jurisdiction"),
    },
  ],
  v2: [
    {
      id: "v2.body.metadata",
      statement: "metadata that is absent or not an object gets 400",
      source: reference("v2", "schema ChatRequest"),
    },
    {
      id: "v2.body.metadata-fields",
      statement: "metadata with a required field absent, or any documented field wrong, gets 400",
      source: reference("v2", "schema ChatMetadata"),
    },
    {
      id: "v2.body.context",
      statement: "A context that is neither a string nor a list of valid turns gets 400",
      source: reference("v2", "schema ConversationTurn"),
    },
  ],
};

const invalid: Section = (context, api) =>
  mistakenBodies(context, api, [
    {
      id: `${api}.body.not-object`,
      statement: "A body that is JSON but not an object gets 400",
      source: reference(api, "request body"),
    },
    {
      id: `${api}.body.question`,
      statement: "A question that is absent, empty or not a string gets 400",
      source: reference(api, "request field question"),
    },
    ...OWN_RULES[api],
    {
      id: `${api}.body.field-types`,
      statement:
        "Any other field with a wrong type or value gets 400, including null and values that could be coerced",
      source: reference(api, "request body"),
    },
  ]);

export const SPOILERS = {
  "JSON cut short": (text) => text.slice(0, -1),
  "JSON with a trailing comma": (text) => `${text.slice(0, -1)},}`,
  // A parser that reads one value, or one line, passes the first. One that looks for the last brace passes the second.
  "JSON with a brace after its end": (text) => `${text}\n}`,
  "JSON with a word after its end": (text) => `${text} x`,
} satisfies Record<string, (text: string) => string>;

/** Bodies that are no JSON at all, made from a valid one. */
const unparsable: Section = (context, api) => {
  const id = `${api}.body.not-json` as const;
  const requests = (seed?: number): Unwritten[] => [
    ...Object.entries(SPOILERS).map(([label, spoil], way): Unwritten => {
      const { base, twins } = BODIES[api];
      const body = seed === undefined ? base(context) : draw(twins(context), deriveSeed(seed, label));
      return { purpose: "unparsable", label, body, spoil, way };
    }),
    NO_BODY,
  ];
  return [
    must(id, {
      impact: "minor",
      statement: "A body that is absent or not JSON gets 400",
      source: reference(api, "response 400"),
      probes: [`${id}*`],
      over: repliesTo("unparsable"),
      cases: [
        { name: "no body", is: ({ exchange }) => !exchange.request.body },
        { name: "broken JSON", is: ({ exchange }) => exchange.request.body },
      ],
      test: expectRejection,
    }),
    ...firstAndVariations(context, id, requests),
  ];
};

export const strictBodies: Topic = {
  v3: [v3Accepted],
  v2: [v2Accepted],
  both: [invalid, randomMistakes, unparsable, keyTwice],
};
