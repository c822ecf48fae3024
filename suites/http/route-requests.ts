// The requests for one of the spec's other operations: a valid one, that one without a usable key, and invalid ones.

import { groupedBy } from "../../lib/basics/grouped.ts";
import { dig, isObject, type Json, pointer } from "../../lib/basics/json.ts";
import { memoize } from "../../lib/basics/memoize.ts";
import { messageOf } from "../../lib/basics/setup-error.ts";
import { isJsonType } from "../../lib/contract/responses.ts";
import { misfit, type RouteParameter, type SpecRoute } from "../../lib/contract/routes.ts";
import { violations } from "../../lib/contract/validate.ts";
import { describeMistake, invalidEdges } from "../../lib/generate/mistakes.ts";
import { sample } from "../../lib/generate/valid.ts";
import type { Evidence } from "../../lib/model/checks/check.ts";
import type { Unseen } from "../../lib/model/checks/unseen.ts";
import { type Exchange, holdsAnswer, type Mistake, mediaType } from "../../lib/model/runs/exchange.ts";
import type { Scope } from "../../lib/model/runs/recording.ts";
import type { Outgoing, Probe } from "../../lib/run/probe.ts";
import { withinTimeLimit } from "../../lib/system/time-limit.ts";
import { responseJson } from "../../lib/wire/read.ts";
import { mayBeGone } from "../../lib/wire/route.ts";

/** The most invalid requests for one operation. Unless it is a GET, each counts as a paid answer. */
const MOST_INVALID = { free: 8, paid: 3 };
const WRONG_NAME = "not-a-valid-value";

/** Reads an id from an answer's header, or else from its JSON. */
function idIn(header: string, field: string): (answer: Exchange) => Json | undefined {
  return (answer) =>
    answer.response?.headers[header] ??
    dig(responseJson(answer), field) ??
    dig(responseJson(answer), "vendor_metadata", field);
}

/** The ids that a run holds, by the name of a parameter in lower case and without separators. */
const HELD_IDS = new Map([
  ["threadid", idIn("x-thread-id", "thread_id")],
  ["messageid", idIn("x-message-id", "message_id")],
  ["runid", idIn("x-workflow-run-id", "workflow_run_id")],
  ["workflowrunid", idIn("x-workflow-run-id", "workflow_run_id")],
  ["requestid", idIn("x-vera-request-id", "request_id")],
]);

/** The `id` in `/threads/{id}` is a thread's. */
function idReaderOf(
  { path }: SpecRoute,
  { name, required }: RouteParameter,
): ReturnType<typeof HELD_IDS.get> {
  const owner = name === "id" ? /(\w+?)s?\/\{id\}/.exec(path)?.[1] : "";
  return required ? HELD_IDS.get(`${owner}${name}`.toLowerCase().replace(/[-_]/g, "")) : undefined;
}

/** A route as the ids of probes and findings have it. */
export function slugOf({ id }: SpecRoute): string {
  return id.replace(/[^\w-]+/g, "-").replace(/-$/, "");
}

export function usesHeldIds(route: SpecRoute): boolean {
  return route.parameters.some((it) => idReaderOf(route, it));
}

/** An empty value, or one of dots alone, would make a path lead to another route. */
function isSendable(parameter: RouteParameter, value: Json | undefined): boolean {
  const parts = [value].flat();
  if (parts.length === 0 || parts.some((it) => typeof it === "object" || /^\.*$/.test(String(it ?? ""))))
    return false;
  if (parameter.in === "header") return /^[\w-]+$/.test(parameter.name) && /^[ -~]+$/.test(String(value));
  return /^(path|query)$/.test(parameter.in) && String(value).isWellFormed();
}

function exampleOf(parameter: RouteParameter): Json | undefined {
  return parameter.examples.find((it) => isSendable(parameter, it) && !misfit(parameter.schema, String(it)));
}

/** Its valid body, and the mistakes to try, each in a parameter or in a body. */
interface Inputs {
  body?: Json;
  wrong: { mistake: Mistake; parameter?: RouteParameter; body?: Json }[];
}

function generateInputs({ method, parameters, body: input }: SpecRoute): Inputs {
  const body =
    input && (input.examples.find((it) => violations(input.schema, it).length === 0) ?? sample(input.schema));
  if (input && violations(input.schema, body).length > 0) throw new Error("its body needs an example");
  const inParameters = parameters.flatMap((parameter) => {
    const { name, schema, required } = parameter;
    const isWrong = ({ rule, value }: Mistake): boolean =>
      rule === "required"
        ? parameter.in !== "path"
        : isSendable(parameter, value) && misfit(schema, String(value)) !== undefined;
    const holder = {
      type: "object" as const,
      properties: { [name]: schema },
      required: required ? [name] : [],
    };
    return invalidEdges(holder, {}, WRONG_NAME)
      .filter(({ mistake }) => mistake.path.length === 1 && isWrong(mistake))
      .map(({ mistake }) => ({ mistake, parameter }));
  });
  const inBody = input && isObject(body) ? invalidEdges(input.schema, body, WRONG_NAME) : [];
  // One mistake of each kind at each place, and one at every place before a second at any.
  const all: Inputs["wrong"] = [
    ...inParameters,
    ...inBody.filter(({ mistake }) => mistake.path.length > 0 && mistake.value !== null),
  ];
  const distinct = [
    ...groupedBy(all, ({ mistake }) => `${mistake.rule} ${pointer(mistake.path)}`).values(),
  ].flatMap(([first]) => first ?? []);
  const ranked = [...groupedBy(distinct, ({ mistake }) => pointer(mistake.path)).values()]
    .flatMap((alike) => alike.map((it, rank) => ({ it, rank })))
    .sort((a, b) => a.rank - b.rank);
  return {
    body,
    wrong: ranked.slice(0, MOST_INVALID[method === "GET" ? "free" : "paid"]).map(({ it }) => it),
  };
}

/** A route's inputs, or why it can have none. */
export const inputsOf = memoize((route: SpecRoute): Inputs | string => {
  if (route.unusable) return route.unusable;
  try {
    return withinTimeLimit("generating its requests", () => {
      const unfilled = route.parameters.find(
        (it) => it.required && !idReaderOf(route, it) && exampleOf(it) === undefined,
      );
      const undeclared = [...route.path.matchAll(/\{(.*?)\}/g)].find(
        ([, name]) => !route.parameters.some((it) => it.name === name),
      );
      const name = unfilled?.name ?? undeclared?.[1];
      return name === undefined ? generateInputs(route) : `its parameter ${name} needs an example`;
    });
  } catch (error) {
    return messageOf(error).replace(/\.$/, "");
  }
});

/** Why a run with this scope sends nothing to a route. */
export function whyUnsent(route: SpecRoute, { operations = [] }: Scope): Unseen | undefined {
  if (route.method !== "GET" && !operations.includes(route.id)) return { unseen: "needs", need: "operation" };
  const inputs = inputsOf(route);
  return typeof inputs === "string"
    ? { unseen: "unsendable", what: `${route.name} cannot be sent: ${inputs}` }
    : undefined;
}

type Values = Map<RouteParameter, Json | undefined>;

/** The required parameters. An id from this run's latest answer is sure to exist, so it goes before an example. */
function valuesFor(route: SpecRoute, evidence: Evidence): Values {
  const answers = evidence.filter(
    (it) => holdsAnswer(it) && it.intent.key === "main" && it.probe !== "v3.threads.saved",
  );
  const held = (parameter: RouteParameter): Json | undefined => {
    const ids = answers
      .map((it) => idReaderOf(route, parameter)?.(it))
      .filter((id) => isSendable(parameter, id) && !misfit(parameter.schema, String(id)));
    return ids.findLast((id) => !mayBeGone(String(id), evidence)) ?? ids.at(-1);
  };
  return new Map(route.parameters.filter((it) => it.required).map((it) => [it, held(it) ?? exampleOf(it)]));
}

function requestTo(route: SpecRoute, values: Values, body: Json | undefined): Omit<Outgoing, "label"> {
  const given = (place: string) =>
    [...values].filter(([it, value]) => it.in === place && value !== undefined);
  const filled = given("path").reduce(
    (path, [{ name }, value]) => path.replaceAll(`{${name}}`, encodeURIComponent(String(value))),
    route.path,
  );
  const query = new URLSearchParams(
    given("query").flatMap(([{ name, repeats }, value]) =>
      (repeats ? [value].flat() : [value]).map((it): [string, string] => [name, String(it)]),
    ),
  );
  const headers = Object.fromEntries(
    given("header").map(([{ name }, value]) => [name.toLowerCase(), String(value)]),
  );
  const paid = route.method !== "GET";
  return {
    purpose: usesHeldIds(route) ? "route-by-id" : "route",
    operation: route.name,
    method: route.method,
    path: query.size > 0 ? `${filled}?${query}` : filled,
    headers: body === undefined ? headers : { ...headers, "content-type": "application/json" },
    body,
    paid,
    // Only JSON is judged, and a stream or a file may have no end.
    watcher: { onHead: (head) => !paid && head.status < 300 && !isJsonType(mediaType(head.headers)) },
  };
}

/** The valid request goes last, since it may destroy what the others need. */
function requestsFor(route: SpecRoute, inputs: Inputs, values: Values, { keyless }: Scope): Outgoing[] {
  const valid = requestTo(route, values, inputs.body);
  const keys = route.needsKey && !keyless ? (["none", "wrong"] as const) : [];
  const labelled = (what: string): string => `${route.name}, with ${what}`;
  return [
    ...keys.map(
      (key): Outgoing => ({
        ...valid,
        key,
        label: labelled(key === "none" ? "no key" : "a made-up key"),
      }),
    ),
    ...inputs.wrong.map(({ mistake, parameter, body = inputs.body }): Outgoing => {
      const changed = parameter ? new Map([...values, [parameter, mistake.value]]) : values;
      const what = parameter
        ? describeMistake(mistake).replace("/", "the parameter ")
        : describeMistake(mistake);
      return {
        ...requestTo(route, changed, body),
        label: labelled(what),
        mistake: { rule: mistake.rule, path: mistake.path },
      };
    }),
    { ...valid, label: route.name },
  ];
}

/** Undefined for a route that cannot be sent. */
export function routeProbe(route: SpecRoute, scope: Scope): Probe | undefined {
  const inputs = !whyUnsent(route, scope) && inputsOf(route);
  if (typeof inputs !== "object") return undefined;
  const requests = requestsFor(route, inputs, new Map(), scope).length;
  const paid = route.method !== "GET";
  return {
    id: `${route.api}.routes.${slugOf(route)}`,
    round: paid || usesHeldIds(route) ? "closing" : "first",
    cost: { requests, answers: paid ? requests : 0 },
    async run(session) {
      const values = valuesFor(route, session.evidence());
      if ([...values.values()].includes(undefined)) return;
      for (const outgoing of requestsFor(route, inputs, values, scope)) await session.send(outgoing);
    },
  };
}
