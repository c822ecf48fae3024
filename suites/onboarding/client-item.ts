// What a client test's report, or one on the client's real traffic, says about a partner's own client.

import { isExercised } from "../../lib/judge/changes.ts";
import { apiOf } from "../../lib/model/apis.ts";
import { matches } from "../../lib/model/glob.ts";
import { isClientCheck, type Report, type Result } from "../../lib/model/report.ts";
import type { Api } from "../../lib/model/terms.ts";
import { breached } from "../../lib/report/breaches.ts";
import type { Item } from "../../lib/report/checklist.ts";
import { scopeLine } from "../../lib/report/summary.ts";

const TESTED = "Your own client handles the API correctly";
const WATCHED = "Your own client calls the API correctly, in the traffic seen";
const AGAIN =
  'Run "client -- COMMAND", or send its calls through "proxy". Give the report.json to onboard with --client-report.';

/** Those that the client said it uses, when it was tested. Traffic does not show that an API is never used. */
export function apisUsed(apis: Api[], client: Report | undefined): Api[] {
  const used = apis.filter(
    (api) => !client?.results.some(({ why }) => why?.unseen === "api-unused" && why.api === api),
  );
  return used.length > 0 ? used : apis;
}

export function clientItem(client: Report | undefined, apis: Api[]): Item {
  if (!client) return { title: TESTED, state: "open", evidence: [], next: { who: "you", what: AGAIN } };
  // Neither the server's failures count, nor those on an API that the partner does not have.
  const relevant = client.results.filter((it) => isClientCheck(it) && apis.includes(apiOf(it.id)));
  const own = { ...client, results: relevant };
  const isTraffic = client.command !== "client";
  const { only, skip } = client.scope;
  const isLeftOut = ({ id }: Result): boolean => (only.length > 0 && !matches(id, only)) || matches(id, skip);
  const partial = !relevant.some(isExercised) || relevant.some(isLeftOut) || client.blockers.length > 0;
  const failed = relevant.some(({ status }) => status === "fail");
  const ids = (results: Result[]): string => results.map(({ id }) => id).join(", ") || "none";
  const limits = [
    `Seen to hold: ${ids(relevant.filter(({ status }) => status === "pass"))}`,
    `Not shown by this traffic: ${ids(relevant.filter((it) => !isExercised(it)))}`,
    'Traffic cannot show how a client reads an answer. The "client" test does.',
  ];
  return {
    title: isTraffic ? WATCHED : TESTED,
    state: failed ? "crossed" : partial ? "open" : "ticked",
    evidence: [
      ...breached(own).map(
        ({ id, status, message }) => `${status === "warn" ? "Warning, " : ""}${id}: ${message}`,
      ),
      `${isTraffic ? "Calls to " : ""}${client.target}: ${scopeLine(own)} (run ${client.runId}, started ${client.startedAt})`,
      ...(partial ? ["That run did not try every check, or none on an API of this checklist."] : []),
      ...(isTraffic ? limits : []),
    ],
    next: { who: "you", what: failed ? `Fix the client, and test it again. ${AGAIN}` : AGAIN },
  };
}
