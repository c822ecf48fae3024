import type { JsonObject } from "../../lib/basics/json.ts";
import type { CheckId, ProbeId } from "../../lib/model/api/ids.ts";
import { APIS, type Api } from "../../lib/model/api/terms.ts";
import type { Check } from "../../lib/model/checks/check.ts";
import type { Use } from "../../lib/model/reports/use.ts";
import { mediaType } from "../../lib/model/runs/exchange.ts";
import type { ApiProbe, Context, Probe, Session } from "../../lib/run/probe.ts";
import { hostReplyOf } from "../../lib/wire/hosts.ts";
import { plainBody } from "../../suites/shared/requests/bodies.ts";
import { v3Contact, whyNotTheApi } from "../../suites/shared/requests/contact.ts";
import { GZIP } from "../../suites/shared/walks/settings.ts";
import { type Ask, reconnect, type Step } from "../../suites/shared/walks/steps.ts";
import { walking } from "../../suites/shared/walks/walking.ts";

/** A stream without compression, one with, and the JSON lane. */
const SHAPES: Ask[] = [
  { do: "ask", lane: "streamed", during: [reconnect()] },
  { do: "ask", lane: "streamed", headers: GZIP },
  { do: "ask", lane: "json" },
];
const DROP: Step[] = [{ do: "drop", lane: "streamed", about: "a plain question" }, reconnect()];

/** The probes that onboarding sends. Some are borrowed from `suite`. A probe is left out when no check in `selected` needs it. */
export function onboardingProbes(
  context: Context,
  suite: ApiProbe[],
  selected: Check[],
  { lanes }: Use,
): ApiProbe[] {
  const earlier = [
    { role: "user", content: "Is hypertension common?" },
    { role: "assistant", content: "One adult in three has it." },
  ];
  const followUp: Ask = {
    do: "ask",
    lane: "streamed",
    about: "with context",
    headers: GZIP,
    fields: { context: earlier },
    during: [reconnect()],
  };
  const inJson: Ask[] = lanes.v2?.includes("json") ? [{ do: "ask", lane: "json" }] : [];
  const serves = (...ids: CheckId[]): boolean => selected.some(({ id }) => ids.includes(id));
  // These are safe to send to production: each is one fixed request.
  const borrowed: ProbeId[] = [
    "v2.contact",
    ...APIS.flatMap((api) => [`${api}.auth.wrong-key`, `${api}.body.question`] as const).filter((id) =>
      serves(id),
    ),
  ];
  const resume = (api: Api, base?: JsonObject): Probe[] =>
    serves(`${api}.resume.found`, `${api}.resume.stream`)
      ? [walking(context, `${api}.onboard.resume`, { base, steps: DROP })]
      : [];
  const own: Record<Api, Probe[]> = {
    v3: [walking(context, "v3.onboard.conversation", { steps: conversation(context) }), ...resume("v3")],
    v2: [
      walking(context, "v2.onboard.ask", { base: plainBody(context, "v2"), steps: [followUp, ...inJson] }),
      ...resume("v2", plainBody(context, "v2")),
    ],
  };
  return [
    { ...v3Contact(context, lanes.v3 !== undefined), api: "v3" as const },
    ...suite.filter(({ id }) => borrowed.includes(id)),
    ...APIS.flatMap((api) => own[api].map((probe) => ({ ...probe, api }))),
  ]
    .filter(({ api }) => context.scope.apis.includes(api))
    .map((probe) => watchedForBlocks(context, probe));
}

/** One thread that asks for each tool in turn. Tools that answer with text come first, because only text shows buffering. */
function conversation({ contract }: Context): Ask[] {
  const tools = contract.v3.tools.toSorted(
    (a, b) => Number(a.carrier === "input") - Number(b.carrier === "input"),
  );
  return Array.from({ length: Math.max(tools.length, SHAPES.length) }, (_, at) => {
    const ids = tools.slice(at, at + 1).map(({ id }) => id);
    return { do: "ask", lane: "streamed", ...SHAPES[at], invites: ids, fields: { tools: ids } };
  });
}

/** A company's proxy may let the first request through and block a later one. That ends the run, and blames the network. */
function watchedForBlocks(context: Context, probe: ApiProbe): ApiProbe {
  const watch = (session: Session): Session => ({
    ...session,
    async send(outgoing) {
      const exchange = await session.send(outgoing);
      // A page that is known for a firewall's is reported as one, and the other requests go on.
      if (!exchange || hostReplyOf(exchange)) return exchange;
      const { status, headers = {} } = exchange.response ?? {};
      const error = (status === 407 || mediaType(headers) === "text/html") && whyNotTheApi(context, exchange);
      if (error && error.blame === "network") throw error;
      return exchange;
    },
  });
  return { ...probe, run: (session) => probe.run(watch(session)) };
}
