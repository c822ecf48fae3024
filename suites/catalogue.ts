import { API, apiOf } from "../lib/model/api/apis.ts";
import { APIS } from "../lib/model/api/terms.ts";
import type { Catalogue, Context, Outgoing, Probe } from "../lib/run/probe.ts";
import { requiredHeaderChecks } from "./common/requests/required-headers.ts";
import { driftChecks } from "./drift/drift.ts";
import { withUsualProbes } from "./own.ts";
import { smokeProbes } from "./smoke.ts";
import { spareProbes } from "./spare.ts";
import { v2 } from "./v2/index.ts";
import { v3 } from "./v3/index.ts";
import { ORIGIN } from "./v3/requests/http.ts";

/** Every check and probe, for this contract and scope. */
export function catalogue(context: Context): Catalogue {
  const { checks, probes } = serverToServer(context);
  return {
    checks: [...checks, ...(context.ownChecks ?? []).map((own) => withUsualProbes(own, checks))],
    probes: probes.map((probe) => (API[apiOf(probe.id)].noCors ? fromBrowser(probe) : probe)),
  };
}

/** The built-in checks and probes, without the Origin header that makes a request look like a browser's. */
export function serverToServer(context: Context): Catalogue {
  const items = [...v3, ...v2].flatMap((topic) => topic(context));
  const { doubts, leastSeen } = spareProbes(context);
  const probes = [...doubts, ...items.filter((it) => "run" in it), ...leastSeen];
  return {
    checks: [
      ...items.filter((it) => "judge" in it),
      ...APIS.flatMap((api) => requiredHeaderChecks(api, context)),
      ...driftChecks(),
    ],
    probes: context.scope.profile === "smoke" ? [...probes, ...smokeProbes(context)] : probes,
  };
}

/** Adds Origin to each of a probe's requests, so that every v3 response can show a CORS header. */
function fromBrowser(probe: Probe): Probe {
  const withOrigin = (outgoing: Outgoing): Outgoing => ({
    ...outgoing,
    headers: { ...ORIGIN, ...outgoing.headers },
  });
  return {
    ...probe,
    run: (session) =>
      probe.run({
        ...session,
        send: (outgoing) => session.send(withOrigin(outgoing)),
        sendSpare: (outgoing) => session.sendSpare(withOrigin(outgoing)),
      }),
  };
}
