// The checks that any operation can have. They exist only with a spec that has more than the two chat operations.

import { pointer } from "../../lib/basics/json.ts";
import { isJsonType } from "../../lib/contract/responses.ts";
import type { SpecRoute } from "../../lib/contract/routes.ts";
import type { Case, Evidence } from "../../lib/model/checks/check.ts";
import { CONTENT_TYPE, STATUS } from "../../lib/model/checks/mark.ts";
import { type Breach, notApplicable, unseen } from "../../lib/model/checks/outcome.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import type { Unseen } from "../../lib/model/checks/unseen.ts";
import { responseJson } from "../../lib/wire/read.ts";
import { COURSES, courseOf, troubleOf } from "../../lib/wire/trouble.ts";
import { breachesOf } from "../shared/subjects/fields.ts";
import { mismatch, type Reply, replies } from "../shared/subjects/reply.ts";
import { type Section, withUsual } from "../shared/topic.ts";
import { inputsOf, routeProbe, slugOf, usesHeldIds, whyUnsent } from "./route-requests.ts";

interface RouteReply extends Reply {
  route: SpecRoute;
}

/** Each operation's mistakes are findings of their own. */
function on({ route }: RouteReply, breach: Breach): Breach {
  return { ...breach, path: breach.path ? `${slugOf(route)} ${breach.path}` : slugOf(route) };
}

function fitsMediaType(documented: string, got: string): boolean {
  return [got, "*/*", got.replace(/\/.*/, "/*")].includes(documented);
}

const hasKey = ({ intent }: Reply): boolean => intent.key === "main";
const isValid = (reply: Reply): boolean => hasKey(reply) && !reply.intent.mistake;

export const routeChecks: Section = ({ contract, scope }, api) => {
  const routes = contract.routes.filter((it) => it.api === api);
  if (routes.length === 0) return [];
  const sent = routes.filter((it) => !whyUnsent(it, scope));

  const toRoutes = replies.each(
    "response",
    "no request to these operations got a response",
    (reply): RouteReply[] => {
      const { operation } = reply.exchange;
      const route = routes.find((it) => it.name === operation || (it.isResume && operation === "resume"));
      return route ? [{ ...reply, route, variant: slugOf(route) }] : [];
    },
  );
  // A 429 or a 500 may come at any time, and says nothing of the request.
  const settled = toRoutes.where(({ exchange }) => !troubleOf(exchange));
  const documented = toRoutes.where(({ route, status }) => route.responses.has(status));
  const validOf = ({ route }: RouteReply, evidence: Evidence): Reply | undefined =>
    settled.in(evidence).findLast((it) => it.exchange.operation === route.name && isValid(it));

  /** What the checks share. Each operation that a check `covers` is one of its cases. */
  const about = (
    covers: (route: SpecRoute) => unknown,
    tries: (reply: RouteReply) => boolean = () => true,
  ) => {
    const covered = routes.filter(covers);
    const cases = covered.map(
      (route): Case<RouteReply> => ({
        name: route.id === route.name ? route.name : `${route.name} (${route.id})`,
        is: (reply) => reply.route === route && tries(reply),
        profile: route.method !== "GET" || usesHeldIds(route) ? "standard" : "free",
        whyNot: () => whyUnsent(route, scope),
      }),
    );
    const whyNot = (): Unseen | undefined => {
      const [first] = covered;
      if (!first) return notApplicable("it applies to none of the spec's other operations");
      return sent.some(covers) ? undefined : whyUnsent(first, scope);
    };
    return { cases, whyNot, seesRoutes: true as const };
  };

  const { must } = withUsual({
    source: "The spec, with its overlays",
    probes: [`${api}.routes.*`, ...(sent.some(usesHeldIds) ? [`${api}.ask.plain*` as const] : [])],
  });
  return [
    ...sent.flatMap((route) => routeProbe(route, scope) ?? []),

    must(`${api}.routes.status`, {
      ...about(() => true),
      statement: "Each other operation gives only its documented statuses",
      over: settled,
      test(reply) {
        const { route, status } = reply;
        // An operation's `security` implies the refusal of a request that has no key.
        if (route.responses.has(status) || (!hasKey(reply) && [401, 403].includes(status))) return undefined;
        const message = `the server answered ${status}, which is not a documented status`;
        return on(reply, { path: String(status), got: String(status), mark: STATUS, message });
      },
    }),

    must(`${api}.routes.no-server-error`, {
      ...about(() => true),
      statement: "No request to another operation ends in a 500 on every try",
      over: toRoutes.where(({ status }) => status !== 429),
      test(reply, evidence) {
        if (reply.status !== 500) return undefined;
        const course = courseOf(reply.exchange, evidence);
        const mistake = course === "lasting" ? "failed" : "transient";
        return on(reply, {
          mistake,
          got: "500",
          mark: STATUS,
          message: `the server answered 500; ${COURSES[course]}`,
        });
      },
    }),

    must(`${api}.routes.media-type`, {
      ...about(
        ({ responses, unusable }) =>
          unusable ?? [...responses.values()].some((it) => it.mediaTypes.length > 0),
      ),
      statement: "Each response of another operation has a media type that is documented for its status",
      over: documented.where(
        ({ route, status }) => status !== 204 && route.responses.get(status)?.mediaTypes.length,
      ),
      test(reply) {
        const { route, status, mediaType, headers } = reply;
        const due = route.responses.get(status)?.mediaTypes ?? [];
        if (due.some((it) => fitsMediaType(it, mediaType))) return undefined;
        const [expected, got] = [due.join(" or "), quoted(headers["content-type"])];
        return on(reply, {
          path: String(status),
          expected,
          got,
          mark: CONTENT_TYPE,
          message: `the ${status}'s Content-Type is ${got}, not ${expected}`,
        });
      },
    }),

    must(`${api}.routes.schema`, {
      ...about(
        ({ responses, unusable }) =>
          unusable ?? [...responses].some(([status, { body }]) => status < 300 && body),
        ({ ok }) => ok,
      ),
      statement: "Each JSON response of another operation fits the schema of its status",
      over: documented.where(
        ({ route, status, mediaType, exchange }) =>
          route.method !== "HEAD" &&
          route.responses.get(status)?.body &&
          isJsonType(mediaType) &&
          exchange.ending.kind === "complete",
        "no response had a JSON body with a schema",
      ),
      test(reply) {
        const { route, status, exchange } = reply;
        const json = responseJson(exchange);
        const breaches: Breach[] =
          json === undefined
            ? [{ mistake: "malformed", message: "the body is not JSON" }]
            : breachesOf(route.responses.get(status)?.body ?? {}, json, ["invalid", "forbidden"]);
        return breaches.map((it) =>
          on(reply, {
            ...it,
            path: `${status} ${it.path ?? ""}`.trim(),
            message: `in the ${status} response, ${it.message}`,
          }),
        );
      },
    }),

    must(`${api}.routes.key`, {
      ...about(({ needsKey, unusable }) => unusable ?? needsKey),
      impact: "critical",
      statement: "Each other operation that requires a key refuses a request with a wrong key or none",
      over: settled.where((it) => it.exchange.operation !== "resume" && !hasKey(it)),
      test(reply) {
        if (reply.ok) return on(reply, mismatch(reply, "401"));
        return [401, 403].includes(reply.status)
          ? undefined
          : unseen(`a ${reply.status} does not show whether the key was checked`);
      },
    }),

    must(`${api}.routes.invalid-input`, {
      ...about((route) => {
        const inputs = inputsOf(route);
        return typeof inputs === "string" || inputs.wrong.length > 0;
      }),
      statement: "Each other operation rejects an invalid parameter or body",
      over: settled.where(({ intent }) => intent.mistake),
      test(reply, evidence) {
        const { ok, status, intent } = reply;
        const path = pointer(intent.mistake?.path ?? []);
        if (ok)
          return on(reply, {
            ...mismatch(reply, "a 4xx"),
            path,
          });
        const isRejected = status >= 400 && status !== (validOf(reply, evidence)?.status ?? status);
        return isRejected ? undefined : unseen("the valid request did not get through either");
      },
    }),
  ];
};
