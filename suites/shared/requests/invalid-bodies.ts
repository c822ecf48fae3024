// Sends bodies with exactly one mistake, generated from the spec, and checks that each gets 400.

import type fc from "fast-check";
import {
  dig,
  entries,
  isObject,
  type Json,
  type JsonObject,
  type Path,
  parseJson,
  pointer,
  setAt,
} from "../../../lib/basics/json.ts";
import { memoize } from "../../../lib/basics/memoize.ts";
import {
  describeMistake,
  type InvalidCase,
  invalidCases,
  invalidEdges,
  withMistake,
} from "../../../lib/generate/mistakes.ts";
import { deriveSeed, draw, drawMany } from "../../../lib/generate/seed.ts";
import { strangeName, validBodies } from "../../../lib/generate/valid.ts";
import { API } from "../../../lib/model/api/apis.ts";
import type { MistakeId, ProbeId } from "../../../lib/model/api/ids.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import type { Case, DeclaredCheck, Evidence } from "../../../lib/model/checks/check.ts";
import { type Outcome, unseen } from "../../../lib/model/checks/outcome.ts";
import type { Mistake, Rule } from "../../../lib/model/runs/exchange.ts";
import type { Context, Outgoing, Probe } from "../../../lib/run/probe.ts";
import { errorCode } from "../../../lib/wire/read.ts";
import { gotThrough, letThrough, mismatch, type Reply, repliesTo, withVariant } from "../subjects/reply.ts";
import { must, type Section, type TopicItems } from "../topic.ts";
import { freeBody, plainBody, randomFreeBodies } from "./bodies.ts";
import { deliveryTraits, type Unwritten } from "./delivery.ts";
import { searching } from "./searching.ts";

/** A check on one kind of mistake. Its `probes` are those beside the generated ones. */
export type InvalidBodyRule = Pick<DeclaredCheck, "statement" | "source"> & {
  id: MistakeId;
  probes?: ProbeId[];
};

interface ValidBodies {
  /** The smallest valid body. Each known edge is found in this, and sent in a random body. */
  base(context: Context): JsonObject;
  /** The probe that sends it, in both lanes. */
  baseProbe: ProbeId;
  /** Random valid bodies, to make random mistakes in. */
  twins(context: Context): fc.Arbitrary<JsonObject>;
  /** The check that owns a mistake, if it is one that only this API has. */
  ownerOf(mistake: Omit<Mistake, "value">): MistakeId | undefined;
}

export const BODIES: Record<Api, ValidBodies> = {
  v3: {
    base: freeBody,
    baseProbe: "v3.body.accepted",
    twins: randomFreeBodies,
    ownerOf({ rule, path }) {
      if (rule === "unknown-field") return "v3.body.unknown-field";
      if (path[0] === "thread_id" && rule === "value") return "v3.body.thread-id";
      if (path[0] === "country" && rule === "value") return "v3.body.country";
      return path[0] === "tools" && path.length > 1 ? "v3.tools.unknown-id" : undefined;
    },
  },
  v2: {
    base: (context) => plainBody(context, "v2"),
    baseProbe: "v2.ask.plain",
    twins: ({ contract }) => validBodies(contract.v2.request),
    ownerOf({ path }) {
      if (path[0] === "metadata") return path.length === 1 ? "v2.body.metadata" : "v2.body.metadata-fields";
      return path[0] === "context" ? "v2.body.context" : undefined;
    },
  },
};

function ownerOf(api: Api, mistake: Omit<Mistake, "value">): MistakeId {
  if (mistake.path.length === 0) return `${api}.body.not-object`;
  if (mistake.path[0] === "question") return `${api}.body.question`;
  return BODIES[api].ownerOf(mistake) ?? `${api}.body.field-types`;
}

const RANDOM_CASES = { free: 6, smoke: 0, standard: 2, full: 60 };

export function invalidRequest(api: Api, { body, mistake }: InvalidCase, twin: JsonObject): Outgoing {
  const { rule, path, random } = mistake;
  const id = path[0] === "tools" && !random && mistake.value;
  return {
    purpose: "invalid",
    label: describeMistake(mistake),
    body,
    mistake: { rule, path, random },
    twin: JSON.stringify(twin),
    tool: rule === "value" && typeof id === "string" ? id : undefined,
    noSuchThread: API[api].threads && dig(body, "thread_id") === twin.thread_id,
  };
}

/**
 * The replies to invalid bodies, each with its mistake's path as its variant. A random field name becomes `*`, so that
 * the path is the same in every run.
 */
const invalidReplies = withVariant(repliesTo("invalid", "echo"), ({ intent }) => {
  const { path = [], random, rule } = intent.mistake ?? {};
  return pointer(random && rule === "unknown-field" ? [...path.slice(0, -1), "*"] : path);
});

const validReplies = repliesTo("valid", "question", "unknown-thread");

function nameOfCase({ rule, path }: Omit<Mistake, "value">): string {
  if (rule === "unknown-field") return "an unknown field";
  const wrong = { required: "absent", type: "of a wrong type", value: "with a wrong value" }[rule];
  return `${pointer(path.map((step) => (typeof step === "number" ? "*" : step))) || "the body"} ${wrong}`;
}

/** A server may enforce one rule of a field and not another, so a finding's path names the rule too. */
const RULE_PREFIXES: Record<Rule, string> = {
  required: "absent ",
  type: "mistyped ",
  value: "",
  "unknown-field": "",
};

function pathOf({ intent: { mistake }, variant, exchange }: Reply): string | undefined {
  if (!mistake && parseJson(exchange.request.body?.replace(/\s+\S+$/, "") ?? "") !== undefined)
    return "bytes after the end";
  return mistake && `${RULE_PREFIXES[mistake.rule]}${variant}`.trim();
}

/**
 * Random mistakes fall in other places with each seed. So one joins the finding of a known edge in the same field,
 * where one of those fared the same.
 */
function findingPath(reply: Reply, evidence: Evidence): string | undefined {
  const isRandom = ({ exchange }: Reply): boolean =>
    exchange.probe === `${exchange.api}.body.random-mistakes`;
  const fieldOf = ({ intent: { mistake } }: Reply): unknown =>
    mistake?.rule === "unknown-field" || mistake?.path[0];
  const alike = (isRandom(reply) ? invalidReplies.in(evidence) : [])
    .filter((it) => !isRandom(it) && it.status === reply.status && fieldOf(it) === fieldOf(reply))
    .map(pathOf);
  return alike.length > 0 && !alike.includes(pathOf(reply)) ? alike[0] : pathOf(reply);
}

/** What a request has that a server could object to: the members of its body, and the way that it was sent. */
function partsOf({ sent, exchange }: Reply, except?: Path[number]): string[] {
  const members = entries(sent).filter(([name]) => name !== except);
  return [...members.map((member) => JSON.stringify(member)), ...deliveryTraits(exchange)];
}

/** The parts that were in a valid request which got 400, and in none that did not. */
const refusedParts = memoize((evidence: Evidence): Set<string> => {
  const valid = validReplies.in(evidence);
  const refused = new Set(valid.filter(({ status }) => status === 400).flatMap((it) => partsOf(it)));
  for (const reply of refused.size > 0 ? valid : [])
    if (reply.status !== 400) for (const part of partsOf(reply)) refused.delete(part);
  return refused;
});

/** Whether the route gave its own error, for a random question or tool, to a body that validation should have stopped. */
function reachedRoute(reply: Reply): boolean {
  const code = errorCode(reply.exchange);
  const isAboutTools = reply.intent.mistake?.path[0] === "tools";
  return (
    gotThrough(reply) || code === "content_policy_stop" || (code === "tool_not_enabled" && !isAboutTools)
  );
}

/** A 400 counts only if nothing but the mistake could have earned it. */
export function expectRejection(reply: Reply, evidence: Evidence): Outcome {
  const { twin, tool, mistake } = reply.intent;
  if (reply.status !== 400) {
    const traits = reply.intent.shrunk ? "" : deliveryTraits(reply.exchange).join(" and ");
    const wrong = mismatch(reply, "400");
    const breach = reachedRoute(reply) ? letThrough(reply, wrong) : wrong;
    const message = breach.message + (traits && `. The body was sent ${traits}`);
    return { ...breach, message, tool, path: findingPath(reply, evidence) };
  }
  const refused = refusedParts(evidence);
  const isRefusedAnyway =
    (refused.size > 0 && partsOf(reply, mistake?.path[0]).some((part) => refused.has(part))) ||
    (twin && evidence.some(({ request, response }) => request.body === twin && response?.status === 400));
  return isRefusedAnyway
    ? unseen("the server also answered 400 to a similar body that was valid")
    : undefined;
}

/** The known edge cases that a run sends. */
function edgeCases(context: Context, api: Api): (InvalidCase & { twin: JsonObject })[] {
  const { contract, scope } = context;
  const base = BODIES[api].base(context);

  const name = draw(strangeName, deriveSeed(scope.seed, `${api}.name`));
  const found = invalidEdges(contract[api].request, base, name);
  const streamed = found.map((edge) => ({ ...edge, twin: base }));
  const json = found.map(({ mistake, body }) => ({
    mistake,
    body: mistake.path[0] === "stream" ? body : (setAt(body, ["stream"], false) ?? null),
    twin: { ...base, stream: false },
  }));
  // The cases alternate between the lanes. The full profile sends each in both.
  const inTurn = streamed.map((it, at) => (at % 2 && json[at]) || it);
  // To save requests, a nested field is always tried as null and as a number, but with only one in four of the other
  // wrong types. As a whole body, `true` shows nothing that a number does not.
  const isSpared = ({ rule, path, value }: Mistake, at: number): boolean =>
    rule === "type" &&
    (path.length > 1
      ? value !== null && typeof value !== "number" && at % 4 !== 0
      : path.length === 0 && value === true);
  return scope.profile === "full"
    ? [...streamed, ...json]
    : inTurn.filter((it, at) => !isSpared(it.mistake, at));
}

/** An edge in a random body. That keeps the edge's lane, and any thread that makes it free. */
function freshBody({ contract }: Context, api: Api, edge: InvalidCase, seed: number): Json {
  const drawn = draw(withMistake(contract[api].request, edge), seed);
  const isSameLane = (dig(drawn, "stream") === false) === (dig(edge.body, "stream") === false);
  const kept = ["thread_id", ...(isSameLane ? [] : ["stream"])].filter(
    (name) => name !== edge.mistake.path[0],
  );
  return isObject(drawn)
    ? kept.reduce((body, name) => setAt(body, [name], dig(edge.body, name)), drawn)
    : drawn;
}

/** The checks and probes on bodies with exactly one mistake. */
export function mistakenBodies(context: Context, api: Api, kinds: InvalidBodyRule[]): TopicItems {
  const edges = edgeCases(context, api);
  const edgesOf = (kind: InvalidBodyRule): typeof edges =>
    edges.filter((it) => ownerOf(api, it.mistake) === kind.id);

  /** Each way to break a rule of this kind: every field that the spec gives it, absent, mistyped or wrong. */
  const casesOf = (kind: InvalidBodyRule): Case<Reply>[] =>
    [...new Set(edgesOf(kind).map((it) => nameOfCase(it.mistake)))].map((name) => ({
      name,
      is: ({ intent }) => intent.mistake && nameOfCase(intent.mistake) === name,
    }));
  const checks = kinds.map((kind) =>
    must(kind.id, {
      statement: kind.statement,
      source: kind.source,
      impact: "minor",
      probes: [
        kind.id,
        `${kind.id}-variations`,
        `${api}.body.random-mistakes`,
        BODIES[api].baseProbe,
        ...(kind.probes ?? []),
      ],
      over: invalidReplies.where(({ intent }) => intent.mistake && ownerOf(api, intent.mistake) === kind.id),
      cases: casesOf(kind),
      test: expectRejection,
    }),
  );
  const probes = kinds.flatMap((kind) => {
    const requests = (seed?: number): Unwritten[] =>
      edgesOf(kind).map((edge, at, all) => {
        const body =
          seed === undefined ? edge.body : freshBody(context, api, edge, deriveSeed(seed, String(at)));
        // A mistake travels the same way in both lanes, so that each profile gives a finding the same id.
        const way = all.findIndex(({ mistake }) => mistake === edge.mistake);
        return { ...invalidRequest(api, { ...edge, body }, edge.twin), way };
      });
    return firstAndVariations(context, kind.id, requests);
  });
  return [...checks, ...probes];
}

export const randomMistakes: Section = (context, api) => [
  searching(context, `${api}.body.random-mistakes`, [], {
    cost: { requests: RANDOM_CASES[context.scope.profile], answers: 0 },
    round: "last",
    endless: true,
    draw: (seed, count) =>
      drawMany(invalidCases(context.contract[api].request, BODIES[api].twins(context)), seed, count).map(
        (found) => invalidRequest(api, found, found.twin),
      ),
  }),
];

/**
 * Two free probes: one for the first case, which every run sends early, and one for the rest. `requests` gives the cases
 * in random bodies, or with no seed in the plainest.
 */
export function firstAndVariations(
  context: Context,
  id: MistakeId,
  requests: (seed?: number) => Unwritten[],
): Probe[] {
  const cases = requests();
  return [
    searching(context, id, cases.slice(0, 1), { round: "first", draw: (seed) => requests(seed).slice(0, 1) }),
    searching(context, `${id}-variations`, cases.slice(1), {
      draw: (seed) => requests(seed).slice(1),
    }),
  ];
}
