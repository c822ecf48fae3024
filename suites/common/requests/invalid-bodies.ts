// Sends bodies with exactly one mistake, generated from the spec, and checks that each gets 400.

import type fc from "fast-check";
import { dig, type JsonObject, pointer, setAt } from "../../../lib/basics/json.ts";
import type { Schema } from "../../../lib/contract/schema.ts";
import {
  describeMistake,
  type InvalidCase,
  invalidCases,
  invalidEdges,
} from "../../../lib/generate/mistakes.ts";
import { deriveSeed, draw, drawMany } from "../../../lib/generate/seed.ts";
import { strangeName } from "../../../lib/generate/valid.ts";
import { API } from "../../../lib/model/api/apis.ts";
import type { MistakeId, ProbeId } from "../../../lib/model/api/ids.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import type { Case, Evidence } from "../../../lib/model/checks/check.ts";
import { type Outcome, unseen } from "../../../lib/model/checks/outcome.ts";
import { type Exchange, isPaid, type Mistake } from "../../../lib/model/runs/exchange.ts";
import type { Context, Outgoing, Probe, Session } from "../../../lib/run/probe.ts";
import { isServerTrouble, troubleOf } from "../../../lib/wire/trouble.ts";
import { mismatch, type Reply, repliesTo, withVariant } from "../../subjects/reply.ts";
import { must, reference, type TopicItems } from "../../topic.ts";
import { shrinkFailure } from "./shrink-failure.ts";

/** A kind of mistake with a check of its own. The first kind that covers a mistake owns it. */
export interface InvalidBodyRule {
  id: MistakeId;
  statement: string;
  source: string;
  covers(mistake: Omit<Mistake, "value">): boolean;
  /** Probes of its own, beside the generated ones. */
  probes?: ProbeId[];
}

export interface InvalidBodies {
  kinds: InvalidBodyRule[];
  /** The smallest valid body. Each known edge is this with one mistake. */
  base: JsonObject;
  /** Random valid bodies, to make random mistakes in. */
  twins: fc.Arbitrary<JsonObject>;
  /** The probes that send the base, in both lanes. */
  baseProbe: ProbeId;
}

/** Each invalid body that a server accepts costs a paid answer, so a probe stops after this many. */
const MOST_COSTLY_FAILURES = 3;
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

/** A 400 counts only if the same body without the mistake is not refused too. */
export function expectRejection(reply: Reply, evidence: Evidence): Outcome {
  const { twin, tool } = reply.intent;
  if (reply.status !== 400) return { ...mismatch(reply, "400"), tool };
  const twinRefused =
    twin && evidence.some(({ request, response }) => request.body === twin && response?.status === 400);
  return twinRefused ? unseen("the same body without the mistake got 400 too") : undefined;
}

/** The checks and probes on bodies with exactly one mistake. */
export function mistakenBodies(api: Api, context: Context, bodies: InvalidBodies): TopicItems {
  const { contract, scope } = context;
  const { base, baseProbe } = bodies;
  const schema = contract[api].request;
  const kinds: InvalidBodyRule[] = [
    {
      id: `${api}.body.not-object`,
      statement: "A body that is JSON but not an object gets 400",
      source: reference(api, "request body"),
      covers: ({ path }) => path.length === 0,
    },
    {
      id: `${api}.body.question`,
      statement: "A question that is absent, empty or not a string gets 400",
      source: reference(api, "request field question"),
      covers: ({ path }) => path[0] === "question",
    },
    ...bodies.kinds,
    {
      id: `${api}.body.field-types`,
      statement:
        "Any other field with a wrong type or value gets 400, including null and values that could be coerced",
      source: reference(api, "request body"),
      covers: () => true,
    },
  ];
  const kindOf = (mistake: Omit<Mistake, "value">): InvalidBodyRule | undefined =>
    kinds.find((it) => it.covers(mistake));

  const name = draw(strangeName, deriveSeed(scope.seed, `${api}.name`));
  const found = invalidEdges(schema, base, name);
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
  const edges =
    scope.profile === "full" ? [...streamed, ...json] : inTurn.filter((it, at) => !isSpared(it.mistake, at));
  const edgesOf = (kind: InvalidBodyRule): typeof edges => edges.filter((it) => kindOf(it.mistake) === kind);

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
        baseProbe,
        ...(kind.probes ?? []),
      ],
      over: invalidReplies.where(({ intent }) => intent.mistake && kindOf(intent.mistake) === kind),
      cases: casesOf(kind),
      test: expectRejection,
    }),
  );
  const probes = kinds.flatMap((kind) => {
    const cases = edgesOf(kind).map((it) => invalidRequest(api, it, it.twin));
    return firstAndVariations(kind.id, cases);
  });
  const count = RANDOM_CASES[scope.profile];
  const random: Probe = {
    id: `${api}.body.random-mistakes`,
    round: "variations",
    cost: { requests: count, answers: 0 },
    run: (session) =>
      sendRandom(api, session, schema, drawMany(invalidCases(schema, bodies.twins), session.seed, count)),
  };
  return [...checks, ...probes, random];
}

/** Two free probes: one for the first case, which every run sends early, and one for the rest. */
export function firstAndVariations(id: MistakeId, cases: Outgoing[]): Probe[] {
  const probe = (id: ProbeId, round: Probe["round"], own: Outgoing[]): Probe => ({
    id,
    round,
    cost: { requests: own.length, answers: 0 },
    cases: own,
    async run(session) {
      const costly = new Set<string>();
      for (const outgoing of own) {
        const place = `${outgoing.mistake?.rule} ${outgoing.mistake ? pointer(outgoing.mistake.path) : outgoing.label}`;
        if (!costly.has(place) && isCostly(await session.send(outgoing))) costly.add(place);
        if (costly.size >= MOST_COSTLY_FAILURES) return;
      }
    },
  });
  return [probe(id, "first", cases.slice(0, 1)), probe(`${id}-variations`, "variations", cases.slice(1))];
}

function isCostly(exchange: Exchange): boolean {
  return isPaid(exchange) || isServerTrouble(troubleOf(exchange));
}

async function sendRandom(
  api: Api,
  session: Session,
  schema: Schema,
  cases: (InvalidCase & { twin: JsonObject })[],
): Promise<void> {
  const accepted = (exchange: Exchange): boolean => exchange.response?.status !== 400 && !troubleOf(exchange);
  let shrunk = false;
  for (const found of cases) {
    const outgoing = invalidRequest(api, found, found.twin);
    const exchange = await session.send(outgoing);
    if (isCostly(exchange)) return;
    if (!accepted(exchange) || shrunk || !outgoing.noSuchThread) continue;
    // Shrinking is free here, because the twin and the smaller bodies also name a thread that does not exist.
    shrunk = true;
    const label = `the twin of ${outgoing.label}`;
    await session.sendSpare({ purpose: "valid", label, body: found.twin, noSuchThread: true });
    await shrinkFailure(session, schema, outgoing, accepted);
  }
}
