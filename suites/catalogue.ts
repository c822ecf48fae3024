import { matches } from "../lib/basics/glob.ts";
import { API } from "../lib/model/api/apis.ts";
import type { Glob, ProbeId } from "../lib/model/api/ids.ts";
import { APIS, type Api } from "../lib/model/api/terms.ts";
import { TOPIC_IDS, type TopicId } from "../lib/model/checks/topics.ts";
import type { ApiProbe, Catalogue, Context, Outgoing } from "../lib/run/probe.ts";
import { access } from "./access/index.ts";
import { answers } from "./answers/index.ts";
import { briefProbes } from "./brief.ts";
import { driftChecks } from "./drift/drift.ts";
import { echo } from "./echo/index.ts";
import { errorEnvelopes } from "./error-envelopes/index.ts";
import { ORIGIN } from "./http/headers.ts";
import { http } from "./http/index.ts";
import { limits } from "./limits/index.ts";
import { v2Contact, v3Contact } from "./shared/requests/contact.ts";
import type { Section, Topic } from "./shared/topic.ts";
import { v2Walks } from "./shared/walks/v2-walks.ts";
import { v3Walks } from "./shared/walks/v3-walks.ts";
import { smokeProbes } from "./smoke.ts";
import { sse } from "./sse/index.ts";
import { strictBodies } from "./strict-bodies/index.ts";
import { threads } from "./threads/index.ts";
import { trimmedPayloads } from "./trimmed-payloads/index.ts";
import { unknownTools } from "./unknown-tools/index.ts";

const FOLDERS: { [Id in TopicId]?: Topic } = {
  "strict-bodies": strictBodies,
  "unknown-tools": unknownTools,
  "error-envelopes": errorEnvelopes,
  sse,
  "trimmed-payloads": trimmedPayloads,
  access,
  http,
  answers,
  threads,
  limits,
  echo,
};

/** The probes that serve every topic. */
const SHARED: Record<Api, Section> = {
  v3: (context) => [v3Contact(context), ...v3Walks(context, "v3")],
  v2: (context) => [v2Contact(context), ...v2Walks(context)],
};

/**
 * The order in which an API's probes start, within a round. It decides what a run that is cut short has sent, and which
 * probe gets a spare answer. A probe takes the place of the last glob that matches it, or else goes last.
 */
const SENDING_ORDER: Record<Api, Glob<ProbeId>[]> = {
  v3: [
    "v3.ask.*",
    "v3.threads.later-turns",
    "v3.auth.*",
    "v3.http.*",
    "v3.body.*",
    "v3.tools.unknown-id*",
    "v3.body.field-types*",
    "v3.body.random-mistakes",
    "v3.tools.unknown-id-limited-key",
    "v3.body.not-json*",
    "v3.tools.not-enabled",
    "v3.errors.*",
    "v3.threads.unknown",
    "v3.threads.saved",
    "v3.limits.*",
  ],
  v2: [
    "v2.auth.*",
    "v2.ask.*",
    "v2.body.*",
    "v2.errors.*",
    "v2.echo",
    "v2.auth.wrong-key-pairs",
    "v2.limits.*",
  ],
};

/** Every check and probe, for this contract and scope. */
export function catalogue(context: Context): Catalogue {
  const { checks, probes } = serverToServer(context);
  return {
    checks: [...checks, ...(context.ownChecks ?? [])],
    probes: [...probes, ...briefProbes(context)].map((probe) =>
      API[probe.api].noCors ? fromBrowser(probe) : probe,
    ),
  };
}

/** The built-in checks and probes, without the Origin header that makes a request look like a browser's. */
export function serverToServer(context: Context): Catalogue {
  const items = TOPIC_IDS.flatMap((topic) =>
    APIS.flatMap((api) =>
      sectionsOf(FOLDERS[topic] ?? {}, api)
        .flatMap((section) => section(context, api))
        .map((item) => ({ ...item, api, topic })),
    ),
  );
  const probes = APIS.flatMap((api) =>
    [...SHARED[api](context, api).map((it) => ({ ...it, api })), ...items.filter((it) => it.api === api)]
      .filter((it) => "run" in it)
      .sort((a, b) => placeOf(a) - placeOf(b)),
  );
  return {
    checks: [...items.filter((it) => "judge" in it), ...driftChecks()],
    probes: context.scope.profile === "smoke" ? [...probes, ...smokeProbes(context)] : probes,
  };
}

/** In the order that the topic gives them. */
function sectionsOf(topic: Topic, api: Api): Section[] {
  return Object.entries(topic).flatMap(([which, sections]) =>
    which === "both" || which === api ? sections : [],
  );
}

function placeOf({ id, api }: ApiProbe): number {
  const place = SENDING_ORDER[api].findLastIndex((glob) => matches(id, [glob]));
  return place < 0 ? SENDING_ORDER[api].length : place;
}

/** Adds Origin to each of a probe's requests, so that every v3 response can show a CORS header. */
function fromBrowser(probe: ApiProbe): ApiProbe {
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
