// Validates a stub by running the suite's own checks on what the mock would send for it.

import { isDeepStrictEqual } from "node:util";
import { dig, items, type JsonObject, type Path } from "../../lib/basics/json.ts";
import { memoize } from "../../lib/basics/memoize.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { sample } from "../../lib/generate/valid.ts";
import { Endpoint } from "../../lib/mock/endpoint.ts";
import { asRecorded } from "../../lib/mock/render/wire.ts";
import { MOCK_KEYS } from "../../lib/mock/route/accounts.ts";
import { DEFAULT_SETTINGS } from "../../lib/mock/route/settings.ts";
import { API } from "../../lib/model/api/apis.ts";
import { APIS, type Api, type Lane } from "../../lib/model/api/terms.ts";
import type { Subject } from "../../lib/model/checks/check.ts";
import type { Breach } from "../../lib/model/checks/outcome.ts";
import { worded } from "../../lib/model/checks/quote.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import type { Context } from "../../lib/run/probe.ts";
import { realClock } from "../../lib/system/clock.ts";
import { serverToServer } from "../../suites/catalogue.ts";
import { withIntent } from "../../suites/shared/intent.ts";
import type { Part } from "../../suites/shared/subjects/answer.ts";
import { following } from "./follow.ts";
import { answering } from "./replies.ts";

/** For reading exchanges outside a run. */
export function contextOf(contract: Contract): Context {
  return {
    contract,
    scope: { profile: "standard", apis: [...APIS], only: [], skip: [], seed: 0, idleTimeout: 60 },
  };
}

const rulesOf = memoize((contract: Contract) =>
  serverToServer(contextOf(contract)).checks.filter(({ level }) => level === "MUST"),
);

/** The mock's answer to a question that enables every tool and asks for suggestions. */
function exchangeFor(reply: JsonObject, api: Api, lane: Lane, contract: Contract): Exchange {
  const everything = API[api].entitlements && {
    tools: contract.v3.tools.map(({ id }) => id),
    suggestions: true,
  };
  const body = JSON.stringify({
    ...(sample(contract[api].request) as JsonObject),
    ...everything,
    stream: lane !== "json",
  });
  const edits = [...following(contract), answering(reply, contract, true)];
  const headers = { "x-api-key": MOCK_KEYS.main, "content-type": "application/json" };
  const { path } = API[api];
  const endpoint = new Endpoint({ ...DEFAULT_SETTINGS, answerMs: 0 }, edits, realClock);
  const { wire } = endpoint.take({ method: "POST", path, headers, rawBody: body });
  const request = { method: "POST", url: `http://mock${path}`, headers, body };
  const heard = { id: 1, api, request, ...asRecorded(wire, 0), untimed: true };
  // A stub always gives this answer, so nothing in it is excused as chance.
  return { ...withIntent(heard, contextOf(contract), "file"), sampled: undefined };
}

/** Where in the stub's reply a breach is, as far as the check says. */
function placeOf({ path = "" }: Breach, { tool, value }: Subject & Partial<Part>, reply: JsonObject): Path {
  const steps = /(?:^| )\/(\S+)$/.exec(path)?.[1]?.split("/") ?? [];
  if (steps[0] !== "output") return steps;
  const at = items(reply.tool_outputs).findIndex(
    (it) => dig(it, "tool") === tool && isDeepStrictEqual(dig(it, "output"), value),
  );
  return ["tool_outputs", at, ...steps];
}

/** Each MUST that an answer breaks. The JSON lane goes first, since its paths are the stub's. */
export function breachesIn(
  reply: JsonObject,
  api: Api,
  contract: Contract,
): { path: Path; message: string }[] {
  const lanes = (["json", "streamed"] as const).map((lane) => [exchangeFor(reply, api, lane, contract)]);
  return rulesOf(contract)
    .filter((check) => check.api === api)
    .flatMap((check) => {
      const byLane = lanes.map((evidence) =>
        check.judge(evidence).flatMap(({ subject, breaches }) =>
          breaches
            .filter(({ soft }) => !soft)
            .map((it) => ({
              path: placeOf(it, subject, reply),
              message: `breaks ${check.id}: ${worded(it.message)}`,
            })),
        ),
      );
      return byLane.find((found) => found.length > 0) ?? [];
    });
}
