import type fc from "fast-check";
import type { Schema } from "../../../lib/contract/schema.ts";
import {
  describeMistake,
  type InvalidCase,
  invalidCases,
  invalidEdges,
  type Mistake,
} from "../../../lib/generate/mistakes.ts";
import { deriveSeed, draw, drawMany } from "../../../lib/generate/seed.ts";
import { strangeName } from "../../../lib/generate/valid.ts";
import { type Check, check, type Evidence, type Outcome, unseen } from "../../../lib/model/check.ts";
import { type Exchange, isPaid } from "../../../lib/model/exchange.ts";
import { dig, type JsonObject, pointer } from "../../../lib/model/json.ts";
import type { Api } from "../../../lib/model/terms.ts";
import type { Call, Catalogue, Context, Probe, Session } from "../../../lib/run/probe.ts";
import { isServerTrouble, troubleOf } from "../../../lib/wire/trouble.ts";
import { outcomes, type Reply, statusOf } from "../../subjects/reply.ts";
import { reference } from "../sources.ts";
import { shrinkFailure } from "./shrink-failure.ts";

/** A kind of mistake with a check of its own. The first kind that covers a mistake owns it. */
export interface MistakeKind {
  id: string;
  statement: string;
  source: string;
  covers(mistake: Omit<Mistake, "value">): boolean;
  /** Probes of its own, beside the generated ones. */
  probes?: string[];
}

export interface InvalidBodies {
  kinds: MistakeKind[];
  /** The smallest valid body. Each known edge is this with one mistake. */
  base: JsonObject;
  /** Random valid bodies, to make random mistakes in. */
  twins: fc.Arbitrary<JsonObject>;
  /** The probes that send the base, in both lanes. */
  baseProbe: string;
}

/** A lax server charges for each mistake that it accepts, so a probe stops after this many. */
const MOST_COSTLY_FAILURES = 3;
const RANDOM_CASES = { free: 6, standard: 6, full: 60 };

export function invalidCall(api: Api, { body, mistake }: InvalidCase, twin: JsonObject): Call {
  const { rule, path, random } = mistake;
  const id = path[0] === "tools" && !random && mistake.value;
  return {
    purpose: "invalid",
    label: describeMistake(mistake),
    body,
    mistake: { rule, path, random },
    twin: JSON.stringify(twin),
    tool: rule === "value" && typeof id === "string" ? id : undefined,
    noSuchThread: api === "v3" && dig(body, "thread_id") === twin.thread_id,
  };
}

/** A 400 counts only if the same body without the mistake is not refused too. */
export function expectRejection(reply: Reply, evidence: Evidence): Outcome {
  const { mistake, twin, tool } = reply.intent;
  if (reply.status !== 400) {
    const randomName = mistake?.random && mistake.rule === "unknown-field";
    const path = mistake && pointer(randomName ? [...mistake.path.slice(0, -1), "*"] : mistake.path);
    return { path, tool, message: `got ${statusOf(reply)}, not 400` };
  }
  const twinRefused =
    twin && evidence.some(({ request, response }) => request.body === twin && response?.status === 400);
  return twinRefused ? unseen("the same body without the mistake got 400 too") : undefined;
}

/** The checks and probes on bodies with exactly one mistake. */
export function invalidBodies(api: Api, context: Context, bodies: InvalidBodies): Catalogue {
  const { contract, scope } = context;
  const { base, baseProbe } = bodies;
  const schema = contract[api].request;
  const kinds: MistakeKind[] = [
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
      statement: "Any other field with a wrong type or value gets 400, null and look-alikes included",
      source: reference(api, "request body"),
      covers: () => true,
    },
  ];
  const kindOf = (mistake: Omit<Mistake, "value">): MistakeKind | undefined =>
    kinds.find((it) => it.covers(mistake));

  const name = draw(strangeName, deriveSeed(scope.seed, `${api}.name`));
  const [streamed = [], json = []] = [base, { ...base, stream: false }].map((twin) =>
    invalidEdges(schema, twin, name).map((edge) => ({ edge, call: invalidCall(api, edge, twin) })),
  );
  // Each edge takes one lane, in turn; the full profile takes both.
  const edges =
    scope.profile === "full" ? [...streamed, ...json] : streamed.map((it, at) => (at % 2 && json[at]) || it);

  const checks: Check[] = kinds.map((kind) =>
    check({
      ...kind,
      level: "MUST",
      probes: [
        kind.id,
        `${kind.id}-variations`,
        `${api}.body.random-mistakes`,
        baseProbe,
        ...(kind.probes ?? []),
      ],
      over: outcomes("invalid").where(({ intent }) => intent.mistake && kindOf(intent.mistake) === kind),
      test: expectRejection,
    }),
  );
  const probes = kinds.flatMap((kind) => {
    const calls = edges.filter(({ edge }) => kindOf(edge.mistake) === kind).map(({ call }) => call);
    return firstAndVariations(kind.id, calls);
  });
  const count = RANDOM_CASES[scope.profile];
  const random: Probe = {
    id: `${api}.body.random-mistakes`,
    round: "variations",
    profile: "free",
    cost: { requests: count, answers: 0 },
    run: (session) =>
      sendRandom(api, session, schema, drawMany(invalidCases(schema, bodies.twins), session.seed, count)),
  };
  return { checks, probes: [...probes, random] };
}

/** Two free probes: one for the first call, which every run sends early, and one for the rest. */
export function firstAndVariations(id: string, calls: Call[]): Probe[] {
  const probe = (id: string, round: Probe["round"], own: Call[]): Probe => ({
    id,
    round,
    profile: "free",
    cost: { requests: own.length, answers: 0 },
    async run(session) {
      const costly = new Set<string>();
      for (const call of own) {
        const place = `${call.mistake?.rule} ${call.mistake ? pointer(call.mistake.path) : call.label}`;
        if (!costly.has(place) && isCostly(await session.send(call))) costly.add(place);
        if (costly.size >= MOST_COSTLY_FAILURES) return;
      }
    },
  });
  return [probe(id, "first", calls.slice(0, 1)), probe(`${id}-variations`, "variations", calls.slice(1))];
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
    const call = invalidCall(api, found, found.twin);
    const exchange = await session.send(call);
    if (isCostly(exchange)) return;
    if (!accepted(exchange) || shrunk || !call.noSuchThread) continue;
    // Only where a thread that does not exist keeps the twin and the smaller bodies free.
    shrunk = true;
    await session.sendSpare({
      purpose: "valid",
      label: `the twin of ${call.label}`,
      body: found.twin,
      noSuchThread: true,
    });
    await shrinkFailure(session, schema, call, accepted);
  }
}
