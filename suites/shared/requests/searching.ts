// Probes that send generated bodies, and shrink each that fails at no cost.

import { isDeepStrictEqual } from "node:util";
import { dig, isObject, type Json, type JsonObject, type Path, pointer } from "../../../lib/basics/json.ts";
import { shortened } from "../../../lib/basics/text.ts";
import { violations } from "../../../lib/contract/validate.ts";
import { SHRINK_TRIES, shrink } from "../../../lib/generate/shrink.ts";
import type { ProbeId } from "../../../lib/model/api/ids.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import { type Exchange, isPaid } from "../../../lib/model/runs/exchange.ts";
import type { Context, Outgoing, Probe, Session } from "../../../lib/run/probe.ts";
import { isServerTrouble, troubleOf } from "../../../lib/wire/trouble.ts";
import { anyGot } from "../subjects/reply.ts";
import { freeBody, plainBody } from "./bodies.ts";
import { type Delivery, delivered, nthDelivery, type Unwritten } from "./delivery.ts";

const triesIn = new WeakMap<Context, number>();

/** Each body that gets a 500 is retried with pauses, so a probe stops after this many. */
const MOST_CRASHES = 3;

/** The plainest body, and the fields that keep a body from being answered: any body, or only a valid one. */
const FREE: Record<Api, (context: Context, isValid: boolean) => { plainest: Json; kept: string[] }> = {
  v3: (context) => ({ plainest: freeBody(context), kept: ["thread_id"] }),
  v2: (context, isValid) => ({
    plainest: plainBody(context, "v2"),
    kept: isValid ? ["question", "stream"] : [],
  }),
};

export interface Search extends Partial<Probe> {
  /** The requests, with their bodies drawn from the probe's seed, if not the plain ones. `count` is how many the plan has. */
  draw?(seed: number, count: number): Unwritten[];
}

/** A probe that sends each request in another way, and shrinks the first failure of each kind. `plain` has its fixed cases. */
export function searching(context: Context, id: ProbeId, plain: Unwritten[], search: Search = {}): Probe {
  const { draw = () => plain, ...rest } = search;
  async function run(session: Session): Promise<void> {
    const [shrunk, crashed] = [new Set<string>(), new Set<string>()];
    for (const [at, outgoing] of draw(session.seed, session.upTo ?? session.planned).entries()) {
      const { mistake, label } = outgoing;
      const place = mistake ? `${mistake.rule} ${pointer(mistake.path)}` : label;
      const delivery = nthDelivery(outgoing.way ?? at);
      // A request that is skipped keeps its place in the probe, by which a rerun names the later ones.
      const isTooLate = crashed.has(place) ? () => true : undefined;
      const exchange = await session.send({ ...delivered(outgoing, delivery), isTooLate });
      if (!exchange) continue;
      // A finding shows one example, so one is shrunk.
      const kind = `${outgoing.purpose === "valid" || place} ${exchange.response?.status}`;
      if (failsFreely(exchange, session) && outgoing.body !== undefined && !shrunk.has(kind))
        await shrinkFailure(context, session, outgoing, delivery, exchange);
      shrunk.add(kind);
      if (isServerTrouble(troubleOf(exchange))) crashed.add(place);
      if (crashed.size >= MOST_CRASHES) return;
    }
  }
  const cases = plain.map((it) => delivered(it));
  return { id, round: "variations", cost: { requests: cases.length, answers: 0 }, cases, run, ...rest };
}

/** Whether a request got the wrong status, or a 500 on every try, and cost nothing. */
function failsFreely(exchange: Exchange, session: Session): boolean {
  const { response, intent } = exchange;
  if (response?.status === 500) return true;
  if (!response || troubleOf(exchange) || response.status < 400 || response.status === 422) return false;
  if (intent.purpose !== "valid") return response.status !== 400;
  return response.status === 400 && !anyGot(session.evidence(), "unknown-thread", 400);
}

/** Sends smaller versions of a failing request. Reports then show the smallest that got the same status. */
async function shrinkFailure(
  context: Context,
  session: Session,
  outgoing: Unwritten,
  usedDelivery: Delivery | undefined,
  failure: Exchange,
): Promise<void> {
  const { api } = session;
  const { body = null, mistake } = outgoing;
  const { plainest, kept } = FREE[api](context, outgoing.purpose === "valid");
  const essence = (it: Json): unknown[] => [
    violations(context.contract[api].request, it),
    kept.map((name) => dig(it, name)),
    mistake && dig(it, ...mistake.path),
  ];
  const due = essence(body);
  const towards = { plainest, allowed: (it: Json) => isDeepStrictEqual(essence(it), due) };
  const least = await shrink(body, { ...towards, stillFails: async () => true });

  let left = SHRINK_TRIES.failure;
  const results = new Map([[JSON.stringify([body, usedDelivery?.name]), true]]);
  async function fails(smaller: Json, delivery: Delivery | undefined): Promise<boolean> {
    const [key, inRun] = [JSON.stringify([smaller, delivery?.name]), triesIn.get(context) ?? 0];
    if (results.has(key) || left-- <= 0 || inRun >= SHRINK_TRIES.run) return results.get(key) === true;
    triesIn.set(context, inRun + 1);
    const label = describeShrunk(outgoing, smaller, least, delivery);
    const exchange = await session.sendSpare(
      delivered({ ...outgoing, body: smaller, label, shrunk: true, repeat: true }, delivery),
    );
    if (!exchange || isPaid(exchange)) left = 0;
    results.set(key, exchange?.response?.status === failure.response?.status);
    return results.get(key) === true;
  }

  // Most failures need nothing but their mistake, and take one try.
  if (await fails(least, undefined)) return;
  const delivery = (await fails(body, undefined)) ? undefined : usedDelivery;
  if (await fails(least, delivery)) return;
  await shrink(body, { ...towards, stillFails: (smaller) => fails(smaller, delivery) });
}

/** Names what a body has beyond the least that its case needs, since that is what the failure depends on. */
function describeShrunk(
  { purpose, label }: Outgoing,
  body: Json,
  least: Json,
  delivery: Delivery | undefined,
): string {
  const beyond = membersBeyond(body, least).join(", ");
  const subject = purpose === "valid" ? "a valid body" : label;
  return [beyond ? `${subject} with ${beyond}` : subject, delivery && `sent ${delivery.name}`, "shrunk"]
    .filter(Boolean)
    .join(", ");
}

function membersBeyond(value: Json | undefined, least: Json | undefined, path: Path = []): string[] {
  if (isDeepStrictEqual(value, least)) return [];
  if (isObject(value) && isObject(least))
    return Object.entries(value).flatMap(([name, member]) =>
      membersBeyond(member, (least as JsonObject)[name], [...path, name]),
    );
  const [first, second] = typeof value === "string" ? value : [];
  const code = first?.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  const note = code && !second ? ` (U+${code})` : "";
  return [`${path.join(".")} ${shortened(JSON.stringify(value), 40)}${note}`];
}
