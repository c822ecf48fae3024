// Sends bodies with exactly one mistake, generated from the spec, and checks that each gets 400.

import type fc from "fast-check";
import { dig, type JsonObject, pointer, setAt } from "../../../lib/basics/json.ts";
import {
  describeMistake,
  type InvalidCase,
  invalidCases,
  invalidEdges,
} from "../../../lib/generate/mistakes.ts";
import { deriveSeed, draw, drawMany } from "../../../lib/generate/seed.ts";
import { strangeName, validBodies } from "../../../lib/generate/valid.ts";
import { API } from "../../../lib/model/api/apis.ts";
import type { MistakeId, ProbeId } from "../../../lib/model/api/ids.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import type { Case, DeclaredCheck, Evidence } from "../../../lib/model/checks/check.ts";
import { type Outcome, unseen } from "../../../lib/model/checks/outcome.ts";
import { type Exchange, isPaid, type Mistake, type Rule } from "../../../lib/model/runs/exchange.ts";
import type { Context, Outgoing, Probe, Session } from "../../../lib/run/probe.ts";
import { isServerTrouble, troubleOf } from "../../../lib/wire/trouble.ts";
import { gotThrough, mismatch, type Reply, repliesTo, withVariant } from "../subjects/reply.ts";
import { must, type Section, type TopicItems } from "../topic.ts";
import { freeBody, plainBody, randomFreeBodies } from "./bodies.ts";
import { shrinkFailure } from "./shrink-failure.ts";

/** A check on one kind of mistake. Its `probes` are those beside the generated ones. */
export type InvalidBodyRule = Pick<DeclaredCheck, "statement" | "source"> & {
  id: MistakeId;
  probes?: ProbeId[];
};

interface ValidBodies {
  /** The smallest valid body. Each known edge is this with one mistake. */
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

/** Each invalid body that gets a 500 is retried with pauses, so a probe stops after this many. */
const MOST_CRASHES = 3;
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

function pathOf({ intent: { mistake }, variant }: Reply): string | undefined {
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

/** A 400 counts only if the same body without the mistake is not refused too. */
export function expectRejection(reply: Reply, evidence: Evidence): Outcome {
  const { twin, tool } = reply.intent;
  if (reply.status !== 400) {
    const breach = { ...mismatch(reply, "400"), tool, path: findingPath(reply, evidence) };
    return gotThrough(reply) ? { ...breach, mistake: "accepted" } : breach;
  }
  const twinRefused =
    twin && evidence.some(({ request, response }) => request.body === twin && response?.status === 400);
  return twinRefused ? unseen("the same body without the mistake got 400 too") : undefined;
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
  // wrong types.
  const isSpared = ({ rule, path, value }: Mistake, at: number): boolean =>
    rule === "type" && path.length > 1 && value !== null && typeof value !== "number" && at % 4 !== 0;
  return scope.profile === "full"
    ? [...streamed, ...json]
    : inTurn.filter((it, at) => !isSpared(it.mistake, at));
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
    const cases = edgesOf(kind).map((it) => invalidRequest(api, it, it.twin));
    return firstAndVariations(kind.id, cases);
  });
  return [...checks, ...probes];
}

export const randomMistakes: Section = (context, api) => {
  const count = RANDOM_CASES[context.scope.profile];
  const schema = context.contract[api].request;
  const accepted = (exchange: Exchange): boolean => exchange.response?.status !== 400 && !troubleOf(exchange);
  async function run(session: Session): Promise<void> {
    let shrunk = false;
    for (const found of drawMany(invalidCases(schema, BODIES[api].twins(context)), session.seed, count)) {
      const outgoing = invalidRequest(api, found, found.twin);
      const exchange = await session.send(outgoing);
      if (exchange && isServerTrouble(troubleOf(exchange))) return;
      if (!exchange || isPaid(exchange) || !accepted(exchange) || shrunk || !outgoing.noSuchThread) continue;
      // Shrinking is free here, because the twin and the smaller bodies also name a thread that does not exist.
      shrunk = true;
      const label = `the twin of ${outgoing.label}`;
      await session.sendSpare({ purpose: "valid", label, body: found.twin, noSuchThread: true });
      await shrinkFailure(session, schema, outgoing, accepted);
    }
  }
  return [{ id: `${api}.body.random-mistakes`, round: "last", cost: { requests: count, answers: 0 }, run }];
};

/** Two free probes: one for the first case, which every run sends early, and one for the rest. */
export function firstAndVariations(id: MistakeId, cases: Outgoing[]): Probe[] {
  const probe = (id: ProbeId, round: Probe["round"], own: Outgoing[]): Probe => ({
    id,
    round,
    cost: { requests: own.length, answers: 0 },
    cases: own,
    async run(session) {
      const crashed = new Set<string>();
      for (const outgoing of own) {
        const place = `${outgoing.mistake?.rule} ${outgoing.mistake ? pointer(outgoing.mistake.path) : outgoing.label}`;
        const exchange = crashed.has(place) ? undefined : await session.send(outgoing);
        if (exchange && isServerTrouble(troubleOf(exchange))) crashed.add(place);
        if (crashed.size >= MOST_CRASHES) return;
      }
    },
  });
  return [probe(id, "first", cases.slice(0, 1)), probe(`${id}-variations`, "variations", cases.slice(1))];
}
